"""The next step for a goal that has no parts yet: have it planned, or write its plan's tasks."""

import re
from functools import partial

from hivevault import wording
from hivevault.board.admitting import lack_of_funds
from hivevault.board.routing import planner_for
from hivevault.board.steps import Launch, Rest, Rewrite, Step, Wait, Write, hand_over
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.planning import flowing, pictures, planner, splitting, structure
from hivevault.planning.plan import MOST_IN_ALL, Plan
from hivevault.planning.requirements import Document
from hivevault.planning.scope import Scope
from hivevault.records.run import MAX_INTERRUPTIONS, Run, body_digest
from hivevault.records.task import Task
from hivevault.vault import data_block, markdown
from hivevault.vault.indexing import MAX_NOTE_BYTES
from hivevault.vault.links import name_in, to_be_linkable
from hivevault.vault.names import is_note, title_of

_SPEC = re.compile(r"(?i)\b(prd|requirements|spec(ification)?s?)\b")
_FULL = f"Its first goal would have more than {MOST_IN_ALL} tasks below it, which is the limit."
AGAIN = "Move it to ready to have it planned again."


def decide(goal: Task, survey: Survey) -> Step:
    if not goal.link:
        return Wait(f"Its parts could not link to it. {to_be_linkable(goal.title)}.")
    if not goal.id:
        given = survey.hive.unused_id("t", f"{goal.path} {goal.note.digest}")
        return Rewrite({"id": given}, "It gets an id, for its parts to name.")
    if goal.flow:
        return flowing.decide(goal, survey)
    body = survey.hive.brief_of(goal.note)
    if (last := _last_run(goal, body, survey)) and (step := _after(last, goal, survey)):
        return step
    try:
        if plan := by_structure(goal, body, survey):
            occasion = f"{goal.id} {goal.visual_plan}"
            split = partial(splitting.split, goal, plan, occasion, survey)
            return Write(split, "It is to be broken down by its structure.")
    except Refusal as refusal:
        return hand_over(str(refusal), AGAIN)
    if isinstance(choice := planner_for(goal, survey), Wait):
        return choice
    return lack_of_funds(goal, [choice.agent], survey) or Launch(
        partial(planner.begin, goal, choice.agent, last, survey),
        choice.agent,
        f"It is to be planned by {choice.agent.title}.",
        is_awaited=False,
    )


def by_structure(goal: Task, body: str, survey: Survey) -> Plan | None:
    """None where an agent is to plan it. Raises Refusal where nothing can."""
    if (scope := Scope.of(goal, survey)).most < 1:
        raise Refusal(_FULL)
    if not scope.check_kinds.keys() - {"goal"}:
        raise Refusal("The loops that planned tasks are held to are missing. Run `hivevault init`.")
    if goal.assignee or survey.roster.planners:
        return None
    # Below an order such as "Write a post", requirements are conditions, and no tasks.
    own = [(goal.title, body)] if re.match(r"\s*(#|\*\*|---)", body) else []
    documents = ((t, Document.of(text)) for t, text in [*own, *_linked_notes(goal, body, survey)])
    found = next((pair for pair in documents if pair[1].requirements), None)
    return structure.plan_of(*found, scope) if found else None


def _linked_notes(goal: Task, body: str, survey: Survey) -> list[tuple[str, str]]:
    """A planned goal has its first goal's attachments, which have been broken down already."""
    vault = survey.hive.vault
    if any("parts" in note.properties for note in survey.hive.origins_of(goal.note)):
        return []
    targets = [link[2:-2] for link in goal.attachments]
    targets += [target for target in markdown.link_targets(body)[:20] if _SPEC.search(target)]
    files = (vault.root / p for p in vault.files.resolve(targets, goal.path) if p and is_note(p))
    return [
        (title_of(file.name), file.read_text("utf-8-sig", "replace"))
        for file in files
        if file.is_file() and file.stat().st_size <= MAX_NOTE_BYTES
    ]


def _last_run(goal: Task, body: str, survey: Survey) -> Run | None:
    """Unless it is history: the goal came to the person, was reworded, or had that plan."""
    for run in survey.hive.runs_of(goal.id, ["plan"])[-1:]:
        picture = name_in(pictures.path_of("", run.id))
        was_used = name_in((goal.visual_plan or "")[2:-2]).endswith(picture)
        is_outdated = run.status == "cancelled" or run.brief != body_digest(body)
        if run.status == "running" or not (goal.waiting_on or was_used or is_outdated):
            return run
    return None


def _after(run: Run, goal: Task, survey: Survey) -> Step | None:
    """None where the planner is to run again."""
    if run.status == "running" and not survey.fleet.has_lapsed(run):
        return Rest(f"It is being planned, since {run.started}, on {run.machine}.")
    if run.status == "failed" or run.interruptions + 1 >= MAX_INTERRUPTIONS:
        return hand_over(run.reason or "Its planning was cut off again and again.", AGAIN)
    if run.status != "finished":
        return None
    if run.verdict == "rejected":
        tries = f"It stopped after {wording.counted(run.attempt, 'attempt')}."
        return (
            hand_over(run.reason, f"{tries} {AGAIN}") if run.attempt >= goal.max_attempts else None
        )
    try:
        plan = Plan.of(data_block.read(survey.hive.vault.body(run.note)))
    except (ValueError, TypeError, KeyError):
        return hand_over(f"The plan in {run.path} has been changed, and cannot be read.", AGAIN)
    unmade = sum(not survey.hive.owners_of(splitting.id_of(part, run.id)) for part in plan.parts)
    if unmade > Scope.of(goal, survey).most:  # Other parts of its goal were planned meanwhile.
        return hand_over(_FULL, AGAIN)
    return Write(
        partial(splitting.split, goal, plan, run.id, survey), "Its tasks are to be written."
    )
