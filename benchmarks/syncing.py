"""Syncing one change beside bare git, and four daemons beside one."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import corpus
from benchmarks.measuring import HIVEVAULT, Row, environment, medians, run, seconds

_GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost"]
_TASKS, _WAIT_SECONDS = 200, 1


@dataclass(frozen=True)
class Clone:
    root: Path
    env: dict[str, str]

    def hivevault(self, *arguments: str) -> str:
        return run([HIVEVAULT, *arguments], self.root, self.env)

    def git(self, *arguments: str) -> str:
        return run([*_GIT, *arguments], self.root, self.env)

    def sync_with_git(self) -> None:
        self.git("add", "-A", "Hive")
        self.git("commit", "-qm", "Edit")
        self.git("pull", "-q", "--no-rebase", "--no-edit")
        self.git("push", "-q")

    def edit(self, number: int) -> None:
        (note,) = self.root.glob(f"Hive/Tasks/Task {number} *.md")
        note.write_text(note.read_text() + "One more line.\n")


def _fleet(folder: Path, size: int, tasks: int = 0, command: str = "echo Done") -> list[Clone]:
    clones = []
    for number in range(size):
        (place := folder / str(number)).mkdir(parents=True)
        clones.append(Clone(place / "vault", environment(place, HIVEVAULT_MACHINE=f"m{number}")))
    first, remote = clones[0], str(folder / "remote.git")
    corpus.fill_vault(corpus.new_vault(first.root, first.env, command), tasks)
    first.git("init", "-q", "--bare", remote)
    first.git("-c", "gc.auto=0", "add", "Hive")
    first.git("-c", "gc.auto=0", "commit", "-qm", "Tasks", "--allow-empty")
    first.git("gc", "-q")
    first.hivevault("sync", remote)
    for clone in clones[1:]:
        run([HIVEVAULT, "join", remote, str(clone.root)], folder, clone.env)
    for clone in clones:
        clone.hivevault("sync")
        for number in range(size):
            clone.hivevault("machine", "trust", f"m{number}")
    return clones


def _time(here: Clone, there: Clone | None, numbers: Iterator[int], with_git: bool) -> float:
    if there:
        there.edit(next(numbers))
        there.sync_with_git()
    here.edit(next(numbers))
    return seconds(here.sync_with_git if with_git else lambda: here.hivevault("sync"))


def measure(folder: Path) -> Iterator[Row]:
    for size, target in ((100, None), (10_000, 2)):
        here, there = _fleet(folder / str(size), 2, size)
        numbers = count(1)
        for is_behind, work in ((False, "one change"), (True, "a change on each side")):
            timers = [
                partial(_time, here, there if is_behind else None, numbers, git)
                for git in (False, True)
            ]
            mine, bare = medians(timers, rounds=9)
            yield Row(f"sync {work}, {size:,} tasks", mine, "bare git", bare, within=target)


def _race(folder: Path, size: int) -> float:
    """Raises unless each task was accepted exactly once."""
    clones = _fleet(folder, size, command=f"sleep {_WAIT_SECONDS}; echo Done > out.md; echo Done")
    first, logs = clones[0], [folder / f"{number}.log" for number in range(size)]
    notes = [first.root / f"Hive/Tasks/Task {number}.md" for number in range(_TASKS)]
    for note in notes:
        note.write_text("---\nstatus: ready\ndeliverables: out.md\n---\nWait.\n")
    for clone in clones:
        clone.hivevault("sync")
    time.sleep(10)  # The default `settle`.
    with ExitStack() as daemons:
        began = time.perf_counter()
        for clone, log in zip(clones, logs, strict=True):
            command = [HIVEVAULT, "watch", "--log", str(log)]
            daemon = subprocess.Popen(command, cwd=clone.root, env=clone.env)
            daemons.callback(daemons.enter_context(daemon).terminate)
        while not all("status: done" in note.read_text() for note in notes):
            if time.perf_counter() - began > 2 * _TASKS * _WAIT_SECONDS:
                raise RuntimeError(f"The tasks were not done. See {logs[0]}.")
            time.sleep(0.1)
        taken = time.perf_counter() - began
    first.hivevault("sync")
    receipts = "".join(file.read_text() for file in first.root.glob("Hive/Receipts/*/*.md"))
    accepted = re.findall(r"(?ms)^verdict: accepted$.*?^task_id: (\S+)", receipts)
    if not len(accepted) == len(set(accepted)) == _TASKS:
        raise RuntimeError(f"{len(accepted)} results were accepted for {len(set(accepted))} tasks.")
    return taken


def measure_fleet(folder: Path) -> Iterator[Row]:
    four, one = (_race(folder / str(size), size) for size in (4, 1))
    work = f"{_TASKS} tasks that wait {_WAIT_SECONDS} s, four daemons"
    yield Row(work, four, "one daemon", one, faster_by=3)
