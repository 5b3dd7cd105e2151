"""Decides about work that has a result: done, withdrawn, left to a person, or to be merged."""

from hivevault.board import asks, rollup
from hivevault.board.admitting import admit
from hivevault.board.steps import Close, Rest, Rewrite, Start, Step, hand_over
from hivevault.board.survey import Survey
from hivevault.evaluation.verifying import Finding
from hivevault.records.run import MAX_INTERRUPTIONS
from hivevault.records.task import TO_BE_CHECKED, Task
from hivevault.vault.links import wikilink


def finish(task: Task, finding: Finding, survey: Survey) -> Rewrite:
    changes = {
        "status": "done",
        "verdict": finding.signed("verdict"),
        "receipt": wikilink(finding.receipt.title),
        "waiting_on": None,
        "proposal": None,
        **rollup.changes_for(task, finding, survey),
    }
    ask = asks.merge(task, finding)
    if ask is None or survey.decided(task, ask) or survey.decided(task, ask, "rejected"):
        return Rewrite(changes, finding.signed("reason"))
    return Rewrite(changes, f"{finding.signed('reason')} Its merge awaits your approval.", ask)


def withdraw(task: Task, finding: Finding, survey: Survey) -> Rewrite:
    advice = "Undo that, approve its proposal to have it checked again, or move it to ready."
    return hand_over(finding.faults[0].text, advice, finding, asks.recheck(task, finding, survey))


def leave_to_person(task: Task, finding: Finding, survey: Survey) -> Rewrite:
    advice = "Decide its proposal, or move it to ready to have the work done again."
    return hand_over(
        finding.signed("reason"), advice, finding, asks.on_result(task, finding, survey)
    )


def audit(task: Task, survey: Survey) -> Step:
    """A task stays done only while it is entitled to."""
    finding = survey.finding(task) if task.verdict or survey.needs_receipt(task) else None
    if finding and finding.counts:
        if task.verdict != finding.signed("verdict") or task.waiting_on:
            return finish(task, finding, survey)
        how = "your override" if finding.signed("override") else "a receipt that verifies"
        return merging(task, survey) or Rest(f"It is done, on {how}.")
    if not survey.needs_receipt(task):
        if task.verdict or task.proposal:
            cleared = {"verdict": None, "waiting_on": None, "proposal": None}
            return Rewrite(cleared, "It has no contract to check.")
        return Rest("It is done. It has no contract to check.")
    was_done = finding and (finding.says_done or finding.predicate is None) and not task.waiting_on
    if finding and was_done:
        signer = finding.receipt.properties.get("machine")
        is_another = any(member.name == signer for member in survey.fleet.others)
        if is_another and all(fault.is_an_absence for fault in finding.faults):
            # Git may not have carried the file, and the machine that has it would move this back.
            return Rest(
                f"It releases nothing here, and is left to {signer}. {finding.faults[0].text}"
            )
        return withdraw(task, finding, survey)
    return Rewrite(
        TO_BE_CHECKED, "It was moved to done without a passing result, so it is checked."
    )


def merging(task: Task, survey: Survey) -> Step | None:
    """The next step of a finished task's merge, if one is open."""
    proposal = survey.proposal(task)
    finding = survey.finding(task) if task.proposal else None
    ask = asks.merge(task, finding) if finding and finding.counts else None
    if ask and survey.has_lost_its_proposal(task):
        return Rewrite({"proposal": None}, "Its merge awaits your approval.", ask)
    if not (proposal and finding and ask) or proposal.asks != "merge":
        return None
    if proposal.status in ("applied", "rejected"):
        return Rewrite({"proposal": None}, "Its merge is settled.")
    runs = [r for r in survey.hive.runs_of(task.id, ["merge"]) if r.proposal_id == proposal.id]
    last = runs[-1] if runs else None
    if proposal.status == "superseded" or proposal.fingerprint != ask.fingerprint:
        again = asks.merge(task, finding, last.reason if last else "")
        return Rewrite({"proposal": None}, "Its merge is proposed again. See why there.", again)
    if last and last.status == "running" and not survey.fleet.has_lapsed(last):
        return Rest("It is being merged.", proposal)
    if last and last.verdict == "accepted":
        return Close(proposal, "applied", last.reason)
    if last and (last.status in ("finished", "failed") or len(runs) >= MAX_INTERRUPTIONS):
        return Close(proposal, "superseded", f"It was not merged. {last.reason}")
    if proposal.decision == "reject":
        return Close(proposal, "rejected", "It was not merged. Its branch stays.")
    if proposal.decision == "approve":
        return admit(task, survey, Start("merge", proposal=proposal))
    return Rest(f"It is done. Its merge awaits your approval in {proposal.path}.", proposal)
