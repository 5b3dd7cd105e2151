"""Writes a plan's tasks. Their ids come from the plan, so a crash half-way makes none twice."""

from collections.abc import Mapping
from typing import Any

from hivevault import wording
from hivevault.board import cards, parts
from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.planning import pictures
from hivevault.planning.pictures import Edge, Picture
from hivevault.planning.plan import GOAL, Part, Plan, trades
from hivevault.planning.repeats import Repeats
from hivevault.planning.scope import Scope
from hivevault.records.task import Task
from hivevault.vault.inert import as_brief, quoted
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, wikilink
from hivevault.vault.names import id_from
from hivevault.vault.note import Note

_INHERITED = ("priority", "board", "project", "company", "machine", "attachments", "skills", "due")


def inherited_from(goal: Task, survey: Survey) -> dict[str, Any]:
    handed = {name: goal.note.properties.get(name) for name in _INHERITED}
    risk = "high" if survey.rules(goal).is_risky else None
    return {"status": "ready", "parent": goal.link, **handed, "risk": risk}


def id_of(part: Part, occasion: str) -> str:
    return id_from("t", f"{occasion} {part.key}")


def split(goal: Task, plan: Plan, occasion: str, survey: Survey) -> News:
    """Writing the goal's `parts` is the commit point."""
    hive, repeats, scope = survey.hive, Repeats(goal, survey), Scope.of(goal, survey)
    notes: dict[str, Note] = {}
    for part in plan.in_order:
        task_id = id_of(part, occasion)
        earlier = None if hive.owners_of(task_id) else repeats.of_part(part)
        if earlier and earlier.link and earlier.note not in notes.values():
            # A to-do that stands for a part is held to that part's loop.
            loop = {} if earlier.contract or earlier.plan else {"loop": _contract(part)["loop"]}
            notes[part.key] = hive.vault.edit(earlier.note, loop)
            continue
        picture = pictures.path_of(part.title, task_id)
        needed = [*goal.depends_on, *(_link(notes[key]) for key in part.needs)]
        properties = inherited_from(goal, survey) | _contract(part) | {"depends_on": needed or None}
        properties |= {"visual_plan": link_to(picture), "id": task_id, "origin_id": goal.id}
        notes[part.key] = note = cards.create(
            hive, Kind.TASK, cards.unclaimed_name(hive, part.title), properties, _body(part, plan)
        )
        pictures.write(hive, picture, note, _of_part(part, plan, scope))
    picture = pictures.path_of(goal.title, occasion)
    pictures.write(hive, picture, goal.note, _of_whole(plan, notes, goal, scope))
    changes = {"parts": list(map(_link, notes.values())), "visual_plan": link_to(picture)}
    hive.vault.edit(goal.note, goal.sparing(parts.awaiting_them(goal, survey) | changes))
    return News("queued", goal.title, f"It is split into {wording.counted(len(notes), 'task')}.")


def risks_of(plan: Plan, scope: Scope) -> list[str]:
    return [*plan.risks, *(risk for part in plan.parts for risk in _risks_of(part, scope))]


def _risks_of(part: Part, scope: Scope) -> list[str]:
    if not (lacking := wording.listed(scope.lacking_checks(part))):
        return []
    return [
        f"{part.title} has no {lacking} check, and waits for you to give it or its project one."
    ]


def _contract(part: Part) -> dict[str, Any]:
    if part.kind == GOAL:
        return {"plan": True}
    return {
        **({} if trades()[part.kind].is_in_project else {"project": None}),
        "tags": [part.kind],
        "loop": wikilink(trades()[part.kind].loop),
        "checks": list(part.checks) or None,
        "deliverables": list(part.deliverables) or None,
    }


def _body(part: Part, plan: Plan) -> str:
    """An agent's words, so its links grant nothing."""
    lists = {
        "Done when": part.done,
        "Assertions": part.assertions,
        "Pushback to expect": part.pushback,
        "Expected artifacts": [*part.deliverables, *part.files] if part.assertions else (),
    }
    sections = [as_brief(part.brief)]
    for heading, lines in lists.items():
        items = "\n".join(f"- {quoted(line, 1000)}" for line in lines)
        sections += [f"## {heading}\n\n{items}"] if items else []
    sections += [f"## For the whole goal\n\n{as_brief(plan.brief)}"] if plan.brief else []
    return "\n\n".join(sections) + "\n"


def _of_part(part: Part, plan: Plan, scope: Scope) -> Picture:
    edges = [edge for edge in _edges(plan) if part.key in edge[:2]]
    near = {part.key, *(key for edge in edges for key in edge[:2])}
    nodes = {other.key: other.title for other in plan.parts if other.key in near}
    files, risks = [*part.files, *part.deliverables], [*_risks_of(part, scope), *plan.risks]
    return Picture(wording.one_line(part.brief, 500), nodes, edges, "", files, risks, part.key)


def _of_whole(plan: Plan, notes: Mapping[str, Note], goal: Task, scope: Scope) -> Picture:
    lines = []
    for part in plan.in_order:
        is_own = notes[part.key].properties.get("origin_id") == goal.id
        how = trades()[part.kind].loop if part.kind != GOAL else "planned in its turn"
        lines.append(f"- {_link(notes[part.key])}: {how if is_own else 'on the board already'}")
    return Picture(
        "\n\n".join(filter(None, [plan.summary, plan.brief])),
        {key: note.title for key, note in notes.items()},
        _edges(plan),
        "\n".join(lines),
        [path for part in plan.parts for path in (*part.files, *part.deliverables)],
        risks_of(plan, scope),
    )


def _edges(plan: Plan) -> list[Edge]:
    return [Edge(need, part.key) for part in plan.parts for need in part.needs]


def _link(note: Note) -> str:
    return link_to(note.path) or wikilink(note.title)
