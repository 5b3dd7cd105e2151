"""`hivevault status` and `hivevault why`."""

import math
import time
from collections.abc import Iterator
from typing import Any

import click

from hivevault import wording
from hivevault.automations import troubles
from hivevault.board import cards, explaining, holds, inspection, landing, steps, survey
from hivevault.chat import deciding as chats
from hivevault.cli.opening import with_hive, works_while_away
from hivevault.cli.output import json_option, mention, print_json, print_table, say
from hivevault.companies import deciding as companies
from hivevault.daemon import deciders, lock
from hivevault.errors import Refusal
from hivevault.governance.amounts import CAPPED, Amounts, spoken
from hivevault.governance.entries import VAULT_SCOPE
from hivevault.host.sandbox.choosing import open_sandbox
from hivevault.records.hive import Hive
from hivevault.records.run import ROLES
from hivevault.records.task import STATUSES, Task
from hivevault.runs.folders import RunFolder
from hivevault.sync.claims import Claims
from hivevault.sync.link import Link
from hivevault.vault.layout import Kind

_MOST_LISTED = 10
_START_IT = "Nothing is watching this vault: start `hivevault watch` or `hivevault run`."


@click.command()
@json_option
@with_hive
@works_while_away
def status(hive: Hive, as_json: bool = False) -> None:
    """Say what needs you, what is running and what waits."""
    kinds = (
        Kind.SETTINGS,
        Kind.PROPOSAL,
        Kind.RECOVERED,
        Kind.LEDGER,
        Kind.CHAT,
        Kind.MACHINE,
        Kind.AUTOMATION,
        Kind.EVENT,
        Kind.SUBAGENT,
        *inspection.LINKED_KINDS,
    )
    problems, _ = inspection.all_problems(hive, kinds)
    counts = hive.vault.index.status_counts(Kind.TASK)
    look = survey.Survey(hive)
    if counts.get("ready") or counts.get("working") or hive.vault.index.status_counts(Kind.CHAT):
        hive.vault.refresh(Kind.RUN, Kind.RECEIPT, Kind.MACHINE)
    outlook = (
        explaining.as_last_seen(hive)
        if hive.vault.is_stale
        else explaining.outlook(look, deciders.of_task)
    )
    spent = look.ledger.total(VAULT_SCOPE, str(look.today)).spent
    paused = [holds.STOPPED.reason] if look.is_stopped else []
    syncing = Claims.kept_in(hive.local).trouble if Link.kept_in(hive.local) else ""
    syncing = look.fleet.cut_off or syncing
    paused += [holds.of_pause(pause).reason for pause in look.pauses.values()]
    paused += [f"{note.title}: {text}" for note, text in troubles.all_of(hive)]
    asking = sorted(hive.vault.index.with_status(Kind.TASK, "needs-you"))
    groups = {
        "needs_you": [_entry(task, task.waiting_on or "") for task in map(Task.of, asking)],
        "to_decide": [
            {"title": note.title, "path": note.path, "reason": note.properties.get("kind", "")}
            for note in sorted(hive.vault.index.with_status(Kind.PROPOSAL, "pending"))
        ],
        "working": [
            _entry(o.task, explaining.reason(o.task, o.step, look))
            for o in outlook
            if o.task.status == "working"
        ],
        "ready": [
            _entry(o.task, explaining.reason(o.task, o.step, look))
            for o in outlook
            if o.task.status == "ready"
        ],
        "subagents": [_entry(Task.of(job.note), f"for {job.started_by}") for job in look.subagents],
        "chats": [_entry(Task.of(note), step.reason) for note, step in chats.waiting(look)],
        "companies": list(_companies_held_up(look)),
    }
    is_watched = lock.is_held(hive.root)
    if as_json:
        tasks = {name: counts.get(name, 0) for name in STATUSES}
        heading = {"vault": str(hive.root), "watching": is_watched, "tasks": tasks}
        heading |= {"stopped": look.is_stopped, "paused": paused, "spent_today": spent.as_json()}
        heading |= {"sync_trouble": syncing or None}
        print_json({**heading, **groups, "problems": list(map(str, problems))})
    else:
        state = "away" if hive.vault.is_stale else "watched" if is_watched else "not watched"
        say(f"{hive.root} ({state})")
        totals = [f"{counts[name]:,} {name}" for name in STATUSES if name in counts]
        totals += [f"{counts[None]:,} unreadable"] if None in counts else []
        say(", ".join(totals) or "No tasks yet. Write one in Hive/Tasks/, or `hivevault task add`.")
        for line in filter(None, [*paused, syncing, _spending(spent) if spent.runs else ""]):
            say(line)
        for name, entries in groups.items():
            _print_group(name, entries)
        if outlook and state == "not watched":
            say(f"\n{_START_IT}")
    mention(problems)


@click.command()
@click.argument("note")
@json_option
@with_hive
def why(hive: Hive, note: str, as_json: bool) -> None:
    """Say why a task, chat, automation or company is not running, and what would start it."""
    hive.vault.refresh(*survey.FOLDERS)
    look = survey.Survey(hive)
    found = look.inspector.owner_of(note) if note.isascii() else None
    task = Task.of(
        found
        or hive.vault.find(
            note, Kind.TASK, Kind.CHAT, Kind.AUTOMATION, Kind.COMPANY, Kind.BLUEPRINT
        )
    )
    kind = task.note.kind
    step = deciders.by_kind()[kind](task.note, look)
    reasons = [
        explaining.reason(task, step, look),
        *getattr(step, "reasons", ()),
        *_circumstances(look, task, step),
    ]
    runs = hive.runs_of(task.id, ROLES)
    folder = RunFolder(hive.local, runs[-1].id, runs[-1].task_id).path if runs else None
    kept = str(folder) if folder and folder.exists() else None
    mention(cards.unreadable(hive))
    if as_json:
        print_json({**_entry(task, " ".join(reasons)), "status": task.status, "run_folder": kept})
        return
    say("\n".join([f"{task.title} ({task.status if kind is Kind.TASK else kind.noun})", *reasons]))
    if kept:
        say(f"The last run's full log and files are in {kept}")


def _circumstances(look: survey.Survey, task: Task, step: steps.Step) -> list[str]:
    """What stands between a decision and its being carried out."""
    hive = look.hive
    is_watched = lock.is_held(hive.root)
    if isinstance(step, steps.Rest) and task.status == "working" and not is_watched:
        runs = hive.runs_of(task.id, ROLES)[-1:]
        if not any(run.status == "running" for run in runs):
            return [_START_IT]
        if any(RunFolder(hive.local, run.id, run.task_id).result.exists() for run in runs):
            return ["Its result is kept on this machine, and is yet to be written.", _START_IT]
        return [
            "If that is this machine, the run was cut off and will be taken up again.",
            _START_IT,
        ]
    if isinstance(step, steps.Broken | steps.Rest | steps.Wait):
        return []
    found = []
    if isinstance(step, steps.Start):
        try:
            open_sandbox(hive.machine, [hive.root])
        except Refusal as refusal:
            found.append(str(refusal))
    if not is_watched:
        return [*found, _START_IT]
    settings = hive.settings()
    if (left := task.note.typed_at + settings.settle_seconds - time.time()) > 0:
        found.append(
            f"It was just edited, and is left to settle for {wording.duration(left)} more."
        )
    running = landing.runs_under_way(hive)
    if isinstance(step, steps.Start) and len(running) >= settings.max_runs:
        found.append(f"It waits its turn: `max_runs` is {settings.max_runs}, and all are in use.")
    return found


def _spending(spent: Amounts) -> str:
    figures = [spoken(name, value) for name in CAPPED if (value := getattr(spent, name))]
    shown = f" Subscriptions covered {spoken('cost', spent.notional)}." if spent.notional else ""
    return f"Spent today: {wording.listed(figures)}.{shown}"


def _companies_held_up(look: survey.Survey) -> Iterator[dict[str, Any]]:
    for company in (each for each in look.companies.all if each.launched):
        if isinstance(step := companies.decide(company.note, look, math.inf), steps.Wait):
            yield _entry(Task.of(company.note), step.reason)


def _entry(task: Task, reason: str) -> dict[str, Any]:
    return {"title": task.title, "path": task.path, "reason": reason}


def _print_group(name: str, entries: list[dict[str, Any]]) -> None:
    if not entries:
        return
    say(f"\n{name.replace('_', ' ').capitalize()}")
    print_table([(entry["title"], entry["reason"]) for entry in entries[:_MOST_LISTED]], "  ")
    if more := entries[_MOST_LISTED:]:
        listing = (
            "proposal list"
            if name == "to_decide"
            else f"task list --status {name.replace('_', '-')}"
        )
        say(
            f"  and {len(more):,} more"
            + ("" if name in ("chats", "subagents", "companies") else f": `hivevault {listing}`")
        )
