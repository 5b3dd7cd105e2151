"""What an agent may do to cards that it does not hold: add, comment, promote and block."""

from collections.abc import Sequence
from typing import Any

from hivevault import wording
from hivevault.agency import holding, looking
from hivevault.agency.caller import Caller
from hivevault.board import cards, grants
from hivevault.board.steps import hand_over
from hivevault.errors import Refusal
from hivevault.planning.plan import DEEPEST, MOST_IN_ALL
from hivevault.planning.scope import count_below
from hivevault.records import comments
from hivevault.records.task import Task
from hivevault.vault import reading
from hivevault.vault.inert import as_brief
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.names import id_from, new_id, safe_title
from hivevault.vault.note import Note

_INHERITED = ("project", "board", "machine", "timeout", "max_attempts", "review")
_LONGEST_NOTE = 256 * wording.KB


def create(
    caller: Caller, title: str, body: str = "", key: str | None = None, **given: Any
) -> dict[str, Any]:
    return looking.card(add(caller, title, body, described(caller, **given), key))


def described(
    caller: Caller,
    status: str = "ideas",
    priority: str | None = None,
    assignee: str | None = None,
    project: str | None = None,
    depends_on: Sequence[str] = (),
    checks: Sequence[str] = (),
    deliverables: Sequence[str] = (),
) -> dict[str, Any]:
    """The properties that an agent may give a task."""
    if (status := cards.status_named(status)) not in ("ideas", "ready"):
        raise Refusal(
            "A new task is ideas or ready. To ask the person, use request_human_approval."
        )
    if project and caller.run:
        raise Refusal("What you start has your own task's project. Leave `project` out.")
    needed = list(map(caller.find, depends_on))
    if foreign := next((note for note in needed if not caller.is_concerned_with(note)), None):
        raise Refusal(f"{foreign.title} is neither your task nor one that you started.")
    return {
        "status": status,
        "priority": priority,
        "assignee": assignee and link_to(caller.find(assignee, Kind.AGENT).path),
        "project": project and link_to(caller.find(project, Kind.PROJECT).path),
        "depends_on": [link_to(note.path) for note in needed if link_to(note.path)] or None,
        "checks": reading.from_an_agent("checks", caller.all_told(checks)),
        "deliverables": reading.from_an_agent("deliverables", caller.all_told(deliverables)),
    }


def add(
    caller: Caller, title: str, body: str, properties: dict[str, Any], key: str | None = None
) -> Note:
    hive, payer = caller.hive, caller.payer
    origin_id = payer and payer.properties["id"]
    task_id = id_from("t", f"{caller.name} {origin_id} {key}") if key else new_id("t")
    if made := hive.vault.index.with_id(Kind.TASK, task_id):
        return made[0]
    if payer:
        _refuse_sprawl(caller, payer)
    if not (name := safe_title(title := caller.told(title), 150)):
        raise Refusal("The title has nothing that a file can be named by. Use some words.")
    text = as_brief(
        caller.told(body) if name == title.strip() else f"{title}\n\n{caller.told(body)}"
    )
    inherited = {name: payer.properties.get(name) for name in _INHERITED} if payer else {}
    if payer and payer.kind is Kind.TASK and caller.survey.rules(Task.of(payer)).is_risky:
        inherited["risk"] = "high"
    parent = link_to(payer.path) if payer and payer.kind is Kind.TASK else None
    own = {**inherited, **{name: value for name, value in properties.items() if value}}
    own |= {"parent": parent, **caller.marks, "id": task_id, "origin_id": origin_id}
    return cards.add(hive, cards.unclaimed_name(hive, name), text, **own)


def comment(caller: Caller, task: str, body: str) -> dict[str, Any]:
    """It wakes nobody. The task's next run gets it as data."""
    note = caller.task(task).note
    if not body.strip():
        raise Refusal("The comment is empty. Put it in `body`.")
    if note.body_length + len(body) > _LONGEST_NOTE:
        raise Refusal(f"{note.title} is too long for more comments. Create a task instead.")
    written = comments.written(caller.name, caller.told(body))
    return looking.card(caller.hive.vault.edit(note, {}, written))


def promote(caller: Caller, task: str) -> dict[str, Any]:
    """The caller has then started it, and its grants bound the work."""
    found = _own(caller, task)
    if found.status == "ready":
        return looking.card(found.note)
    if found.status != "ideas":
        why = "only the person can answer it" if found.status == "needs-you" else "it is no idea"
        raise Refusal(f"{found.title} is {found.status}, and cannot be promoted: {why}.")
    if found.waiting_on or found.receipt or caller.hive.runs_of(found.id):
        raise Refusal(f"The person has put {found.title} aside. Ask with request_human_approval.")
    within = grants.narrowed(caller.agent, grants.ceilings(caller.hive, found.note))
    narrower = {"env_within": list(within.env) or None, "read_within": list(within.read) or None}
    changes = {"status": "ready", **caller.marks, **narrower}
    return looking.card(caller.hive.vault.edit(found.note, changes))


def block(caller: Caller, task: str, result: str = "", body: str = "") -> dict[str, Any]:
    found = _own(caller, task)
    if not (reason := caller.told(result or body).strip()):
        raise Refusal("Say in `result` what it needs from the person.")
    if found.status not in ("ideas", "ready"):
        return holding.block(caller, task, reason)
    step = hand_over(f"{caller.name} says that it is blocked: {reason}", "Then move it to ready.")
    return looking.card(caller.hive.vault.edit(found.note, found.sparing(step.changes)))


def _own(caller: Caller, name: str) -> Task:
    if not caller.is_concerned_with((task := caller.task(name)).note):
        raise Refusal(f"You did not start {task.title}. You can comment on it.")
    return task


def _refuse_sprawl(caller: Caller, payer: Note) -> None:
    line = [payer, *caller.hive.goals_above(payer)]
    if len(line) > DEEPEST:
        raise Refusal(f"Tasks nest at most {DEEPEST} deep. Do this work yourself.")
    if count_below(line[-1], caller.survey) >= MOST_IN_ALL:
        raise Refusal(f"{line[-1].title} has {MOST_IN_ALL} tasks below it. Do this work yourself.")
