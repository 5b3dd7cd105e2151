"""An agent outside any run holds a task for as long as it keeps saying so.

The lease is a file on this machine, so that a heartbeat writes nothing to the vault.
"""

import time
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path

from hivevault.board.news import News
from hivevault.board.steps import Rest, Write
from hivevault.host import clock
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs import run_note
from hivevault.runs.folders import RunFolder
from hivevault.vault import durations
from hivevault.vault.layout import Kind
from hivevault.vault.links import target_of
from hivevault.vault.markdown import added_lines
from hivevault.vault.names import title_of
from hivevault.vault.writing import one_at_a_time

LONGEST = 900.0
# Its run's note is written a moment before its task's.
_GRACE_SECONDS = 5


def alone(hive: Hive) -> AbstractContextManager[None]:
    return one_at_a_time(hive.local)


def on(hive: Hive, task: Task) -> Run | None:
    """The run of the task's holder on this machine, even if its time is up."""
    last = next(reversed(hive.runs_of(task.id)), None)
    is_held = last and last.outside and last.status == "running" and task.status == "working"
    is_held = is_held and task.verdict != "unobserved"
    return last if last and is_held and last.machine == hive.machine.name else None


def is_in_force(hive: Hive, run: Run) -> bool:
    """Whether the board still counts on it. A person may have moved its card."""
    if not run.outside:
        return False
    notes = hive.vault.index.with_id(Kind.TASK, run.task_id)
    held = (on(hive, Task.of(note)) for note in notes)
    is_new = time.time() < durations.moment(run.started) + _GRACE_SECONDS
    is_unknown = bool(hive.vault.index.with_problems(Kind.TASK)) and not notes
    is_young = time.time() < _renewed_at(hive, run) + LONGEST
    return is_new or (is_unknown and is_young) or any(h and h.id == run.id for h in held)


def holder_of(run: Run) -> str:
    return title_of(target_of(run.agent))


def seconds_for(task: Task) -> float:
    return min(LONGEST, durations.seconds(task.timeout))


def ends_at(hive: Hive, task: Task, run: Run) -> float:
    return _renewed_at(hive, run) + seconds_for(task)


def has_run_out(hive: Hive, task: Task, run: Run) -> bool:
    return ends_at(hive, task, run) <= time.time()


def news_for(hive: Hive, task: Task, run: Run) -> str:
    """What the person has written since its holder was last told."""
    told = _file(hive, run).read_text("utf-8") if _file(hive, run).exists() else ""
    return added_lines(told, hive.brief_of(task.note))


def renew(hive: Hive, run: Run, told: str) -> None:
    _file(hive, run).parent.mkdir(parents=True, exist_ok=True)
    _file(hive, run).write_text(told, "utf-8")


def decide(hive: Hive, task: Task, run: Run) -> Rest | Write:
    if (end := ends_at(hive, task, run)) > time.time():
        return Rest(f"{holder_of(run)} has claimed it, until {clock.spoken(end)}.", until=end)
    return Write(partial(_expire_alone, hive, task, run), f"{holder_of(run)}'s claim has run out.")


def expire(hive: Hive, task: Task, run: Run) -> Task:
    """The card moves first: a run that a crash leaves open is closed as any other."""
    moved = Task.of(hive.vault.edit(task.note, {"status": "ready"}))
    RunFolder(hive.local, run.id, run.task_id).close()
    properties, text = run_note.closing("interrupted", "Its claim ran out, with no heartbeat.")
    hive.vault.edit(run.note, properties, text)
    return moved


def _expire_alone(hive: Hive, task: Task, run: Run) -> News | None:
    with alone(hive):
        hive.vault.text(run.note)  # Raises Changed if its holder has just ended it.
        if not has_run_out(hive, task, run):
            return None
        expire(hive, task, run)
    return News("stopped", task.title, f"{holder_of(run)}'s claim ran out.")


def _renewed_at(hive: Hive, run: Run) -> float:
    with suppress(FileNotFoundError):
        return _file(hive, run).stat().st_mtime
    return durations.moment(run.started) + 1


def _file(hive: Hive, run: Run) -> Path:
    return RunFolder(hive.local, run.id, run.task_id).lease
