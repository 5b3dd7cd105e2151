"""Carries out what the person decided for a company. Each action can be taken twice unharmed."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from hivevault.board import cards
from hivevault.board.news import News
from hivevault.board.steps import Step, Write
from hivevault.board.survey import Survey
from hivevault.companies import controls, dispatches, matters
from hivevault.errors import Refusal
from hivevault.governance import proposals
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch, Occasion
from hivevault.records.proposal import Proposal
from hivevault.vault.inert import as_brief
from hivevault.vault.layout import Kind
from hivevault.vault.names import id_from

Action = dict[str, Any]
_LOOKED_AT = 200


class _Outdated(Exception):
    """What the proposal describes has changed."""


def next_step(company: Company, survey: Survey) -> Step | None:
    hive = survey.hive
    for proposal in proposals.of_task(hive, company.id):
        if proposal.status == "pending" and proposal.decision and proposal.asks in _ACTS:
            settle = partial(_settle, company, proposal, survey)
            return Write(settle, "Your decision is to be carried out.", [proposal.note])
    for dispatch in dispatches.latest(hive, company, _LOOKED_AT):
        if dispatch.replay:
            return Write(
                partial(_ask_to_replay, company, dispatch, survey), "You ask for a replay."
            )
    return None


def _ask_to_replay(company: Company, dispatch: Dispatch, survey: Survey) -> News:
    try:
        proposal = matters.propose(survey.hive, company, matters.replay(company, dispatch))
        said = f"Decide {proposal.path}."
    except Refusal as refusal:
        said = str(refusal)
    survey.hive.vault.edit(dispatch.note, {"replay": None})
    return News("needs-you", company.title, said)


def _settle(company: Company, proposal: Proposal, survey: Survey) -> News:
    hive, is_approved = survey.hive, proposal.decision == "approve"
    try:
        action = json.loads(proposal.note.properties["otherwise"])
        if is_approved or proposal.asks in ("stalled", "preview"):
            _ACTS[proposal.asks](company, proposal, action, survey)
    except (_Outdated, ValueError, KeyError, TypeError):
        proposals.close(hive, proposal, "superseded", said := "What it describes has changed.")
    else:
        said = "It is carried out." if is_approved else "It is rejected."
        proposals.close(hive, proposal, "applied" if is_approved else "rejected", said)
    return News("decided", proposal.title, said)


def _stalled(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    """A new launch begins the count again."""
    if proposal.decision == "reject":
        controls.change(survey.hive, company, launched=False)
    elif company.launch_id == action["launch"]:
        controls.change(survey.hive, company, launch_id=id_from("l", proposal.id))


def _price(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    products = company.pairs("products")
    if float(products[action["product"]]) not in (float(action["was"]), float(action["price"])):
        raise _Outdated
    changed = [
        f"{entry.rpartition(': ')[0]}: {action['price']}" if name == action["product"] else entry
        for entry, name, _ in company.entries("products")
    ]
    controls.change(survey.hive, company, products=changed)


def _progress(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    if company.progress not in (action["was"], action["progress"]):
        raise _Outdated
    controls.change(survey.hive, company, progress=action["progress"])


def _share(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    _record(company, "revenue", proposal, action, survey)


def _preview(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    is_rejected = proposal.decision == "reject"
    said = proposals.written_answer(survey.hive, proposal)
    _revise(
        company,
        "preview",
        proposal,
        action | {"decision": proposal.decision},
        said * is_rejected,
        survey,
    )


def _redirect(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    said = f"{as_brief(action['instead'])}\n{proposals.written_answer(survey.hive, proposal)}"
    _revise(company, "redirect", proposal, action, said.strip(), survey)


def _revise(
    company: Company,
    occasion: Occasion,
    proposal: Proposal,
    action: Action,
    change: str,
    survey: Survey,
) -> None:
    hive = survey.hive
    receipts, note = hive.receipts_of(action["task"]), survey.inspector.owner_of(action["task"])
    if note is None or note.problems or [r.title for r in receipts[-1:]] != [action["receipt"]]:
        raise _Outdated
    _record(
        company, occasion, proposal, action | {"change": change}, survey, task_id=action["task"]
    )
    if change and note.properties.get("status") not in ("ready", "working"):
        cards.comment(hive, note.path, change, {"status": "ready"})
    elif " ".join(change.split()) not in " ".join(hive.vault.body(note).split()):
        # Another decision has reopened it already.
        cards.comment(hive, note.path, change, {})


def _replay(company: Company, proposal: Proposal, action: Action, survey: Survey) -> None:
    notes = survey.hive.vault.index.with_id(Kind.DISPATCH, action["dispatch"])
    if not notes or notes[0].problems or company.engine != action["engine"]:
        raise _Outdated
    snapshot = dispatches.snapshot_in(survey.hive, Dispatch.of(notes[0]))
    _record(company, "replay", proposal, snapshot, survey, status="pending", engine=company.engine)


def _record(
    company: Company,
    occasion: Occasion,
    proposal: Proposal,
    snapshot: Any,
    survey: Survey,
    **own: Any,
) -> None:
    dispatches.record(
        company, occasion, proposal.id, snapshot, survey, proposal_id=proposal.id, **own
    )


_ACTS: dict[str, Callable[[Company, Proposal, Action, Survey], None]] = {
    "spend": lambda *_: None,  # The reservation that it allows is asked for again.
    "stalled": _stalled,
    "price": _price,
    "progress": _progress,
    "share": _share,
    "preview": _preview,
    "redirect": _redirect,
    "replay": _replay,
}
