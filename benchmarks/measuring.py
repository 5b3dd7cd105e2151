"""Timing, and the rows of the report."""

import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

HIVEVAULT = str(Path(sys.executable).with_name("hivevault"))


@dataclass(frozen=True)
class Row:
    work: str
    ours: float
    beside: str
    theirs: float
    faster_by: float | None = None
    within: float | None = None

    @property
    def is_met(self) -> bool:
        if self.faster_by:
            return self.theirs / self.ours >= self.faster_by
        return self.within is None or self.ours / self.theirs <= self.within

    def __str__(self) -> str:
        if self.faster_by:
            ratio, target = f"{self.theirs / self.ours:.1f}× faster", f"{self.faster_by:g}×"
        else:
            ratio = f"{self.ours / self.theirs:.1f}× the time"
            target = f"within {self.within:g}×" if self.within else "none"
        target += "" if self.is_met else " **missed**"
        times = f"{self.ours * 1000:,.0f} ms | {self.beside}, {self.theirs * 1000:,.0f} ms"
        return f"| {self.work} | {times} | {ratio} | {target} |"


def environment(folder: Path, **more: str) -> dict[str, str]:
    """Nothing of the person's: a fresh home and no keys."""
    (folder / "home").mkdir(exist_ok=True)
    homes = {"HOME": str(folder / "home"), "HIVEVAULT_HOME": str(folder / "machine")}
    return {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **homes, **more}


def run(command: Sequence[str], folder: Path, env: dict[str, str]) -> str:
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command[:4]} failed: {done.stdout[-500:]}{done.stderr[-500:]}")
    return done.stdout


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def medians(actions: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Each action returns its own time. They take turns, in changing order."""
    times: list[list[float]] = [[] for _ in actions]
    dice = random.Random(0)
    for _ in range(rounds):
        for place in dice.sample(range(len(actions)), len(actions)):
            times[place].append(actions[place]())
    return list(map(statistics.median, times))


@dataclass(frozen=True)
class Tally:
    """A count of wrong verdicts, which should be none."""

    work: str
    ours: int
    theirs: int
    of: int

    @property
    def is_met(self) -> bool:
        return not self.ours

    def __str__(self) -> str:
        counts = f"{self.ours} of {self.of} | exit code 0, {self.theirs} of {self.of}"
        return f"| {self.work} | {counts} | | none{'' if self.is_met else ' **missed**'} |"
