"""Takes an event in, once for each name and key, and has it delivered."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from hivevault.automations import delivering, payloads
from hivevault.board.fleet import Fleet
from hivevault.errors import Refusal
from hivevault.host.clock import timestamp
from hivevault.records.automation import Automation
from hivevault.records.event import Event
from hivevault.records.hive import Hive
from hivevault.sync.terms import Terms
from hivevault.vault import durations
from hivevault.vault.inert import inert_line
from hivevault.vault.layout import Kind
from hivevault.vault.names import id_from, safe_title
from hivevault.vault.reading import cleaned
from hivevault.vault.writing import Changed

DEEPEST_CHAIN, LONGEST_CHAIN = 8, 50
MOST_WAITING = 1000
_LONGEST_KEY = 200


class Flooded(Refusal):
    """The sender may try again later."""


class Cause(NamedTuple):
    """The chain that an event is a part of."""

    first_id: str
    depth: int

    @classmethod
    def of(cls, event: Event) -> "Cause":
        return cls(event.origin_id or event.id, event.depth + 1)


@dataclass(frozen=True)
class Outcome:
    status: Literal["delivered", "pending", "duplicate", "stale", "unheard", "cut"]
    reason: str
    tasks: list[str] = field(default_factory=list)


def moment_of(typed: str | None) -> float | None:
    """Seconds since 1970, or an ISO time."""
    if typed and re.fullmatch(r"\d{1,11}(\.\d+)?", typed):
        return float(typed)
    clean = cleaned(Kind.EVENT, "happened", typed or "")
    return durations.moment(clean) if clean else None


def publish(
    hive: Hive,
    name: str,
    key: str,
    payload: Any,
    happened_at: float | None = None,
    cause: Cause | None = None,
    marks: Mapping[str, Any] | None = None,
) -> Outcome:
    """`marks` are those of its agent or company. Raises Changed; then publish it again."""
    name, key = cleaned(Kind.EVENT, "event", name.strip() or "?"), key.strip()
    if not 0 < len(key) <= _LONGEST_KEY:
        raise Refusal(f"An event's id must have 1 to {_LONGEST_KEY} characters.")
    event_id = id_from("e", f"{name} {key}")
    at = time.time() if happened_at is None else min(happened_at, time.time())
    with delivering.alone(hive):
        hive.vault.refresh(Kind.EVENT, Kind.AUTOMATION, Kind.AGENT, Kind.MACHINE)
        if known := hive.vault.index.with_id(Kind.EVENT, event_id):
            return Outcome("duplicate", f"It was published before, as {known[0].path}.")
        listeners = delivering.listeners(hive, name, marks or {})
        if not listeners:
            return Outcome("unheard", f"No enabled automation has `event: {name}`.")
        if all(delivering.is_stale(at, automation) for automation in listeners):
            return Outcome("stale", "It is older than `stale_after`, and is dropped.")
        hive.vault.refresh(Kind.TASK)
        _refuse_flood(hive, listeners)
        is_cut = cause is not None and _is_at_its_end(hive, cause)
        properties = {
            "event": name,
            "status": "cut" if is_cut else "pending",
            "key": inert_line(Terms.of(hive).scanner().redacted(key)),
            "happened": timestamp(at),
            "depth": cause and cause.depth,
            "id": event_id,
            "origin_id": cause and cause.first_id,
            **(marks or {}),
        }
        # Two machines that are sent the same event must not write the same file.
        path = f"{Kind.EVENT}/{name} {safe_title(hive.machine.name, 60)} {event_id}.md"
        event = Event.of(hive.vault.create(path, properties, payloads.as_body(hive, payload)))
        if is_cut:
            bounds = f"{DEEPEST_CHAIN} events deep, or {LONGEST_CHAIN} in all"
            return Outcome("cut", f"The event {name} fires nothing: its chain is {bounds}.")
        if Fleet(hive).others:
            return Outcome("pending", "The machine that claims it will make its tasks.")
        try:
            tasks = [task.path for task in delivering.deliver(hive, event)]
        except Changed:
            return Outcome("pending", "A note was being edited, so the daemon will deliver it.")
    if broken := [p for automation in listeners for p in automation.note.problems]:
        return Outcome("pending", f"It waits for an automation to be mended. {broken[0]}", tasks)
    return Outcome("delivered", "", tasks)


def _refuse_flood(hive: Hive, listeners: list[Automation]) -> None:
    index = hive.vault.index
    pending = index.status_counts(Kind.EVENT).get("pending", 0)
    for automation in listeners:
        if pending + index.count_made_by(automation.id, automation.status) >= MOST_WAITING:
            raise Flooded(
                f"{automation.title} has {MOST_WAITING:,} tasks or events waiting. "
                "Publish it again when some are done."
            )


def _is_at_its_end(hive: Hive, cause: Cause) -> bool:
    chain = hive.vault.index.owned_by(Kind.EVENT, cause.first_id)
    return cause.depth >= DEEPEST_CHAIN or len(chain) + 1 >= LONGEST_CHAIN
