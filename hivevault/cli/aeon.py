"""`hivevault company bind`, `outputs` and `collect`."""

from dataclasses import replace
from pathlib import Path

import click

from hivevault.board import survey
from hivevault.cli.company_argument import name_argument
from hivevault.cli.opening import say_if_nobody_watches, with_hive
from hivevault.cli.output import json_option, print_json, print_table, say
from hivevault.companies import controls
from hivevault.errors import Refusal
from hivevault.records.company import Company
from hivevault.records.hive import Hive


@click.command()
@name_argument
@click.argument("workspace", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("skill")
@with_hive
def bind(hive: Hive, name: str, workspace: Path, skill: str) -> None:
    """Have a skill in an AEON workspace do its cycles."""
    from hivevault.companies.aeon import ENGINE
    from hivevault.companies.aeon.workspace import place_of

    company, place = _named(hive, name), workspace.resolve()
    home = Path.home().resolve()
    path = f"~/{place.relative_to(home)}" if place.is_relative_to(home) else str(place)
    bound = replace(company, workspace=path, skill=skill)
    if (own := place_of(bound, hive)) != place:
        settings = hive.machine.settings.file
        raise Refusal(f"Here its workspace is {own}. Change that under [workspaces] in {settings}.")
    ENGINE.check(bound, survey.Survey(hive))
    controls.change(hive, _named(hive, name), engine="aeon", workspace=path, skill=skill)
    say(f"{company.title} is bound to {skill} in {path}.")


@click.command("outputs")
@name_argument
@json_option
@with_hive
def list_outputs(hive: Hive, name: str, as_json: bool) -> None:
    """List the schedules, runs and outputs of its AEON workspace."""
    from hivevault.companies.aeon import cards, engine, looks

    company = _named(hive, name)
    look = looks.Look.taken(workspace := engine.workspace_of(company, hive))
    is_home = not (company.note.problems or survey.Survey(hive).is_elsewhere(company.home))
    if is_home and (update := cards.update(controls.with_own_id(hive, company), look, hive)):
        # Or the daemon would put back what it saw earlier.
        looks.forget(workspace.place, hive)
        update()
    listed = cards.of(look)
    if as_json:
        print_json([card._asdict() for card in listed])
    elif listed:
        print_table([(card.kind, card.name, card.detail) for card in listed])
    else:
        say(cards.EMPTY, err=True)


@click.command()
@name_argument
@click.argument("output")
@click.option("--check", "checks", metavar="CMD", multiple=True, help="Otherwise it is reviewed.")
@with_hive
def collect(hive: Hive, name: str, output: str, checks: tuple[str, ...]) -> None:
    """Bring an output of its AEON workspace back, as a task to be judged."""
    from hivevault.companies.aeon import engine, outputs

    company = controls.with_own_id(hive, _named(hive, name))
    place = engine.workspace_of(company, hive).place
    say(outputs.collect(company, place, output, checks, hive).path)
    say_if_nobody_watches(hive, "working")


def _named(hive: Hive, name: str) -> Company:
    hive.vault.refresh(*survey.FOLDERS)
    return controls.named(hive, name)


COMMANDS = (bind, list_outputs, collect)
