"""The next step for a blueprint: refine it, propose its company, or carry out the decision."""

from functools import partial

from hivevault.board.news import News
from hivevault.board.steps import Broken, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.companies.founding import asking, making, refining
from hivevault.companies.founding.draft import Wish, check_length, compiled, why_outdated
from hivevault.errors import Refusal
from hivevault.governance import proposals
from hivevault.records.blueprint import Blueprint
from hivevault.records.proposal import Proposal
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

_AT_REST = {
    "draft": "It is a draft. Set its `status` to `ready` to have it compiled.",
    "founded": "Its company is founded.",
    "rejected": "You rejected it. Set its `status` to `ready` to have it compiled again.",
}


def decide(note: Note, survey: Survey) -> Step:
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    hive, blueprint = survey.hive, Blueprint.of(note)
    if claim := survey.fleet.claim_elsewhere(blueprint.id):
        return Wait(f"It is with {claim.machine} now.", False, ends_with_a_run=True)
    if hive.is_a_copy(note) or (blueprint.status == "ready" and not blueprint.id):
        return Write.of(partial(hive.with_own_id, note), "It is to get an id.")
    if pending := asking.pending(hive, blueprint):
        return _follow_up(blueprint, pending, survey)
    if blueprint.status != "ready":
        return Rest(_AT_REST[blueprint.status])
    if blueprint.is_blank:
        return Rest("It is untitled and empty.")
    wish = Wish.of(blueprint, survey)
    try:
        check_length(wish.outcome)
    except Refusal as refusal:
        return Wait(str(refusal))
    refined = refining.refined(wish, survey)
    if not isinstance(refined, tuple):
        return refined
    draft = compiled(wish, *refined, survey)
    return Write(partial(asking.propose, hive, blueprint, draft), "Its company is to be proposed.")


def _follow_up(blueprint: Blueprint, pending: list[Proposal], survey: Survey) -> Step:
    """There are several only if machines that were out of touch each compiled it."""
    hive = survey.hive
    proposal = max(pending, key=lambda p: (bool(making.company_made_by(hive, p)), bool(p.decision)))

    # One that is half typed says nothing yet of who is free.
    unread = [
        n for kind in (Kind.AGENT, Kind.COMPANY) for n in hive.vault.index.with_problems(kind)
    ]

    def supersede(which: Proposal, why: str) -> Step:
        return Write(partial(proposals.close, hive, which, "superseded", why), why, unread)

    def carry_out(do: partial[News]) -> Step:
        return Write(do, "Your decision is to be carried out.", [proposal.note, *unread])

    if other := next((p for p in pending if p is not proposal), None):
        return supersede(other, "Its blueprint has another proposal.")
    if (draft := asking.draft_in(proposal)) is None:
        return supersede(proposal, "It has been edited, and is no longer what was shown.")
    found = partial(making.found, hive, blueprint, proposal, draft)
    # Its crew is no longer free, but that is its own doing.
    if making.company_made_by(hive, proposal):
        return carry_out(found)
    if proposal.decision == "reject":
        return carry_out(partial(making.reject, hive, blueprint, proposal))
    if blueprint.status != "ready":
        return supersede(proposal, "Its blueprint is no longer ready.")
    if why := why_outdated(draft, Wish.of(blueprint, survey), survey):
        return supersede(proposal, why)
    if proposal.decision == "approve":
        return carry_out(found)
    return Rest(f"It waits for your decision in {proposal.path}.", proposal)
