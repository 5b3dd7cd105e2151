"""Queen Bee for agents: how the hive stands, and work to route, plan or take through a flow."""

from contextlib import suppress
from typing import Any

from hivevault import wording
from hivevault.agency import carding, looking
from hivevault.agency.caller import Caller
from hivevault.errors import Refusal
from hivevault.planning import pictures, splitting, structure
from hivevault.planning.goals import Goal
from hivevault.planning.pictures import Edge, Picture
from hivevault.planning.repeats import Repeats
from hivevault.planning.requirements import Document
from hivevault.planning.scope import Scope
from hivevault.records.flow import Flow
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.names import title_from
from hivevault.vault.writing import Changed

_MOST_LISTED = 50


def state(caller: Caller) -> dict[str, Any]:
    index, survey = caller.hive.vault.index, caller.survey
    columns = ("ready", "working", "needs-you")
    agents = [
        {"name": a.title, "runtime": a.runtime, "specialties": list(a.specialties)}
        for a in survey.agents[:_MOST_LISTED]
    ]
    return {
        "you": caller.name,
        "your_task": caller.payer and caller.payer.title,
        "stopped": survey.is_stopped,
        "tasks": {s: sum(map(caller.sees, index.with_status(Kind.TASK, s))) for s in columns},
        "agents": agents,
    }


def queue(
    caller: Caller,
    body: str = "",
    title: str = "",
    plan: bool = False,
    key: str | None = None,
    **given: Any,
) -> dict[str, Any]:
    properties = carding.described(caller, "ready", **given) | {"plan": plan}
    task = Task.of(carding.add(caller, title or _first_words(body), body, properties, key))
    if not (plan or task.visual_plan):
        pictures.write(
            caller.hive,
            path := pictures.path_of(task.title, task.id or ""),
            task.note,
            _route(caller, task),
        )
        task = _edited(caller, task, {"visual_plan": link_to(path)})
    return looking.card(task.note)


def decompose(
    caller: Caller,
    body: str,
    title: str = "",
    preview: bool = False,
    key: str | None = None,
    **given: Any,
) -> dict[str, Any]:
    """With no planner, its parts come from its structure, which is all that a preview shows."""
    title = title or _first_words(body)
    properties = carding.described(caller, "ready", **given) | {"plan": True}
    if not preview:
        text = body if body.lstrip().startswith("#") else f"# {title}\n\n{body}"
        note = "It is planned on the daemon's next pass. `show` then lists its `parts`."
        return looking.card(carding.add(caller, title, text, properties, key)) | {"note": note}
    if not (document := Document.of(body)).requirements:
        raise Refusal("It has no list under a heading such as Requirements, so it needs a planner.")
    goal = Goal(title, {**properties, **caller.marks}).as_task
    scope, repeats = Scope.of(goal, caller.survey), Repeats(goal, caller.survey)
    plan = structure.plan_of(title, document, scope)
    tasks = [
        {"title": p.title, "kind": p.kind, "is_new": not repeats.of_part(p)} for p in plan.in_order
    ]
    return {"tasks": tasks, "risks": splitting.risks_of(plan, scope)}


def flow(
    caller: Caller,
    flow: str = "",
    body: str = "",
    title: str = "",
    key: str | None = None,
    **given: Any,
) -> dict[str, Any]:
    """Without `flow`, it lists them, but not their settings, which may hold hidden checks."""
    vault = caller.hive.vault
    if not flow:
        flows = (
            Flow.of(vault, note) for note in sorted(vault.index.of_kind(Kind.FLOW))[:_MOST_LISTED]
        )
        return {
            "flows": [{"name": f.note.title, "steps": [s.name for s in f.steps]} for f in flows]
        }
    properties = carding.described(caller, "ready", **given)
    properties["flow"] = link_to(caller.find(flow, Kind.FLOW).path)
    return looking.card(carding.add(caller, title or _first_words(body), body, properties, key))


def _first_words(body: str) -> str:
    if not (title := title_from(body.strip().partition("\n")[0])):
        raise Refusal("Say in `body` what is to be done.")
    return title


def _edited(caller: Caller, task: Task, changes: dict[str, Any]) -> Task:
    """The daemon may have begun on it, and to try the whole call again would add another."""
    while True:
        with suppress(Changed):
            return Task.of(caller.hive.vault.edit(caller.find(task.id or ""), changes))


def _route(caller: Caller, task: Task) -> Picture:
    before = [other.title for other in caller.survey.dependencies(task)]
    gates = [wording.counted(len(task.checks), "check")] if task.checks else []
    gates += ["Review"] if caller.survey.rules(task).level == "high-assurance" else []
    line = [task.title, *gates, "Done"]
    nodes = {str(n): label for n, label in enumerate([*line, *before])}
    edges = [Edge(str(n), str(n + 1)) for n in range(len(line) - 1)]
    edges += [Edge(str(len(line) + n), "0") for n in range(len(before))]
    risks = (
        []
        if task.contract
        else ["It has no checks and no deliverables, so only its answer is looked at."]
    )
    summary = f"{caller.name} queued this. {wording.one_line(caller.hive.brief_of(task.note), 500)}"
    return Picture(summary, nodes, edges, "", task.deliverables, risks, "0")
