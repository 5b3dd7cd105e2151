"""`hivevault company`."""

import math
from typing import Any

import click

from hivevault.board.survey import Survey
from hivevault.cli import aeon, dispatches
from hivevault.cli.company_argument import name_argument, opened
from hivevault.cli.founding import found_company
from hivevault.cli.opening import say_if_nobody_watches, with_hive
from hivevault.cli.output import (
    json_option,
    mention,
    plain,
    print_json,
    print_table,
    say,
)
from hivevault.cli.proving import company_proof
from hivevault.cli.revenue import record_revenue
from hivevault.companies import controls, deciding, engines, summary
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind


@click.group()
def company() -> None:
    """Have a crew of agents work toward a goal, within a budget."""


for command in (found_company, company_proof, record_revenue, *aeon.COMMANDS, *dispatches.COMMANDS):
    company.add_command(command)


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


def _change(hive: Hive, name: str, said: str, **changes: Any) -> None:
    hive.vault.refresh(Kind.COMPANY)
    say(f"{controls.change(hive, controls.named(hive, name), **changes).title} {said}.")


def _state(shown: dict[str, Any]) -> str:
    running = "launched" if shown["launched"] else "stopped"
    return "frozen" if shown["frozen"] else "has a problem" if shown["problems"] else running
