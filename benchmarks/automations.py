"""What automations cost while they wait, how promptly they fire, and how fast events come in."""

import http.client
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from zoneinfo import ZoneInfo

import psutil

from benchmarks import corpus
from benchmarks.measuring import HIVEVAULT, Row, environment, medians, run, seconds
from hivevault.vault.scanning import RACY_SECONDS

MANY = 1000
# Long enough for two rescans.
_IDLE_SECONDS = 65
_ROUNDS = 15
_SECRET = "only-for-the-benchmark"


@dataclass(frozen=True)
class Share:
    """Of one core."""

    work: str
    ours: float
    beside: str
    theirs: float
    under: float

    @property
    def is_met(self) -> bool:
        return self.ours < self.under

    def __str__(self) -> str:
        shares = f"{self.ours:.2%} of a core | {self.beside}, {self.theirs:.2%}"
        target = f"under {self.under:.0%}{'' if self.is_met else ' **missed**'}"
        return f"| {self.work} | {shares} | | {target} |"


class _Vault:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self.env = environment(folder, HIVEVAULT_WEBHOOK_SECRET=_SECRET)
        self.root = corpus.new_vault(folder / "vault", self.env)

    def time(self, *arguments: str) -> float:
        return seconds(lambda: run([HIVEVAULT, *arguments], self.root, self.env))

    def automate(self, title: str, trigger: str) -> None:
        """Its tasks are only ideas, so that no agent's time is measured."""
        text = f"---\nenabled: true\nstatus: ideas\n{trigger}\n---\nWrite the brief.\n"
        (self.root / f"Hive/Automations/{title}.md").write_text(text)

    @contextmanager
    def running(self, *arguments: str) -> Iterator[tuple[psutil.Process, str]]:
        """Gives the process and its first line. A file takes the rest, as a pipe would fill."""
        log, command = self.root.with_name("log"), [HIVEVAULT, *arguments]
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=self.root, env=self.env, stdout=output)
        try:
            _wait_until(lambda: "\n" in log.read_text())
            yield psutil.Process(process.pid), log.read_text().splitlines()[0]
        finally:
            process.terminate()
            process.wait()

    def await_tasks(self, number: int) -> list[Path]:
        _wait_until(lambda: len(list(self.root.glob("Hive/Tasks/*.md"))) >= number)
        return list(self.root.glob("Hive/Tasks/*.md"))


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 300
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError("The daemon did not get there in five minutes")
        time.sleep(0.5)


def _schedule_many(vault: _Vault) -> None:
    """None is due within the hour."""
    for number in range(MANY):
        zone = ("UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata")[number % 4]
        hour, minute = (datetime.now(ZoneInfo(zone)).hour + 2 + number % 21) % 24, number % 60
        forms = (
            f"daily {hour:02}:{minute:02}",
            f"weekdays {hour:02}:{minute:02}",
            f"{minute} {hour} {number % 28 + 1} * *",
            f"every 3 days at {hour:02}:{minute:02}",
            f"mondays {hour:02}:{minute:02}",
        )
        vault.automate(f"Brief {number}", f"schedule: {forms[number % 5]}\ntimezone: {zone}")


def _cpu_seconds(process: psutil.Process) -> float:
    family = (process, *process.children(recursive=True))
    return sum(sum(member.cpu_times()[:4]) for member in family)


def _writing(folder: Path, files: int) -> float:
    """Each is on the disk before the next is begun."""
    began = time.perf_counter()
    for number in range(files):
        with (folder / f"{files} {number}").open("xb", buffering=0) as file:
            file.write(b"x" * 300)
            os.fsync(file.fileno())
    return time.perf_counter() - began


def _waiting(folder: Path) -> Iterator[Row | Share]:
    full, empty = vaults = _Vault(folder / "full"), _Vault(folder / "empty")
    _schedule_many(full)
    time.sleep(RACY_SECONDS)
    yield Row(f"arm {MANY:,} automations", full.time("run"), "bare writes", _writing(folder, MANY))
    with ExitStack() as cleanup:
        daemons = [cleanup.enter_context(vault.running("watch"))[0] for vault in vaults]
        time.sleep(10)
        before = list(map(_cpu_seconds, daemons))
        time.sleep(_IDLE_SECONDS)
        used = [_cpu_seconds(d) - earlier for d, earlier in zip(daemons, before, strict=True)]
    if full.await_tasks(0):
        raise RuntimeError("An automation fired in the idle time")
    ours, theirs = (each / _IDLE_SECONDS for each in used)
    yield Share(f"idle `watch`, {MANY:,} automations", ours, "empty vault", theirs, under=0.01)

    def work(vault: _Vault) -> float:
        for _ in range(20):
            (vault.root / f"Hive/Tasks/{time.time_ns()}.md").write_text(
                "---\nstatus: ready\n---\nDo it.\n"
            )
        return vault.time("run")

    beside, alone = medians([lambda: work(full), lambda: work(empty)], rounds=3)
    yield Row(f"`run` of 20 tasks, {MANY:,} automations", beside, "none", alone)


def _lateness(folder: Path, automations: int, schedule: str, firings: int) -> list[float]:
    """From each slot, as the task's title gives it, to the writing of that task."""
    vault = _Vault(folder)
    for number in range(automations):
        vault.automate(f"B{number}", f"schedule: {schedule}\ntimezone: UTC")
    with vault.running("watch"):
        files = vault.await_tasks(firings)
    slots = (file.stem.partition(" ")[2].replace(".", ":") + "Z" for file in files)
    return [
        file.stat().st_mtime - datetime.fromisoformat(slot).timestamp()
        for file, slot in zip(files, slots, strict=True)
    ]


def _firing(folder: Path) -> Iterator[Row]:
    one = statistics.median(_lateness(folder / "one", 1, "every 2s", 9))
    yield Row("slot to task, one automation", one, "`task add`", _adding(_Vault(folder / "add"))())
    soon = datetime.fromtimestamp(time.time() + 90, UTC)
    last = max(_lateness(folder / "burst", MANY, f"daily {soon:%H:%M}", MANY))
    bare = _writing(folder, 2 * MANY)
    yield Row(f"slot to the last task, {MANY:,} due at once", last, "bare writes", bare)


def _adding(vault: _Vault) -> Callable[[], float]:
    return lambda: vault.time("task", "add", f"Idea {time.time_ns()}", "--status", "ideas")


def _publishing(folder: Path, size: int) -> Iterator[Row]:
    vault, keys = _Vault(folder), map(str, count())
    vault.automate("Greet", "event: lead")
    (vault.root / "Hive/Events").mkdir(exist_ok=True)
    for number in range(size):
        (vault.root / f"Hive/Events/lead {number}.md").write_text(
            f"---\nevent: lead\nstatus: delivered\nid: e-{number}\n---\nAnna called.\n"
        )
    corpus.fill_vault(vault.root, size)
    vault.time("run")

    def post(address: str) -> None:
        with closing(http.client.HTTPConnection(address)) as connection:
            headers = {"Authorization": f"Bearer {_SECRET}", "Idempotency-Key": next(keys)}
            connection.request("POST", "/api/events/lead", "{}", headers)
            if (response := connection.getresponse()).status != 202:
                raise RuntimeError(f"The webhook answered {response.read()!r}")

    with vault.running("serve", "--port", "0") as (_, serving):
        actions = [
            lambda: vault.time("event", "publish", "lead", "--id", next(keys)),
            lambda: seconds(lambda: post(serving.rpartition("/")[2])),
            _adding(vault),
        ]
        command, webhook, adding = medians(actions, _ROUNDS)
    yield Row(f"`event publish`, {size:,} tasks and events", command, "`task add`", adding)
    yield Row(f"webhook, {size:,} tasks and events", webhook, "`task add`", adding)


def measure(folder: Path) -> Iterator[Row | Share]:
    yield from _waiting(folder)
    yield from _firing(folder)
    for size in (100, 10_000):
        yield from _publishing(folder / str(size), size)
