"""`hivevault company`."""

import math
from typing import Any

import click

from hivevault.board import survey
from hivevault.board.survey import Survey
from hivevault.cli import aeon
from hivevault.cli.founding import found_company
from hivevault.cli.opening import say_if_nobody_watches, with_hive
from hivevault.cli.output import (
    json_option,
    mention,
    plain,
    print_json,
    print_table,
    say,
    typed_text,
)
from hivevault.cli.proving import company_proof
from hivevault.cli.revenue import record_revenue
from hivevault.companies import controls, deciding, dispatches, engines, matters, summary
from hivevault.errors import Refusal
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind

name_argument = click.argument("name", metavar="COMPANY")


@click.group()
def company() -> None:
    """Have a crew of agents work toward a goal, within a budget."""


company.add_command(found_company)
company.add_command(company_proof)
for command in aeon.COMMANDS:
    company.add_command(command)
company.add_command(record_revenue)


def opened(hive: Hive, name: str) -> tuple[Company, Survey]:
    hive.vault.refresh(*survey.FOLDERS)
    return controls.named(hive, name), Survey(hive)


@company.command("list")
@json_option
@with_hive
def list_companies(hive: Hive, as_json: bool) -> None:
    """List the companies."""
    hive.vault.refresh(Kind.COMPANY, Kind.AGENT, Kind.PROJECT, Kind.LEDGER, Kind.DISPATCH)
    look = Survey(hive)
    listed = [summary.of(each, look) for each in look.companies.all]
    if as_json:
        print_json(listed)
    elif listed:
        print_table([(_state(each), each["title"], each.get("goal", "")) for each in listed])
    else:
        say("No companies. Begin one with `hivevault company found`.", err=True)
    mention(problem for each in listed for problem in each["problems"])


@company.command()
@name_argument
@json_option
@with_hive
def show(hive: Hive, name: str, as_json: bool) -> None:
    """Print a company, what it has spent and what it does next."""
    found, look = opened(hive, name)
    shown = summary.of(found, look) | {"next": deciding.decide(found.note, look, math.inf).reason}
    if as_json:
        print_json(shown | {"body": hive.vault.body(found.note)})
        return
    say(f"{found.title} ({_state(shown)})")
    rows = (
        (key, value)
        for key, value in shown.items()
        if key != "title" and value not in (None, [], {})
    )
    print_table([(key, plain(value)) for key, value in rows], "  ")


@company.command()
@name_argument
@with_hive
def launch(hive: Hive, name: str) -> None:
    """Begin its cycles, on this machine."""
    found, look = opened(hive, name)
    engines.of(found).check(found, look)
    say(f"{controls.launch(found, look).title} is launched.")
    say_if_nobody_watches(hive, "ready")


@company.command()
@name_argument
@with_hive
def stop(hive: Hive, name: str) -> None:
    """Begin no more cycles. Work on its board goes on."""
    _change(hive, name, "is stopped", launched=False, launch_id=None)


@company.command()
@name_argument
@with_hive
def freeze(hive: Hive, name: str) -> None:
    """End its runs now, and spend nothing more."""
    _change(hive, name, "is frozen", frozen=True)


@company.command()
@name_argument
@with_hive
def unfreeze(hive: Hive, name: str) -> None:
    """Let it spend again."""
    _change(hive, name, "is not frozen", frozen=False)


@company.command()
@name_argument
@click.argument("free_agent", metavar="[AGENT]", required=False)
@click.option("--role", help="Such as Engineer.")
@click.option("--reports-to", "agent", help="Another member.")
@with_hive
def hire(
    hive: Hive, name: str, free_agent: str | None, role: str | None, agent: str | None
) -> None:
    """Add an agent to its crew. Without AGENT, list those that are free."""
    found, look = opened(hive, name)
    if free_agent is None:
        free = "\n".join(note.title for note in controls.free_agents(look))
        say(free or "No agent is free. See `hivevault agent duplicate`.", err=not free)
        return
    member, boss = (
        hive.vault.find(free_agent, Kind.AGENT),
        agent and hive.vault.find(agent, Kind.AGENT),
    )
    controls.hire(found, member, role, boss or None, look)
    say(f"{member.title} is in the crew of {found.title}.")


@company.command()
@name_argument
@click.argument("agent")
@with_hive
def dismiss(hive: Hive, name: str, agent: str) -> None:
    """Take an agent out of its crew."""
    found, _ = opened(hive, name)
    controls.dismiss(hive, found, agent)
    say(f"{agent} has left {found.title}.")


@company.command()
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


@company.command()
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


@company.command()
@name_argument
@click.argument("note", metavar="TASK")
@click.argument("text", callback=typed_text)
@with_hive
def redirect(hive: Hive, name: str, note: str, text: str) -> None:
    """Propose that a deliverable be done again, as TEXT says."""
    found, look = opened(hive, name)
    matter = matters.redirect(found, Task.of(hive.vault.find(note, Kind.TASK)), text, look)
    say(matters.propose(hive, found, matter).path)


def _change(hive: Hive, name: str, said: str, **changes: Any) -> None:
    hive.vault.refresh(Kind.COMPANY)
    say(f"{controls.change(hive, controls.named(hive, name), **changes).title} {said}.")


def _state(shown: dict[str, Any]) -> str:
    running = "launched" if shown["launched"] else "stopped"
    return "frozen" if shown["frozen"] else "has a problem" if shown["problems"] else running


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
