"""Moves a task through its flow. Adding to its `flow_steps` is the commit point of each move."""

from dataclasses import replace
from functools import partial
from typing import Any

from hivevault import wording
from hivevault.board import groundwork, parts
from hivevault.board.routing import reviewer_for
from hivevault.board.steps import Close, Rest, Rewrite, Step, Wait, Write, hand_over
from hivevault.board.survey import Survey
from hivevault.governance.proposals import Ask, written_answer
from hivevault.planning import flow_results, flow_tasks, pictures
from hivevault.planning.flow_results import StepResult
from hivevault.planning.flow_tasks import Pass
from hivevault.records.agent import Agent
from hivevault.records.flow import DONE, FAIL, Flow, FlowStep
from hivevault.records.proposal import Proposal
from hivevault.records.task import UNDER_WAY, Task
from hivevault.vault import markdown
from hivevault.vault.inert import inert_line, without_templater
from hivevault.vault.links import link_to
from hivevault.vault.names import id_from

_ANEW = "Move it to ready to begin its flow again."


def decide(goal: Task, survey: Survey) -> Step:
    note = survey.linked(goal, "flow")
    assert note, "a broken link is a problem of the task"
    if problems := survey.inspector.problems(note):
        return Wait(f"Its flow has a problem: {problems[0]}", awaits=survey.proposal(goal))
    step = _decide(Pass(goal, Flow.of(survey.hive.vault, note), survey))
    return replace(step, rests_on=[note]) if isinstance(step, Write) else step


def _decide(run: Pass) -> Step:
    goal = run.goal
    if not (goal.flow_run and goal.flow_steps):
        return Write(partial(_begin, run), "Its flow is to begin.")
    name = goal.flow_steps[-1]
    if (step := run.flow.step(name)) is None:
        return _ask_where(run, f"The flow no longer has its step {name}.", "")
    result = _approval(run, step) if step.is_an_approval else _work(run, step)
    if not isinstance(result, StepResult):
        return result
    for branch in step.branches:
        if branch.matches(result.has_succeeded, result.score):
            remark = _remark(step, result, branch.target)
            return _move(run, branch.target, f"Its step {name} {result}.", remark)
    lacks_a_score = result.score is None and any(b.on in ("<", ">=") for b in step.branches)
    outcome = f"{result}, with no score from 0 to 1" if lacks_a_score else str(result)
    cause = f"Its step {name} {outcome}, and no branch is for that. {result.reason}"
    return _ask_where(run, cause.strip(), result.basis)


def _remark(step: FlowStep, result: StepResult, target: str) -> str:
    """For the task's own text, which every later step is given."""
    name = inert_line(step.name)
    if step.is_an_approval and (result.remark or not result.has_succeeded):
        decision = "approved" if result.has_succeeded else "rejected"
        return f"At the step {name}, the result was {decision}. {result.remark}".strip()
    has_ended_badly = target == DONE and not result.has_succeeded
    return f"The flow ended after its step {name} failed." if has_ended_badly else ""


def _begin(run: Pass) -> None:
    goal, hive = run.goal, run.survey.hive
    pass_id = id_from("f", f"{goal.id} {goal.visual_plan} {goal.note.digest}")
    flow_tasks.draw(goal, run.flow, path := pictures.path_of(goal.title, pass_id), run.survey)
    own = {
        "flow_run": pass_id,
        "flow_steps": [run.flow.steps[0].name],
        "visual_plan": link_to(path),
    }
    hive.vault.edit(goal.note, goal.sparing(UNDER_WAY | own))


def _work(run: Pass, step: FlowStep) -> StepResult | Step:
    survey = run.survey
    if task := run.task_at(run.number):
        if result := None if task.note.problems else flow_results.of_task(task, survey):
            return result
        if run.goal.status != "working":
            return Rewrite(UNDER_WAY, "Its flow goes on.")
        return Rest(f"Its flow is at step {run.number}, {task.title} ({task.status}).")
    if isinstance(critic := _critic(run, step) if step.settings.get("independent") else None, Wait):
        return critic
    return Write(partial(run.write_task, step, critic), f"Its step {step.name} is to be written.")


def _critic(run: Pass, step: FlowStep) -> Agent | Wait:
    tasks = filter(None, map(run.task_at, range(1, run.number)))
    others = (task for task in tasks if task.note.properties.get("flow_step") != step.name)
    workers = [agent for task in others for agent in run.survey.workers_of(task)]
    lack = f"Its step {step.name} needs an agent that had no hand in the work. Add one."
    return reviewer_for(run.goal, run.survey, workers) or Wait(lack)


def _approval(run: Pass, step: FlowStep) -> StepResult | Step:
    results = run.results
    if unmet := next((task for task in results if groundwork.unmet(task, run.survey)), None):
        return Wait(
            f"Its step {unmet.title} no longer counts: {groundwork.unmet(unmet, run.survey)}."
        )
    findings = filter(None, map(run.survey.finding, results))
    action = {"at": _place(run), "results": [finding.receipt.title for finding in findings]}
    links = [(task.link or "", *task.note.properties.get("delivered", ())) for task in results]
    said = [
        f"{run.goal.link} is at the step {inert_line(step.name)} of its flow.",
        without_templater(markdown.callout("question", "What the flow asks", step.text)),
        "\n".join(f"- {' · '.join(each)}" for each in links),
        f"Approve, and {_outlook(step, True)}. Reject, and {_outlook(step, False)}.",
    ]
    action["leads_to"] = said[-1]
    ask = Ask("step", f"{step.name} for {run.goal.title}", action, "\n\n".join(filter(None, said)))
    answer = _answer(run, ask, f"Its step {step.name} needs your approval.")
    if not isinstance(answer, Proposal):
        return answer
    is_approved = answer.status == "applied"
    remark = written_answer(run.survey.hive, answer)
    return StepResult(
        is_approved, None, "" if is_approved else "You rejected it.", answer.id, remark
    )


def _outlook(step: FlowStep, has_succeeded: bool) -> str:
    target = next((b.target for b in step.branches if b.matches(has_succeeded, None)), None)
    ends = {None: "you are asked where it goes", DONE: "the flow is done", FAIL: "the flow ends"}
    return ends.get(target) or f"the flow goes to {inert_line(target or '')}"


def _ask_where(run: Pass, cause: str, basis: str) -> Step:
    targets = {f"Go to {step.name}": step.name for step in run.flow.steps} | {"Finish": DONE}
    stopped = markdown.callout(
        "warning", f"The flow of {run.goal.link} has stopped", inert_line(cause, 800)
    )
    text = f"{stopped}\n\nTick where it goes on. Reject ends it."
    action = {"at": _place(run), "result": basis, "options": list(targets)}
    answer = _answer(
        run, Ask("step", f"Steer {run.goal.title}", action, text, list(targets)), cause
    )
    if not isinstance(answer, Proposal):
        return answer
    chosen = (target for label, target in targets.items() if inert_line(label) in answer.chosen)
    target = next(chosen, FAIL) if answer.status == "applied" else FAIL
    return _move(run, target, cause, written_answer(run.survey.hive, answer))


def _answer(run: Pass, ask: Ask, cause: str) -> Proposal | Step:
    """The closed proposal, or the step that leads to one."""
    goal, survey = run.goal, run.survey
    if closed := survey.decided(goal, ask) or survey.decided(goal, ask, "rejected"):
        return closed
    pending = survey.decided(goal, ask, "pending")
    if pending and pending.decision == "reject":
        return Close(pending, "rejected", "The flow takes that as a failure.")
    if pending and pending.decision and (len(pending.chosen) == 1 or not ask.options):
        return Close(pending, "applied", "The flow goes on.")
    if pending is None or goal.status != "needs-you":
        return hand_over(cause, "Decide its proposal.", ask=ask)
    how = "Tick one option in" if ask.options else "Decide"
    return Rest(f"{cause} {how} {pending.path}.", pending)


def _move(run: Pass, target: str, cause: str, remark: str = "") -> Step:
    goal, results = run.goal, run.results
    if target == DONE and results:
        changes = parts.awaiting_them(goal, run.survey)
        changes |= {"parts": [task.link for task in results], "flow_run": None}
    elif target not in (DONE, FAIL) and run.number < run.flow.max_steps:
        changes = UNDER_WAY | {"flow_steps": [*goal.flow_steps, target]}
    else:
        limit = f"It has taken {wording.counted(run.number, 'step')}, which is `max_steps`."
        end = {DONE: "No step has a result.", FAIL: "That ends the flow."}.get(target, limit)
        step = hand_over(f"{cause} {end}", _ANEW)
        return replace(step, changes={**step.changes, "flow_run": None})
    return Write(partial(_go_on, run, changes, remark), f"{cause} The flow goes on to {target}.")


def _go_on(run: Pass, changes: dict[str, Any], remark: str) -> None:
    """A failure that the flow has dealt with no longer needs the person."""
    vault, task = run.survey.hive.vault, run.task_at(run.number)
    if task and task.status == "needs-you":
        vault.edit(task.note, {"status": "archived"})
    vault.edit(run.goal.note, run.goal.sparing(changes), remark and f"\n{remark}\n")


def _place(run: Pass) -> list[object]:
    return [run.goal.flow_run, run.number]
