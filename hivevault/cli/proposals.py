"""`hivevault proposal`: decisions."""

import click

from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say
from hivevault.daemon import lock
from hivevault.governance import proposals
from hivevault.records.hive import Hive
from hivevault.records.proposal import APPROVE, REJECT
from hivevault.vault.layout import Kind


@click.group()
def proposal() -> None:
    """List, read and decide what hivevault asks."""


@proposal.command("list")
@click.option("--all", "with_closed", is_flag=True, help="Also those that are closed.")
@json_option
@with_hive
def list_proposals(hive: Hive, with_closed: bool, as_json: bool) -> None:
    """List the proposals that wait for you."""
    hive.vault.refresh(Kind.PROPOSAL)
    notes = sorted(hive.vault.index.of_kind(Kind.PROPOSAL))
    notes = [n for n in notes if with_closed or n.problems or n.properties["status"] == "pending"]
    if as_json:
        print_json([note.as_json() for note in notes])
    elif notes:
        columns = ("id", "kind", "status")
        print_table([(*(n.properties.get(c, "?") for c in columns), n.title) for n in notes])
    else:
        say("Nothing waits for your decision.", err=True)
    mention(problem for note in notes for problem in note.problems)


@proposal.command()
@click.argument("note")
@json_option
@with_hive
def show(hive: Hive, note: str, as_json: bool) -> None:
    """Print what a proposal would do."""
    hive.vault.refresh(Kind.PROPOSAL)
    found = hive.vault.find(note, Kind.PROPOSAL)
    body = hive.vault.body(found)
    if as_json:
        print_json({**found.as_json(), "body": body})
    else:
        say(f"{found.title} ({found.properties.get('status', '?')})\n\n{body.strip()}")


@proposal.command()
@click.argument("note")
@click.option("--answer", default="", help="For a question: an option's number, or your own words.")
@with_hive
def approve(hive: Hive, note: str, answer: str) -> None:
    """Tick Approve in a proposal."""
    _decide(hive, note, APPROVE, answer)


@proposal.command()
@click.argument("note")
@click.option("--answer", default="", help="For a step of a flow: what is wrong.")
@with_hive
def reject(hive: Hive, note: str, answer: str) -> None:
    """Tick Reject in a proposal."""
    _decide(hive, note, REJECT, answer)


def _decide(hive: Hive, name: str, box: str, answer: str) -> None:
    hive.vault.refresh(Kind.PROPOSAL)
    decided = proposals.decide(hive, name, box, answer)
    say(f"{decided.title}: {box.lower()} is ticked.")
    if not lock.is_held(hive.root):
        say("The next `hivevault run` or `hivevault watch` carries it out.", err=True)
