"""`hivevault company found`."""

import shlex
from dataclasses import asdict

import click

from hivevault.board import cards
from hivevault.board.steps import Broken, Rest, Wait
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, say, typed_text
from hivevault.errors import Refusal
from hivevault.governance import proposals
from hivevault.records.blueprint import Blueprint
from hivevault.records.hive import Hive
from hivevault.records.proposal import APPROVE, Proposal
from hivevault.vault import schemas, values
from hivevault.vault.inert import JOINER, without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id, safe_title, title_from
from hivevault.vault.problems import Invalid


def _term(context: click.Context, parameter: click.Parameter, typed: str | None) -> str | None:
    rule = schemas.rules(Kind.BLUEPRINT)[parameter.name or ""]
    try:
        cleaned: str | None = values.clean(typed, rule) or rule.get("default")
    except Invalid as invalid:
        raise click.BadParameter(f"It {invalid.cause}. {invalid.fix}.") from None
    return cleaned


@click.command("found")
@click.argument("text", metavar="OUTCOME", callback=typed_text)
@click.option("--privacy", callback=_term, help="private-first (the default), balanced, cloud-ok.")
@click.option(
    "--budget",
    callback=_term,
    help="What it may spend in all: local-free (the default), starter, growth, scale, or dollars.",
)
@click.option("--pace", callback=_term, help="today, week (the default) or month.")
@click.option("--name", "title", default="", callback=typed_text, help="The company's name.")
@click.option("--yes", is_flag=True, help="Approve the blueprint unseen. Nothing is launched.")
@json_option
@with_hive
def found_company(
    hive: Hive, text: str, title: str, yes: bool, as_json: bool, **terms: str
) -> None:
    """Have a company proposed for an outcome.

    OUTCOME is what you want to make happen, in your own words; - reads standard input.
    """
    from hivevault.companies.founding.draft import check_length, first_sentence

    check_length(outcome := text.strip())
    if not (name := safe_title(title, 100) if title else title_from(first_sentence(outcome))):
        raise Refusal("No file can be named by that. Give --name with some words.")
    hive.vault.refresh(Kind.BLUEPRINT)
    properties = {"status": "ready", **dict(sorted(terms.items())), "name": name, "id": new_id("b")}
    body = f"{without_templater(outcome)}\n"
    # A title of its own, so that a link by the company's name leads to the company.
    note = cards.create(hive, Kind.BLUEPRINT, f"{name} blueprint", properties, body)
    _see_through(path=note.path, yes=yes, as_json=as_json)


@with_hive
def _see_through(hive: Hive, path: str, yes: bool, as_json: bool) -> None:
    """Apart from writing the blueprint, so that starting again does not write another."""
    from hivevault.cli.attending import states_of

    for note, step in states_of(hive, path, Kind.BLUEPRINT):
        blueprint = Blueprint.of(note)
        if isinstance(step, Broken) or (isinstance(step, Wait) and step.needs_person):
            raise Refusal(step.reason)
        if isinstance(step, Rest) and step.awaits and yes:
            proposals.decide(hive, step.awaits.path, APPROVE)
        elif isinstance(step, Rest) and (step.awaits or blueprint.status != "ready"):
            applied = (p for p in proposals.of_task(hive, blueprint.id) if p.status == "applied")
            if not (proposal := step.awaits or next(applied, None)):
                raise Refusal(step.reason)
            _print(hive, blueprint, proposal, as_json)
            return
        hive.vault.refresh(Kind.PROPOSAL, Kind.COMPANY, Kind.AGENT, Kind.RUN)


def _print(hive: Hive, blueprint: Blueprint, proposal: Proposal, as_json: bool) -> None:
    from hivevault.companies.founding import asking, making

    draft, company = asking.draft_in(proposal), making.company_made_by(hive, proposal)
    if draft is None:
        raise Refusal(f"{proposal.path} has been edited. See it for what was made.")
    if as_json:
        own = {"proposal": proposal.path, "company": company and company.path}
        print_json(blueprint.note.as_json() | own | {"draft": asdict(draft)})
        return
    say(asking.shown(draft).replace(JOINER, "") + "\n")
    if company:
        launch = f"hivevault company launch {shlex.quote(company.title)}"
        say(f"{company.title} is founded, in {company.path}. To begin its work: {launch}")
    else:
        say(
            f"No company is made yet. To found it, tick Approve in {proposal.path}, or:\n"
            f"  hivevault proposal approve {proposal.id} && hivevault run\n"
            f"To change it, edit {blueprint.path}."
        )
