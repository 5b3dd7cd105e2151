"""`hivevault automation`."""

import time
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import click

from hivevault.automations import arming, firing
from hivevault.automations.timing import local_zone
from hivevault.automations.troubles import failing
from hivevault.board import cards, survey
from hivevault.board.inspection import LINKED_KINDS, Inspector
from hivevault.cli.opening import say_if_nobody_watches, with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say, typed_text
from hivevault.errors import Refusal
from hivevault.records.automation import Automation
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault import reading
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id, safe_title

_name = click.argument("name", metavar="NOTE")


@click.group()
def automation() -> None:
    """Have tasks made on a schedule, or for each event."""


@automation.command()
@click.argument("title", callback=typed_text)
@click.option("--body", default="", callback=typed_text, help="The brief; - reads standard input.")
@click.option("--schedule", help='Cron, an interval or words, such as "weekdays 8am".')
@click.option("--timezone", help="An IANA zone. Otherwise this machine's.")
@click.option("--event", help="The name of the event that it fires on.")
@click.option("--assignee", help="The agent that must do its tasks.")
@json_option
@with_hive
def add(
    hive: Hive, title: str, body: str, assignee: str | None, as_json: bool, **typed: str | None
) -> None:
    """Write a new automation. It is off until you resume it."""
    if not (name := safe_title(title)):
        raise Refusal("The title has nothing that a file can be named by. Use some words.")
    own = {key: reading.cleaned(Kind.AUTOMATION, key, text) for key, text in typed.items() if text}
    own["assignee"] = assignee and cards.link_to(hive, Kind.AGENT, assignee)
    hive.vault.refresh(Kind.AUTOMATION)
    text = f"{body.rstrip()}\n".lstrip("\n")
    note = cards.create(hive, Kind.AUTOMATION, name, {"enabled": False, **own}, text)
    _print(arming.arm(hive, note), as_json)


@automation.command("list")
@json_option
@with_hive
def list_automations(hive: Hive, as_json: bool) -> None:
    """List the automations, with their next times."""
    hive.vault.refresh(Kind.AUTOMATION, *LINKED_KINDS)
    inspector, held = Inspector(hive), {note.path for note in failing(hive)}
    notes = sorted(hive.vault.index.of_kind(Kind.AUTOMATION))
    notes = [note._replace(problems=tuple(inspector.problems(note))) for note in notes]
    listed = [{**_as_json(Automation.of(n), 1), "held": n.path in held} for n in notes]
    if as_json:
        print_json(listed)
    elif listed:
        print_table(list(map(_row, listed)))
    else:
        say("No automations. Add one with `hivevault automation add`.", err=True)
    mention(problem for note in notes for problem in note.problems)


@automation.command("next")
@_name
@click.option("--from", "start", help="An ISO time, in its zone unless it has one. Otherwise now.")
@click.option("--count", default=5, type=click.IntRange(1, 100_000), help="How many.")
@json_option
@with_hive
def next_times(hive: Hive, name: str, start: str | None, count: int, as_json: bool) -> None:
    """Print the times of its schedule, whether it is on or off."""
    found = _found(hive, name)
    if not found.schedule:
        raise Refusal(f"{found.title} has no `schedule`.")
    after = _moment(start, found.timezone or local_zone()) if start else time.time()
    times = arming.upcoming(found, after, count)
    print_json(times) if as_json else say("\n".join(times))


@automation.command()
@_name
@json_option
@with_hive
def run(hive: Hive, name: str, as_json: bool) -> None:
    """Make its task now, even while it is off."""
    found = _found(hive, name, with_links=True)
    found = firing.with_own_id(hive, found.note)
    if busy := firing.under_way(hive, found):
        raise Refusal(f"{busy.title} has not ended, and an automation does not overlap itself.")
    task = firing.fire_now(hive, found, new_id("o"))
    print_json(task.as_json()) if as_json else say(task.path)
    say_if_nobody_watches(hive, found.status)


@automation.command()
@_name
@json_option
@with_hive
def pause(hive: Hive, name: str, as_json: bool) -> None:
    """Turn it off. Tasks that it has made go on."""
    _print(arming.arm(hive, hive.vault.edit(_found(hive, name).note, {"enabled": False})), as_json)


@automation.command()
@_name
@json_option
@with_hive
def resume(hive: Hive, name: str, as_json: bool) -> None:
    """Turn it on. What it missed while it was off is not made up for."""
    found = _found(hive, name, with_links=True)
    if not found.enabled:
        found = arming.arm(hive, hive.vault.edit(found.note, {"enabled": True}))
    _print(found, as_json)
    say_if_nobody_watches(hive, "ready")


@automation.command()
@_name
@click.option("--count", default=20, type=click.IntRange(1), help="How many.")
@json_option
@with_hive
def history(hive: Hive, name: str, count: int, as_json: bool) -> None:
    """List its tasks with their verdicts, the latest first."""
    hive.vault.refresh(*survey.FOLDERS)
    found, look = Automation.of(hive.vault.find(name, Kind.AUTOMATION)), survey.Survey(hive)
    listed = []
    for task in map(Task.of, firing.history(hive, found, count)):
        finding = look.finding(task)
        verdict = finding.signed("verdict") if finding and not finding.faults else None
        if task.is_only_its_parts:
            verdict = None if look.objection_to_done(task) else "accepted"
        listed.append({**task.note.as_json(), "status": task.status, "verdict": verdict})
    if as_json:
        print_json(listed)
    elif listed:
        print_table([(t["status"], t["verdict"] or "", t["title"]) for t in listed])
    else:
        say(f"{found.title} has made no task yet.", err=True)


def _found(hive: Hive, name: str, *, with_links: bool = False) -> Automation:
    hive.vault.refresh(Kind.AUTOMATION, *(LINKED_KINDS if with_links else ()))
    note = hive.vault.find(name, Kind.AUTOMATION)
    if problems := Inspector(hive).problems(note) if with_links else note.problems:
        raise Refusal(str(problems[0]))
    return Automation.of(note)


def _moment(typed: str, zone: str) -> float:
    try:
        moment = datetime.fromisoformat(typed.upper())
        if not 1971 <= moment.year <= 9000:
            raise ValueError
    except ValueError:
        raise click.BadParameter("Write it as 2027-01-15T09:30.", param_hint="--from") from None
    return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(zone)).timestamp()


def _as_json(found: Automation, count: int) -> dict[str, Any]:
    """With the times as of now, which the note of one that is off does not have."""
    times = [] if found.note.problems else arming.upcoming(found, time.time(), count)
    return {**found.note.as_json(), "enabled": found.enabled, "next_runs": times}


def _row(listed: dict[str, Any]) -> tuple[str, ...]:
    state = "held" if listed["held"] else "on" if listed["enabled"] else "off"
    state = "?" if listed["problems"] else state
    when = ", ".join(filter(None, [listed.get("schedule"), listed.get("event")]))
    return state, listed["title"], when, "".join(listed["next_runs"])


def _print(found: Automation, as_json: bool) -> None:
    if as_json:
        print_json(_as_json(found, 5))
        return
    state = found.understood_as or ("On" if found.enabled else "Off")
    say("\n".join([found.path, state, *(f"  {time}" for time in found.next_runs)]))
