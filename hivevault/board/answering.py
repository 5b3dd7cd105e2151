"""Carries out what a person decided about a task that waits for them.

A proposal's `applied` is the one commit point. What follows from it is decided from the notes
again, so a crash on either side of it neither loses nor repeats the action.
"""

from hivevault.board import asks, finishing
from hivevault.board.steps import Close, Endorse, Rest, Rewrite, Step
from hivevault.board.survey import Survey
from hivevault.governance.proposals import Ask, written_answer
from hivevault.records.proposal import Proposal, ProposalKind
from hivevault.records.task import TO_BE_CHECKED, UNDER_WAY, Task

_NO_LONGER = Rewrite({"proposal": None}, "Its proposal no longer applies.")


def recorded_answer(task: Task, survey: Survey) -> Step | None:
    """An approval still counts when the person has also moved the card on."""
    proposal = survey.proposal(task) if task.status in ("ready", "working", "done") else None
    if proposal and proposal.asks != "merge" and proposal.status == "pending" and proposal.decision:
        step = _decided(task, proposal, survey)
        fits_column = (task.status == "done") == (proposal.asks in ("override", "sign-off"))
        if isinstance(step, Close | Endorse) and fits_column:
            return step
    return None


def follow_up(task: Task, survey: Survey) -> Step:
    proposal = survey.proposal(task)
    if proposal is None and survey.has_lost_its_proposal(task):
        return _ask_again(task, survey)
    if proposal is None or proposal.asks == "merge":
        return _waiting(task)
    if proposal.asks in ("override", "sign-off", "recheck"):
        finding = survey.finding(task)
        is_to_close = (
            finding and finding.signed("proposal") == proposal.id and proposal.status == "pending"
        )
        if finding and finding.counts and not is_to_close:
            return finishing.finish(task, finding, survey)
    if proposal.status == "rejected":
        waiting_on = "You rejected its proposal. Move it to ready to have it done again."
        changes = {"proposal": None, "verdict": task.verdict or "needs-evidence"}
        return Rewrite({**changes, "waiting_on": waiting_on}, waiting_on)
    return _decided(task, proposal, survey)


def _ask_again(task: Task, survey: Survey) -> Rewrite:
    runs = survey.hive.runs_of(task.id)
    is_blocked = runs and runs[-1].status == "blocked"
    kind: ProposalKind = "override" if task.receipt else "question" if is_blocked else "start"
    return _asked_now(task, kind, survey) or _NO_LONGER


def _decided(task: Task, proposal: Proposal, survey: Survey) -> Step:
    finding = survey.finding(task)
    if finding and proposal.status == "pending" and finding.signed("proposal") == proposal.id:
        return Close(proposal, "applied", "It is recorded in a signed receipt.")
    renewed = _asked_now(task, proposal.asks, survey)
    if renewed is None or renewed.ask is None:
        return _NO_LONGER
    if proposal.status == "superseded" or proposal.fingerprint != renewed.ask.fingerprint:
        return renewed
    if proposal.status == "pending" and proposal.decision is None:
        return _waiting(task, proposal)
    if proposal.status == "pending" and proposal.decision == "reject":
        return Close(proposal, "rejected", "Nothing was done.")
    is_unchosen = renewed.ask.options and not proposal.chosen and proposal.status == "pending"
    if is_unchosen and not written_answer(survey.hive, proposal):
        return Rest(f"Tick an option, or write your answer, in {proposal.path}.", proposal)
    if finding and proposal.asks in ("override", "sign-off"):
        return Endorse(proposal, finding)
    if proposal.status == "pending":
        return Close(proposal, "applied", "The task goes on.")
    changes = {
        "question": UNDER_WAY,
        **dict.fromkeys(["start", "spend"], UNDER_WAY | {"status": "ready"}),
    }
    return Rewrite(changes.get(proposal.asks, TO_BE_CHECKED), "You approved, so it goes on.")


def _asked_now(task: Task, kind: ProposalKind, survey: Survey) -> Rewrite | None:
    """The step that would put the same matter to the person as things now stand."""
    ask: Ask | None = None
    if kind == "start":
        ask = asks.start(task, survey)
    elif kind == "spend":
        ask = asks.spend(task, survey)
    elif kind == "question":
        runs = survey.hive.runs_of(task.id)
        ask = asks.question(task, runs[-1]) if runs and runs[-1].status == "blocked" else None
    elif (finding := survey.finding(task)) and not finding.is_from_stranger:
        renew = finishing.withdraw if finding.faults else finishing.leave_to_person
        return renew(task, finding, survey)
    return Rewrite({"proposal": None}, "What it asks has changed.", ask) if ask else None


def _waiting(task: Task, proposal: Proposal | None = None) -> Rest:
    reason = task.waiting_on or "It waits for you. Move it to ready to have it done."
    return Rest(f"{reason} See {proposal.path}." if proposal else reason, proposal)
