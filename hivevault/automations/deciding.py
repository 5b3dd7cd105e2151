"""The next step for an automation."""

import time
from datetime import datetime
from functools import partial

from hivevault.automations import arming, firing, troubles
from hivevault.board import holds
from hivevault.board.news import News
from hivevault.board.steps import Broken, Rest, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.records.automation import Automation
from hivevault.records.hive import Hive
from hivevault.vault import durations
from hivevault.vault.links import link_to
from hivevault.vault.note import Note


def decide(note: Note, survey: Survey, horizon: float) -> Step:
    """Times after `horizon` are not yet due, so that a single pass comes to an end."""
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    hive, automation, now = survey.hive, Automation.of(note), time.time()
    if claim := survey.fleet.claim_elsewhere(automation.id):
        return Wait(f"It is with {claim.machine} now.", False)
    if automation.is_blank:
        return Rest("It is untitled and empty. Give it a title or a body.")
    if not automation.id or hive.is_a_copy(note) or not arming.is_armed(automation, now):
        return Write.of(partial(arming.arm, hive, note), "Its next times are to be written down.")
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
        return Wait(troubles.FAILING)
    return Write(partial(_fire, hive, automation, due, now), "It is due.")


def _fire(hive: Hive, automation: Automation, due: float, now: float) -> News:
    """Once for all the times that were missed, and named by the last of them."""
    slot = arming.timing_of(automation).latest(due, now) or datetime.fromtimestamp(due).astimezone()
    label = firing.label_of(slot)
    # A machine that takes over later gives another title, which must not have the same id.
    occasion = f"from {due:.0f} to {slot.timestamp():.0f}"
    task = firing.fire(hive, automation, occasion, label, fired_at=slot.isoformat())
    changes = {
        "next_runs": arming.upcoming(automation, now) or None,
        "last_task": link_to(task.path),
    }
    hive.vault.edit(automation.note, changes)
    return News("queued", task.title, f"{automation.title} was due.")


def _fire_now(hive: Hive, automation: Automation) -> News:
    """The save names the occasion, so a crash before the box is cleared fires no second."""
    occasion = f"{automation.note.digest} {automation.note.saved_at}"
    return News(
        "queued", firing.fire_now(hive, automation, occasion).title, "You ticked `run_now`."
    )


def _at_rest(automation: Automation) -> str:
    if not automation.enabled:
        return "It is off. Tick `enabled`, or `run_now` to try it once."
    times = [f"at {time}" for time in automation.next_runs[:1]]
    times += [f"on the event {automation.event}"] if automation.event else []
    return f"It fires {', and '.join(times) or 'only when you tick `run_now`'}."
