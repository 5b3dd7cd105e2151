"""`hivevault company runs`, `replay` and `redirect`."""

from typing import Any

import click

from hivevault.board.survey import Survey
from hivevault.cli.company_argument import name_argument, opened
from hivevault.cli.opening import with_hive
from hivevault.cli.output import (
    json_option,
    print_json,
    print_table,
    say,
    typed_text,
)
from hivevault.companies import dispatches, matters
from hivevault.errors import Refusal
from hivevault.records.dispatch import Dispatch
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind


@click.command()
@name_argument
@click.option("--count", default=20, type=click.IntRange(1), help="How many.")
@json_option
@with_hive
def runs(hive: Hive, name: str, count: int, as_json: bool) -> None:
    """List its dispatches, the latest first, each with what came of it."""
    found, look = opened(hive, name)
    listed = [_traced(dispatch, look) for dispatch in dispatches.latest(hive, found, count)]
    if as_json:
        print_json(listed)
    elif listed:
        print_table([(d["fired_at"], d.get("verdict", d["status"]), d["title"]) for d in listed])
    else:
        say(f"{found.title} has dispatched nothing yet.", err=True)


@click.command()
@name_argument
@click.argument("dispatch")
@with_hive
def replay(hive: Hive, name: str, dispatch: str) -> None:
    """Propose to dispatch one of its cycles again."""
    found, _ = opened(hive, name)
    earlier = hive.vault.find(dispatch, Kind.DISPATCH)
    if earlier.problems or earlier.properties["origin_id"] != found.id:
        raise Refusal(f"{earlier.title} is no readable dispatch of {found.title}.")
    say(matters.propose(hive, found, matters.replay(found, Dispatch.of(earlier))).path)


@click.command()
@name_argument
@click.argument("note", metavar="TASK")
@click.argument("text", callback=typed_text)
@with_hive
def redirect(hive: Hive, name: str, note: str, text: str) -> None:
    """Propose that a deliverable be done again, as TEXT says."""
    found, look = opened(hive, name)
    matter = matters.redirect(found, Task.of(hive.vault.find(note, Kind.TASK)), text, look)
    say(matters.propose(hive, found, matter).path)


def _traced(dispatch: Dispatch, look: Survey) -> dict[str, Any]:
    trace = dispatches.trace(dispatch, look)
    events = ((run.started, run.role, run.verdict or run.status, run.path) for run in trace.events)
    return {
        **dispatch.note.as_json(),
        "tasks": [task.path for task in trace.tasks],
        "events": [
            dict(zip(("at", "role", "outcome", "path"), row, strict=True)) for row in events
        ],
        "outputs": trace.outputs,
        "proposals": [
            {"path": p.path, "kind": p.asks, "status": p.status} for p in trace.proposals
        ],
    }


COMMANDS = (runs, replay, redirect)
