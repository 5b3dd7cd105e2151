"""The next step for a task, from the records alone. `why` prints it; the reconciler takes it."""

from collections.abc import Callable

from hivevault import wording
from hivevault.board import answering, asks, finishing, leases, parts, rollup
from hivevault.board.admitting import admit
from hivevault.board.outside_attempt import handed_in
from hivevault.board.steering import appended_since
from hivevault.board.steps import Broken, Close, Rest, Rewrite, Split, Start, Step, Wait, hand_over
from hivevault.board.survey import Survey
from hivevault.records.run import MAX_INTERRUPTIONS, Run, body_digest
from hivevault.records.task import Task

Decide = Callable[[Task, Survey], Step]


def decide(task: Task, survey: Survey, split: Decide | None = None) -> Step:
    """`split` decides for a task that is to be planned, or done by a flow."""
    if problems := survey.inspector.problems(task.note):
        return Broken(problems)
    if claim := survey.fleet.claim_elsewhere(task.id):
        return Wait(f"It is with {claim.machine} now.", False, ends_with_a_run=True)
    if step := _left_to_its_signer(task, survey):
        return step
    step = answering.recorded_answer(task, survey) or _by_column(task, survey)
    if isinstance(step, Split):
        if split is None:
            return step
        step = split(task, survey)
        if isinstance(step, Wait) and step.is_a_hold and task.status == "working":
            return Rewrite({"status": "ready"}, step.reason)
    for proposal in survey.proposals(task):
        if proposal.status == "pending" and not _concerns(step, proposal.path):
            return Close(proposal, "superseded", "The task or its result has changed since.")
    if (
        isinstance(step, Rest)
        and task.status != "working"
        and (links := rollup.upkeep(task, survey))
    ):
        return Rewrite(links, "Its `delivered` is to be brought up to date.")
    return step


def _left_to_its_signer(task: Task, survey: Survey) -> Step | None:
    """Whatever this machine made of a receipt that it does not trust, the signer would undo."""
    if task.status in ("ideas", "ready"):
        return None
    finding, runs = survey.finding(task), survey.hive.runs_of(task.id)
    if not (finding and finding.is_from_stranger):
        return None
    if runs and runs[-1].number > finding.receipt.properties["number"] and task.status == "working":
        return None
    if task.status == "working":
        return Wait(finding.faults[0].text)
    return Rest(f"It is marked {task.status}, and releases nothing here. {finding.faults[0].text}")


def _by_column(task: Task, survey: Survey) -> Step:
    match task.status:
        case "ideas":
            return Rest("It is an idea. Move it to ready to have it done.")
        case "ready":
            return _take_up(task, survey)
        case "working":
            step = _carry_on(task, survey)
            is_held = isinstance(step, Wait) and step.is_a_hold and task.verdict != "unobserved"
            is_held = is_held and not handed_in(survey.hive, task.id)
            return Rewrite({"status": "ready"}, step.reason) if is_held else step
        case "needs-you":
            is_in_a_flow = task.flow_run and task.is_to_be_split
            return Split() if is_in_a_flow else answering.follow_up(task, survey)
        case "done":
            return parts.reopening(task, survey) or finishing.audit(task, survey)
        case "archived":
            return finishing.merging(task, survey) or Rest("It is archived.")


def _concerns(step: Step, path: str) -> bool:
    """Whether a pending proposal still has a part in `step`."""
    if isinstance(step, Rewrite | Close):
        return True  # It is judged again after that write.
    proposal = getattr(step, "proposal", None) or getattr(step, "awaits", None)
    return proposal is not None and proposal.path == path


def _take_up(task: Task, survey: Survey) -> Step:
    """A task that never came to the person was only put back to wait, and keeps its count."""
    runs = survey.hive.runs_of(task.id)
    if (
        runs
        and runs[-1].status != "submitted"
        and not (task.verdict or task.receipt or task.waiting_on)
    ):
        step = _carry_on(task, survey)
        is_waiting = isinstance(step, Wait) and (step.is_a_hold or step.is_for_another_machine)
        if isinstance(step, Start) or is_waiting:
            return step
    return admit(task, survey, opening(task, runs, survey))


def _carry_on(task: Task, survey: Survey) -> Step:
    runs = survey.hive.runs_of(task.id)
    if task.verdict == "unobserved" and not task.receipt:
        return admit(task, survey, Start("check"))
    # Starting clears these two. With either, a person has dragged a finished card here.
    if not runs or runs[-1].status == "cancelled" or task.receipt or task.waiting_on:
        return admit(task, survey, opening(task, runs, survey))
    run = runs[-1]
    if (task.is_to_be_split or task.is_only_its_parts) and run.status != "running":
        return admit(task, survey, Start("work"))
    match run.status:
        case "running" if leases.on(survey.hive, task):
            return leases.decide(survey.hive, task, run)
        case "submitted":
            return admit(task, survey, Start("check", None, run.attempt, run.interruptions))
        case "running" if survey.fleet.has_lapsed(run):
            return _after_interruption(task, run, survey)
        case "running":
            return Rest(f"Its run on {run.machine} began at {run.started} and is not closed yet.")
        case "failed":
            return hand_over(run.reason, "Then move the task to ready.")
        case "blocked":
            return _after_question(task, run, survey)
        case "suspended":
            return admit(task, survey, opening(task, runs, survey))
        case "interrupted":
            return _after_interruption(task, run, survey)
    return _conclude(task, runs, survey)


def opening(task: Task, runs: list[Run], survey: Survey) -> Start:
    """Afresh, unless a run was only set aside or the person asks for changes to its result."""
    if runs and runs[-1].status == "suspended":
        return Start("work", None, runs[-1].attempt, runs[-1].interruptions, runs[-1])
    worked = next((run for run in reversed(runs) if run.role == "work"), None)
    has_result = worked and worked.status in ("finished", "blocked")
    if worked and has_result and (asked := appended_since(worked, survey.hive.brief_of(task.note))):
        return Start("work", after=worked, changes_asked=asked)
    return Start("work")


def _after_question(task: Task, run: Run, survey: Survey) -> Step:
    ask = asks.question(task, run)
    if survey.decided(task, ask):
        return admit(task, survey, Start("work", attempt=run.attempt, after=run))
    return hand_over(f"The agent asks: {run.reason}", "Answer in its proposal.", ask=ask)


def _after_interruption(task: Task, run: Run, survey: Survey) -> Step:
    if run.interruptions + 1 >= MAX_INTERRUPTIONS:
        reason = f"hivevault was stopped {MAX_INTERRUPTIONS} times while this task ran."
        return hand_over(reason, "Move it to ready to try again.")
    if run.role == "check":
        return admit(task, survey, Start("check", None, run.attempt, run.interruptions + 1))
    return admit(task, survey, Start("work", None, run.attempt, run.interruptions + 1, run))


def _conclude(task: Task, runs: list[Run], survey: Survey) -> Step:
    run, finding = runs[-1], survey.finding(task)
    if finding and finding.is_from_stranger:
        return Wait(finding.faults[0].text, is_for_another_machine=run.review_due)
    if finding is None or (finding.predicate and finding.signed("run")["id"] != run.id):
        return hand_over("Its last run has no receipt.", "Move it to ready to run it again.")
    worked = _work_judged_by(runs)
    if (
        worked
        and worked.review_due
        and worked.brief != body_digest(survey.hive.brief_of(task.note))
    ):
        # The person wrote more while the review was held up.
        return admit(task, survey, Start("work", None, run.attempt, run.interruptions, worked))
    if finding.counts:
        return finishing.finish(task, finding, survey)
    if run.review_due and not finding.faults:
        return admit(task, survey, Start("check", None, run.attempt, run.interruptions))
    is_outdated = bool(finding.faults) and all(f.what == "contract" for f in finding.faults)
    can_mend = is_outdated or (not finding.faults and finding.signed("agent_can_mend"))
    if worked and can_mend and run.attempt < survey.rules(task).max_attempts:
        return admit(task, survey, Start("work", None, run.attempt + 1, run.interruptions, worked))
    if finding.faults:
        return finishing.withdraw(task, finding, survey)
    if worked is None or not (can_mend or finding.signed("verdict") == "evaluation-error"):
        return finishing.leave_to_person(task, finding, survey)
    tries = f" after {wording.counted(run.attempt, 'attempt')}" if can_mend else ""
    advice = (
        f"It stopped{tries}; move it to ready to try again, or to done to have it checked again."
    )
    return hand_over(finding.signed("reason"), advice, finding)


def _work_judged_by(runs: list[Run]) -> Run | None:
    """The last run if it is a worker's, or the one whose review it has made up for."""
    for run in reversed([run for run in runs if run.status not in ("interrupted", "running")]):
        if run is not runs[-1] and not run.review_due:
            return None
        if run.role == "work":
            return run
    return None
