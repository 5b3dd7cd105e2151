"""`hivevault event`."""

import os
import sys
from dataclasses import asdict

import click

from hivevault.automations import payloads, publishing
from hivevault.cli.opening import say_if_nobody_watches, with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say, typed_text
from hivevault.records.event import Event
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind


def _payload(context: click.Context, parameter: click.Parameter, typed: str) -> bytes:
    return sys.stdin.buffer.read(payloads.MAX_BYTES + 1) if typed == "-" else os.fsencode(typed)


@click.group()
def event() -> None:
    """Publish events, which automations turn into tasks."""


@event.command()
@click.argument("name")
@click.option("--id", "key", required=True, callback=typed_text, help="The same for each retry.")
@click.option("--payload", default="", callback=_payload, help="JSON; - reads standard input.")
@click.option("--at", help="When it happened, as an ISO time or in seconds. Otherwise now.")
@json_option
@with_hive
def publish(hive: Hive, name: str, key: str, payload: bytes, at: str | None, as_json: bool) -> None:
    """Publish the event NAME, such as company.lead.created."""
    outcome = publishing.publish(
        hive, name, key, payloads.parsed(payload), publishing.moment_of(at)
    )
    if as_json:
        print_json(asdict(outcome))
    else:
        say("\n".join(filter(None, [*outcome.tasks, outcome.reason])))
    if outcome.tasks or outcome.status == "pending":
        say_if_nobody_watches(hive, "ready")


@event.command("list")
@click.option("--count", default=50, type=click.IntRange(1), help="How many.")
@json_option
@with_hive
def list_events(hive: Hive, count: int, as_json: bool) -> None:
    """List the events, the latest first."""
    hive.vault.refresh(Kind.EVENT)
    notes = hive.vault.index.of_kind(Kind.EVENT)
    events = sorted(map(Event.of, notes), key=lambda e: (e.happened_at, e.path), reverse=True)
    if as_json:
        print_json([{**e.note.as_json(), "status": e.status} for e in events[:count]])
    elif events:
        print_table([(e.happened or "", e.status, e.event, e.key) for e in events[:count]])
    else:
        say("No events. Publish one with `hivevault event publish`.", err=True)
    mention(problem for note in notes for problem in note.problems)
