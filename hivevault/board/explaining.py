"""Answers about the whole board, read from the same decisions that the reconciler takes."""

import heapq
from collections import defaultdict
from dataclasses import dataclass, replace

from hivevault.board.admitting import queue_position
from hivevault.board.claiming import is_pinned_here
from hivevault.board.deciding import Decide, decide, opening
from hivevault.board.routing import route
from hivevault.board.steps import Broken, Launch, Rest, Start, Step, Wait
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind


@dataclass(frozen=True)
class Outlook:
    task: Task
    step: Step


def outlook(survey: Survey, decide: Decide, *, with_done: bool = False) -> list[Outlook]:
    """What would happen to each task that is not at rest, in the order in which they would run."""
    index = survey.hive.vault.index
    statuses = ["working", "ready", *(["needs-you", "done"] if with_done else [])]
    notes = [note for status in statuses for note in index.with_status(Kind.TASK, status)]
    steps = [Outlook(task, decide(task, survey)) for task in map(Task.of, notes)]
    steps.sort(key=lambda entry: queue_position(entry.task, entry.step))
    steps = [
        o for o in steps if o.task.status in ("working", "ready") or not isinstance(o.step, Rest)
    ]
    order = _running_order(steps)
    return [steps[place] for place in (*order, *sorted(set(range(len(steps))) - set(order)))]


def reason(task: Task, step: Step, survey: Survey) -> str:
    """That of the step, unless it cannot be taken for want of a claim."""
    is_to_be_taken = not isinstance(step, Broken | Rest | Wait)
    if is_to_be_taken and survey.fleet.cut_off and not is_pinned_here(task.note, survey):
        return survey.fleet.cut_off
    return step.reason


def as_last_seen(hive: Hive) -> list[Outlook]:
    notes = (n for s in ("working", "ready") for n in hive.vault.index.with_status(Kind.TASK, s))
    return [Outlook(Task.of(note), Rest("The vault is away.")) for note in sorted(notes)]


def forecast(survey: Survey, decide: Decide) -> list[Outlook]:
    """The outlook, with each run and flat price counted against the caps of those after it."""
    steps = []
    for entry in outlook(survey, decide, with_done=True):
        step = decide(entry.task, survey) if isinstance(entry.step, Start) else entry.step
        if isinstance(step, Start):
            survey.suppose_run(entry.task, [a for a in (step.agent, step.reviewer) if a])
        steps.append(Outlook(entry.task, step))
    return steps


def next_start(task: Task, survey: Survey) -> Start:
    """The run that the task would get next, also where it is not ready or has to wait."""
    if problems := survey.inspector.problems(task.note):
        raise Refusal(str(problems[0]))
    step = decide(task, survey)
    if isinstance(step, Start) and step.agent:
        return step
    start = opening(task, survey.hive.runs_of(task.id), survey)
    survey.overlook_holds()
    choice = route(task, survey, start.after)
    if isinstance(choice, Wait):
        raise Refusal(choice.reason)
    return replace(start, agent=choice.agent, reasons=choice.reasons)


def _running_order(steps: list[Outlook]) -> list[int]:
    """If all goes well, a task joins the queue as soon as the last one that it needs has run."""
    dependants, unmet = defaultdict(list), {}
    for place, entry in enumerate(steps):
        if isinstance(entry.step, Wait) and entry.step.for_tasks:
            unmet[place] = len(entry.step.for_tasks)
            for path in entry.step.for_tasks:
                dependants[path].append(place)
    under_way = [
        n for n, o in enumerate(steps) if isinstance(o.step, Rest) and o.task.status == "working"
    ]
    queue = [(False, n) for n in under_way]
    queue += [(True, n) for n, entry in enumerate(steps) if isinstance(entry.step, Start | Launch)]
    order = []
    while queue:
        order.append(heapq.heappop(queue)[1])
        for place in dependants[steps[order[-1]].task.path]:
            unmet[place] -= 1
            if not unmet[place]:
                heapq.heappush(queue, (True, place))
    return order
