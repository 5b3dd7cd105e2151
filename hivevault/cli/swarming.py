"""`hivevault swarm`."""

from pathlib import Path
from typing import Any

import click

from hivevault import wording
from hivevault.board import cards, survey
from hivevault.board.steps import Broken, Wait
from hivevault.cli import attending
from hivevault.cli.opening import say_if_nobody_watches, with_hive
from hivevault.cli.output import json_option, print_json, print_table, say, typed_text
from hivevault.errors import Refusal
from hivevault.planning import splitting
from hivevault.planning.deciding import AGAIN
from hivevault.planning.goals import Goal
from hivevault.planning.plan import trades
from hivevault.planning.repeats import Repeats
from hivevault.planning.scope import Scope
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.links import target_of, wikilink
from hivevault.vault.names import is_note, title_of

_KINDS = {"assignee": Kind.AGENT, "project": Kind.PROJECT, "board": Kind.BOARD}


@click.command()
@click.argument("text", metavar="[GOAL]", default="", callback=typed_text)
@click.option("--prd", help="A requirements note to break down, by its title or path.")
@click.option("--preview", is_flag=True, help="Show the plan, and make nothing.")
@click.option("--planner", "assignee", help="The agent that plans. Otherwise hivevault picks.")
@click.option("--project", help="The project that its tasks work on.")
@click.option("--board", help="The board that shows them.")
@click.option("--again", is_flag=True, help="Also if this goal is open or just finished.")
@json_option
@with_hive
def swarm(
    hive: Hive,
    text: str,
    prd: str | None,
    preview: bool,
    again: bool,
    as_json: bool,
    **linked: str | None,
) -> None:
    """Have a goal planned into tasks, each with its own checks.

    GOAL is what you want, in your own words; - reads standard input.
    """
    if not (text.strip() or prd):
        raise click.UsageError("Give a goal, or --prd.")
    hive.vault.refresh(*survey.FOLDERS)
    properties: dict[str, Any] = {
        name: cards.link_to(hive, _KINDS[name], typed) for name, typed in linked.items() if typed
    }
    if path := _note_named(hive, prd or text, is_needed=bool(prd)):
        properties["attachments"] = [wikilink(path)]
        text = text if prd and text.strip() else f"Deliver {title_of(path)}"
    goal, look = Goal(text, properties), survey.Survey(hive)
    if preview:
        _print_preview(goal, look, as_json)
    elif not again and (earlier := goal.earlier(look)):
        say(f"That is on the board already ({earlier.status}). --again plans it anew.", err=True)
        _print_goal(earlier, look, as_json)
    else:
        goal.check(look)
        _see_planned(path=goal.add(look).path, as_json=as_json)


def _note_named(hive: Hive, name: str, *, is_needed: bool) -> str | None:
    """A goal that is only a note's path or link means that note."""
    is_a_name = is_note(name) or (name.startswith("[[") and name.endswith("]]"))
    if not (is_needed or (is_a_name and len(name) < 250 and "\n" not in name)):
        return None
    file = Path(name).resolve()
    is_inside = file.is_relative_to(hive.root) and file.is_file()
    target = str(file.relative_to(hive.root)) if is_inside else name
    (path,) = hive.vault.files.resolve([target_of(target)], "")
    if is_needed and not (path and is_note(path)):
        raise Refusal(f"The vault has no note named {name!r}. Put the document in it, as Markdown.")
    return path


@with_hive
def _see_planned(hive: Hive, path: str, as_json: bool) -> None:
    """A goal that got no plan is taken back, unless the person has written in it meanwhile."""
    hive.vault.refresh(path)
    written = hive.vault.body(hive.vault.find(path, Kind.TASK))
    for note, step in attending.states_of(hive, path, Kind.TASK):
        goal = Task.of(note)
        if goal.parts:
            break
        if goal.status == "needs-you":
            if hive.vault.body(note) == written:
                hive.vault.writer.withdraw(path, hive.vault.text(note).encode())
            raise Refusal(f"{(goal.waiting_on or '').removesuffix(AGAIN)}No task was made.")
        is_stuck = isinstance(step, Wait) and not step.ends_with_a_run
        if is_stuck or isinstance(step, Broken) or goal.status not in ("ready", "working"):
            raise Refusal(f"{step.reason} The goal is kept in {path}.")
    hive.vault.refresh(Kind.TASK)
    _print_goal(goal, survey.Survey(hive), as_json)
    say_if_nobody_watches(hive, "ready")


def _print_goal(goal: Task, look: survey.Survey, as_json: bool) -> None:
    parts = look.parts(goal)
    if as_json:
        print_json({**goal.note.as_json(), "tasks": [part.note.as_json() for part in parts]})
        return
    say(goal.path)
    if parts:
        needs = ([task.title for task in look.dependencies(part)] for part in parts)
        rows = zip(parts, needs, strict=True)
        print_table([(p.title, _how(p, goal), _after(n)) for p, n in rows], "  ")
    if goal.visual_plan:
        say(f"Its plan is in {goal.visual_plan[2:-2]}.md")


def _print_preview(goal: Goal, look: survey.Survey, as_json: bool) -> None:
    plan, repeats = goal.preview(look), Repeats(goal.as_task, look)
    risks = splitting.risks_of(plan, Scope.of(goal.as_task, look))
    titles = {part.key: part.title for part in plan.parts}
    tasks: list[dict[str, Any]] = [
        {
            **{name: getattr(part, name) for name in ("title", "kind", "brief", "done", "checks")},
            "deliverables": part.deliverables,
            "loop": trades()[part.kind].loop if part.kind in trades() else None,
            "depends_on": [titles[key] for key in part.needs],
            "on_the_board": earlier.path if (earlier := repeats.of_part(part)) else None,
        }
        for part in plan.in_order
    ]
    if as_json:
        print_json({"summary": plan.summary, "brief": plan.brief, "risks": risks, "tasks": tasks})
        return
    say(plan.summary)
    kinds = ("on the board already" if t["on_the_board"] else t["loop"] or "" for t in tasks)
    rows = zip(tasks, kinds, strict=True)
    print_table([(task["title"], kind, _after(task["depends_on"])) for task, kind in rows], "  ")
    say("".join(f"Risk: {risk}\n" for risk in risks) + "This is a preview. Nothing was made.")


def _how(part: Task, goal: Task) -> str:
    is_own = part.origin_id == goal.id
    return (part.loop or "")[2:-2] if is_own else f"on the board already ({part.status})"


def _after(titles: list[str]) -> str:
    return f"after {wording.listed(titles, most=3)}" if titles else ""
