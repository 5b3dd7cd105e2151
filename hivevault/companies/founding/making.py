"""Carries out a decision on a draft. The proposal is closed last, as the commit point."""

from typing import Any

from hivevault.board import cards
from hivevault.board.news import News
from hivevault.companies.founding.draft import Draft
from hivevault.governance import proposals
from hivevault.records.blueprint import Blueprint
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, wikilink
from hivevault.vault.names import id_from
from hivevault.vault.note import Note


def company_made_by(hive: Hive, proposal: Proposal) -> Note | None:
    return next(iter(hive.vault.index.with_id(Kind.COMPANY, id_from("y", proposal.id))), None)


def found(hive: Hive, blueprint: Blueprint, proposal: Proposal, draft: Draft) -> News:
    own = {"launched": False, "frozen": False, "id": id_from("y", proposal.id)}
    properties = _whole(draft.company) | _crew(draft.crew) | own
    company = cards.create(hive, Kind.COMPANY, draft.name, properties, draft.charter)
    link = link_to(company.path) or wikilink(company.title)
    lab = {"company": link, **draft.lab, "id": id_from("x", proposal.id)}
    cards.create(hive, Kind.LAB, f"{draft.name} first Lab", lab, "")
    hive.vault.edit(blueprint.note, {"status": "founded", "of_company": link})
    said = f"{company.title} is founded, and not launched."
    proposals.close(hive, proposal, "applied", said)
    return News("decided", proposal.title, said)


def reject(hive: Hive, blueprint: Blueprint, proposal: Proposal) -> News:
    hive.vault.edit(blueprint.note, {"status": "rejected"})
    proposals.close(hive, proposal, "rejected", said := "Nothing was made.")
    return News("decided", proposal.title, said)


def _crew(crew: list[dict[str, Any]]) -> dict[str, list[Any] | None]:
    lists: dict[str, list[Any]] = {
        "crew": [link_to(member["path"]) for member in crew],
        "roles": [f"{member['agent']}: {member['role']}" for member in crew],
        "reports_to": [f"{m['agent']}: {m['reports_to']}" for m in crew if m["reports_to"]],
    }
    return {name: entries or None for name, entries in lists.items()}


def _whole(properties: dict[str, Any]) -> dict[str, Any]:
    """500, as a person writes it, for 500.0."""
    return {
        n: int(v) if isinstance(v, float) and v.is_integer() else v for n, v in properties.items()
    }
