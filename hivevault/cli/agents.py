"""`hivevault agent`."""

from typing import Any

import click

from hivevault import wording
from hivevault.board import survey
from hivevault.board.survey import Survey
from hivevault.chat import copying
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say, typed_text
from hivevault.companies import controls, duplicating
from hivevault.errors import Refusal
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind


@click.group()
def agent() -> None:
    """List agents, and make separate ones like them."""


@agent.command("list")
@click.option("--free", "only_free", is_flag=True, help="Only those that are in no company.")
@json_option
@with_hive
def list_agents(hive: Hive, only_free: bool, as_json: bool) -> None:
    """List the agents, each with its company."""
    hive.vault.refresh(Kind.AGENT, Kind.COMPANY, Kind.SKILL)
    look = Survey(hive)
    agents = list(map(Agent.of, controls.free_agents(look))) if only_free else look.agents
    listed = [_entry(each, look) for each in agents]
    if as_json:
        print_json(listed)
    elif listed:
        print_table([(e["title"], e["runtime"], e["company"] or "free") for e in listed])
    elif look.agents:
        say("No agent is free. See `hivevault agent duplicate`.", err=True)
    else:
        say(f"No agents. Add a note to {Kind.AGENT}/, or run `hivevault init`.", err=True)
    mention(problem for each in listed for problem in each["problems"])


@agent.command()
@click.argument("name", metavar="AGENT")
@click.argument("title", metavar="[NAME]", default="", callback=typed_text)
@click.option("--copy-env", is_flag=True, help="Also its keys and folders: `env` and `read`.")
@click.option("--copy-chats", is_flag=True, help="Also its chats, up to their last answers.")
@click.option("--company", help="Hire the copy for this company.")
@with_hive
def duplicate(
    hive: Hive, name: str, title: str, copy_env: bool, copy_chats: bool, company: str | None
) -> None:
    """Make a separate agent with the same runtime, model, skills and instructions."""
    hive.vault.refresh(*survey.FOLDERS)
    look, original = Survey(hive), Agent.of(hive.vault.find(name, Kind.AGENT))
    employer = controls.named(hive, company) if company else None
    if employer and employer.note.problems:
        raise Refusal(f"{employer.note.problems[0]} Then it can hire.")
    histories = copying.histories_of(original, look) if copy_chats else []
    copy = duplicating.duplicate(original, title.strip(), look, with_environment=copy_env)
    for chat, history in histories:
        copying.give(chat, history, copy, look)
    with_chats = f", with {wording.counted(len(histories), 'chat')}" if copy_chats else ""
    say(f"{copy.title} is in {copy.path}{with_chats}.")
    if left := [*original.env, *original.read] * (not copy_env):
        say(f"It does not have {wording.listed(left)}, as --copy-env was not given.", err=True)
    if obstacle := look.obstacle_for(copy):
        say(f"It cannot run here yet. {obstacle}", err=True)
    if employer:
        _hire(company=employer.path, path=copy.path)


@with_hive
def _hire(hive: Hive, company: str, path: str) -> None:
    """Apart, so that starting again after an edit to the company makes no second copy."""
    copy = hive.vault.find(path, Kind.AGENT)
    hired = controls.hire(controls.named(hive, company), copy, None, None, Survey(hive))
    say(f"{copy.title} is in the crew of {hired.title}.")


def _entry(each: Agent, look: Survey) -> dict[str, Any]:
    """Several companies are a conflict, which shows on them."""
    companies = " and ".join(company.title for company in look.companies.employing(each.path))
    problems = list(map(str, look.inspector.problems(each.note)))
    own = {"runtime": each.runtime, "company": companies or None, "problems": problems}
    return each.note.as_json() | own
