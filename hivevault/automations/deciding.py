"""The next step for an automation. Its `next_runs` is all the state that a schedule has."""

import time
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any

from hivevault.automations import firing
from hivevault.automations.timing import Timing, local_zone
from hivevault.board import holds
from hivevault.board.news import News
from hivevault.board.steps import Broken, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.records.automation import Automation
from hivevault.records.hive import Hive
from hivevault.vault import durations
from hivevault.vault.inert import inert_line
from hivevault.vault.links import link_to
from hivevault.vault.note import Note

_SHOWN = 5
_ON, _OFF = "On", "Off until you tick enabled"
# More than any two machines' clocks differ by.
_CLOCK_SLACK = 3600


def decide(note: Note, survey: Survey, horizon: float) -> Step:
    """Times after `horizon` are not yet due, so that a single pass comes to an end."""
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    hive, automation, now = survey.hive, Automation.of(note), time.time()
    if claim := survey.fleet.claim_elsewhere(automation.id):
        return Wait(f"It is with {claim.machine} now.", False)
    if automation.is_blank:
        return Rest("It is untitled and empty. Give it a title or a body.")
    if not automation.id or hive.is_a_copy(note) or not _is_armed(automation, now):
        return Write(partial(_arm_quietly, hive, note), "Its next times are to be written down.")
    due = next(map(durations.moment, automation.next_runs), None) if automation.enabled else None
    if not automation.run_now and (due is None or due > min(now, horizon)):
        return Rest(_at_rest(automation), until=due)
    if survey.is_stopped:
        return holds.STOPPED
    if task := firing.under_way(hive, automation):
        return Rest(f"It is due, and fires once {task.title} has ended.")
    if automation.run_now or due is None:
        return Write(partial(_fire_now, hive, automation), "It is to fire, as you asked.")
    if firing.keeps_failing(hive, automation):
        return Wait(f"Its last {firing.MOST_FAILURES} tasks all need you. Deal with one of them.")
    return Write(partial(_fire, hive, automation, due, now), "It is due.")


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


def _is_armed(automation: Automation, now: float) -> bool:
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


def _arm_quietly(hive: Hive, note: Note) -> None:
    arm(hive, note)


def _fire(hive: Hive, automation: Automation, due: float, now: float) -> News:
    """Once for all the times that were missed, and named by the last of them."""
    slot = timing_of(automation).latest(due, now) or datetime.fromtimestamp(due).astimezone()
    label = firing.label_of(slot)
    # A machine that takes over later gives another title, which must not have the same id.
    occasion = f"from {due:.0f} to {slot.timestamp():.0f}"
    task = firing.fire(hive, automation, occasion, label, fired_at=slot.isoformat())
    changes = {"next_runs": upcoming(automation, now) or None, "last_task": link_to(task.path)}
    hive.vault.edit(automation.note, changes)
    return News("queued", task.title, f"{automation.title} was due.")


def _fire_now(hive: Hive, automation: Automation) -> News:
    return News("queued", firing.fire_now(hive, automation).title, "You ticked `run_now`.")


def _at_rest(automation: Automation) -> str:
    if not automation.enabled:
        return "It is off. Tick `enabled`, or `run_now` to try it once."
    times = [f"at {time}" for time in automation.next_runs[:1]]
    times += [f"on the event {automation.event}"] if automation.event else []
    return f"It fires {', and '.join(times) or 'only when you tick `run_now`'}."
