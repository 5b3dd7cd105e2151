"""Runs an agent, or a check, in the sandbox and returns what it said, free of secrets."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import TypeVar

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import processes
from hivevault.host.machine import Machine
from hivevault.host.redaction import Redactor
from hivevault.host.sandbox.base import Job, Sandbox
from hivevault.host.sandbox.toolchains import is_within
from hivevault.records.agent import Agent
from hivevault.runs.brief import Brief
from hivevault.runs.folders import RunFolder
from hivevault.runtimes import RUNTIMES
from hivevault.runtimes.base import Context, Failure, Invocation, Report
from hivevault.vault.inert import printable
from hivevault.vault.layout import HIVE

T = TypeVar("T")

MAX_ANSWER = 100_000
MAX_EXCERPT = 4_000
_MAX_COMMANDS = 1000
_ERRAND_TIMEOUT = 120
# Plugins keep API keys in .obsidian, and .git holds every note that was ever committed.
_NEVER_READ = (".git", ".obsidian", ".trash")


def lacks(agent: Agent, machine: Machine, vault_root: Path) -> str | None:
    """What keeps `agent` from running on this machine, as a sentence with the fix."""
    for name in agent.env:
        if not machine.secrets.has(name):
            return f"{name} is not set. Export it where hivevault runs, or take it out of `env`."
    for folder in agent.read:
        real = Path(os.path.realpath(vault_root / folder))
        if not real.exists() or not real.is_relative_to(vault_root):
            return f"Its `read` names {folder}, which is not in the vault. Mend {agent.path}."
    return RUNTIMES[agent.runtime].lacks(agent, machine)


@dataclass(frozen=True)
class Excerpt(processes.Exit):
    """How a command ended, with both ends of its output."""

    seconds: float
    output: str


@dataclass(frozen=True)
class Work:
    report: Report
    process: Excerpt
    """Its output is the agent's standard error."""


@dataclass(frozen=True)
class Place:
    workspace: Path
    home: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    writable: Sequence[str] = ()
    is_read_only: bool = False


class Execution:
    """One run's use of the sandbox. It lives in the run's threads and never opens the index."""

    def __init__(
        self,
        machine: Machine,
        sandbox: Sandbox,
        vault_root: Path,
        folder: RunFolder,
        stop: Event,
    ) -> None:
        self.sandbox = sandbox
        self.folder = folder
        self.redactor = Redactor({})
        self._secrets: dict[str, str] = {}
        self._machine = machine
        self._vault_root = vault_root
        self._stop = stop
        self._background = ThreadPoolExecutor(2)

    def in_background(self, job: Callable[[], T]) -> "Future[T]":
        return self._background.submit(job)

    def close(self) -> None:
        """Ends what still runs in the background, whose result nobody needs any more."""
        self._stop.set()
        self._background.shutdown(cancel_futures=True)

    def guard_secrets_of(self, agent: Agent) -> dict[str, str]:
        """From now on they are redacted. Gives them by name."""
        granted = {name: self._machine.secrets.get(name) or "" for name in agent.env}
        self._guard(granted)
        return granted

    def agent(
        self, agent: Agent, role: str, title: str, brief: Brief, place: Place, timeout: float
    ) -> Work:
        """Raises Refusal if the agent could not be started, and Stopped."""
        runtime, granted = RUNTIMES[agent.runtime], self.guard_secrets_of(agent)
        invocation = runtime.prepare(
            agent, Context(self._machine, place.home, timeout, self._errand)
        )
        self._guard(invocation.login)
        own = {"HIVEVAULT_ROLE": role, "HIVEVAULT_TASK": title}
        own |= {"HIVEVAULT_VAULT": str(self._vault_root)} if agent.read else {}
        readable, hidden = self._vault_view(agent, brief)
        job = replace(
            self._job(invocation.argv, place, timeout),
            variables={**invocation.variables, **granted, **invocation.login, **own},
            stdin=brief.text.encode(errors="replace"),
            readable=readable,
            hidden=hidden,
        )
        finished = self._run(job, f"{agent.title} ({role})")
        report = runtime.report(finished)
        failure = report.failure
        report = Report(
            answer=self.tidy(report.answer, MAX_ANSWER),
            failure=failure and Failure(failure.kind, self.tidy(failure.detail, 300)),
            cost=agent.cost_per_run if report.cost is None else report.cost,
            tokens=report.tokens,
            commands=[(self.tidy(c, 2000), ok) for c, ok in report.commands[-_MAX_COMMANDS:]],
        )
        return Work(report, self._excerpt(finished, finished.stderr))

    def command(self, command: str, place: Place, timeout: float) -> tuple[Excerpt, bytes]:
        """Also gives the whole raw output. It gets no secret and sees no part of the vault."""
        # Of several lines, each must succeed, not only the last.
        options = "-ec" if "\n" in command else "-c"
        argv = ["/bin/sh", "-c", f'exec /bin/sh {options} "$1" 2>&1', "sh", command]
        finished = self._run(self._job(argv, place, timeout), command)
        return self._excerpt(finished, finished.stdout), finished.stdout

    def tidy(self, text: str, most: int) -> str:
        """Redacts before it clips, so that no cut leaves half a secret."""
        return wording.clipped(self.redactor.text(printable(text)).strip(), most)

    def _vault_view(self, agent: Agent, brief: Brief) -> tuple[list[str], list[str]]:
        def real(paths: Iterable[str | Path]) -> list[str]:
            return [os.path.realpath(self._vault_root / path) for path in paths]

        granted, withheld = real(agent.read), real(brief.withheld)
        hidden = [path for path in withheld + real(_NEVER_READ) if os.path.exists(path)]
        (hive,) = real([HIVE])
        if withheld and any(is_within(hive, folder) for folder in granted):
            # Entry by entry, so that a folder of records made during the run stays unseen too.
            granted = [folder for folder in granted if folder != hive] + real(
                Path(hive).glob("[!.]*")
            )
            hidden.append(hive)
        return [path for path in granted if not any(is_within(path, w) for w in withheld)], hidden

    def _guard(self, secrets: Mapping[str, str]) -> None:
        self._secrets |= secrets
        self.redactor = Redactor(self._secrets)

    def _errand(self, invocation: Invocation, home: Path) -> processes.Finished:
        (home / "empty").mkdir(parents=True, exist_ok=True)
        place = Place(home / "empty", home, invocation.variables)
        # Never stopped half-way: a login that was renewed and not saved would be lost.
        return self.sandbox.run(self._job(invocation.argv, place, _ERRAND_TIMEOUT), Event())

    def _job(self, argv: Sequence[str], place: Place, timeout: float) -> Job:
        return Job(
            *(argv, self.folder.path.name, place.workspace, place.home, timeout),
            variables=place.variables,
            writable=place.writable,
            is_read_only=place.is_read_only,
        )

    def _run(self, job: Job, heading: str) -> processes.Finished:
        if self._stop.is_set():
            raise processes.Stopped
        if any(len(word) > 100_000 for word in job.argv):
            raise Refusal("The command is over the limit of 100,000 characters. Use a script.")
        with self.folder.log.open("ab", buffering=0) as log:
            log.write(f"\n=== {heading} ===\n".encode(errors="replace"))
            return self.sandbox.run(job, self._stop, log)

    def _excerpt(self, finished: processes.Finished, output: bytes) -> Excerpt:
        text = self.tidy(output.decode(errors="replace"), MAX_EXCERPT)
        return Excerpt(finished.ending, finished.exit_code, round(finished.seconds, 3), text)
