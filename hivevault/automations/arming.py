"""Writes down an automation's next times. `next_runs` is all the state that a schedule has."""

import time
from itertools import islice
from typing import Any

from hivevault.automations import firing
from hivevault.automations.timing import Timing, local_zone
from hivevault.records.automation import Automation
from hivevault.records.hive import Hive
from hivevault.vault import durations
from hivevault.vault.inert import inert_line
from hivevault.vault.note import Note

_SHOWN = 5
_ON, _OFF = "On", "Off until you tick enabled"
# More than any two machines' clocks differ by.
_CLOCK_SLACK = 3600


def timing_of(automation: Automation) -> Timing:
    return Timing(automation.schedule or "manual", automation.timezone or local_zone())


def upcoming(automation: Automation, after: float, count: int = _SHOWN) -> list[str]:
    return [slot.isoformat() for slot in islice(timing_of(automation).after(after), count)]


def _armed(automation: Automation, since: float) -> dict[str, Any]:
    """The changes by which it counts from `since`, and shows how it was understood."""
    if not automation.schedule:
        return {"understood_as": None, "next_runs": None}
    zone = automation.timezone or local_zone()
    opening, closing = _marks(automation, zone)
    return {
        "timezone": zone,
        "understood_as": opening + timing_of(automation).meaning + closing,
        "next_runs": upcoming(automation, since) or None,
    }


def _marks(automation: Automation, zone: str | None) -> tuple[str, str]:
    """What `next_runs` was worked out from. The words between may differ between versions."""
    typed = inert_line(automation.schedule or "")
    return f"{_ON if automation.enabled else _OFF}: ", f" ({typed}, {zone})"


def is_armed(automation: Automation, now: float) -> bool:
    if not automation.schedule:
        return not (automation.understood_as or automation.next_runs)
    opening, closing = _marks(automation, automation.timezone)
    said = automation.understood_as
    if not (said.startswith(opening) and said.endswith(closing)):
        return False
    due = next(map(durations.moment, automation.next_runs), None)
    if due is not None and due <= now + _CLOCK_SLACK:
        return True
    # A clock that was once far ahead must not silence it until then.
    first = next(timing_of(automation).after(now + _CLOCK_SLACK), None)
    return first is None or (due is not None and due <= first.timestamp())


def arm(hive: Hive, note: Note) -> Automation:
    """From when it was saved: a time that came before any daemon looked is caught up on."""
    now = time.time()
    automation = Automation.of(note)
    since = min(note.saved_at, now) if automation.enabled else now
    changes = {"id": firing.own_id(hive, note), **_armed(automation, since)}
    return Automation.of(hive.vault.edit(note, changes))
