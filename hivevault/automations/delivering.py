"""Turns an event's note into one task for each automation that listens."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from hivevault import wording
from hivevault.automations import firing
from hivevault.board import grants
from hivevault.board.news import News
from hivevault.board.steps import Broken, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.host.clock import timestamp
from hivevault.records.automation import Automation
from hivevault.records.event import Event
from hivevault.records.hive import Hive
from hivevault.vault import durations
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, name_of
from hivevault.vault.note import Note
from hivevault.vault.writing import one_at_a_time


def decide(note: Note, survey: Survey) -> Step:
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    event = Event.of(note)
    if event.status != "pending":
        return Rest(f"It was {event.status}.")
    if not event.event:
        return Rest("It has no `event`.")
    if claim := survey.fleet.claim_elsewhere(event.id):
        return Wait(f"It is with {claim.machine} now.", False)
    if not (event.key or listeners(survey.hive, event.event, event.note.properties)):
        return Wait(f"No enabled automation has `event: {event.event}`.")
    owed = _owed(survey.hive, event)
    if owed and all(automation.note.problems for automation in owed):
        return Rest(f"It waits for {owed[0].title} to be mended.")
    notes = [automation.note for automation in owed]
    return Write(partial(_announce, survey.hive, note), "It is to be delivered.", notes)


@contextmanager
def alone(hive: Hive) -> Iterator[None]:
    """Among the processes of this machine. Among machines, a claim does the same."""
    (folder := hive.root / Kind.EVENT).mkdir(exist_ok=True)
    with one_at_a_time(folder):
        yield


def listeners(hive: Hive, name: str, sender: Mapping[str, Any]) -> list[Automation]:
    """An agent, or a company's task, is not heard by another company."""
    notes = hive.vault.index.of_kind(Kind.AUTOMATION)
    automations = map(Automation.of, sorted(n for n in notes if n.properties.get("event") == name))
    companies = ("", name_of(sender.get("company")))
    is_for_all = not ("started_by" in sender or "company" in sender)
    return [
        a
        for a in automations
        if a.enabled and not a.is_blank
        if is_for_all or name_of(a.note.properties.get("company")) in companies
    ]


def is_stale(happened_at: float, automation: Automation) -> bool:
    return happened_at + durations.seconds(automation.stale_after) < time.time()


def deliver(hive: Hive, event: Event) -> list[Note]:
    """It stays pending for an automation that cannot be read, until it is stale."""
    if not event.id:
        happened = timestamp(event.happened_at)
        event = Event.of(hive.vault.edit(hive.with_own_id(event.note), {"happened": happened}))
    owed, reached, tasks = _owed(hive, event), list(event.reached), []
    for automation in (firing.with_own_id(hive, a.note) for a in owed if not a.note.problems):
        stale_at = event.happened_at + durations.seconds(automation.stale_after)
        own = {"fired_on": link_to(event.path), "fired_at": timestamp(event.happened_at)}
        own["stale_at"] = timestamp(stale_at + 1) if automation.status == "ready" else None
        own |= grants.marks_in(event.note)
        tasks.append(firing.fire(hive, automation, event.id, event.id, **own))
        reached.append(automation.id)
    status = "pending" if len(tasks) < len(owed) else "delivered" if reached else "dropped"
    hive.vault.edit(event.note, {"status": status, "reached": reached or None})
    return tasks


def _owed(hive: Hive, event: Event) -> list[Automation]:
    return [
        automation
        for automation in listeners(hive, event.event, event.note.properties)
        if automation.id not in event.reached and not is_stale(event.happened_at, automation)
    ]


def _announce(hive: Hive, note: Note) -> News | None:
    with alone(hive):
        hive.vault.text(note)  # Raises Changed if its publisher has delivered it meanwhile.
        tasks = deliver(hive, Event.of(note))
    titles = wording.listed([task.title for task in tasks], most=3)
    return News("queued", titles, f"For the event {note.properties['event']}.") if tasks else None
