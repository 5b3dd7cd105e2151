"""Runs an agent, or a check, in the sandbox and returns what it said, free of secrets."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import processes
from hivevault.host.machine import Machine
from hivevault.host.redaction import Redactor
from hivevault.host.sandbox.base import Job, Sandbox
from hivevault.records.agent import Agent
from hivevault.runs.brief import Brief
from hivevault.runs.folders import RunFolder
from hivevault.runtimes import RUNTIMES
from hivevault.runtimes.base import Context, Failure, Invocation, Report
from hivevault.vault.inert import printable

MAX_ANSWER = 100_000
MAX_EXCERPT = 4_000
_MAX_COMMANDS = 200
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
class Excerpt:
    """How a command ended, with both ends of its output."""

    ending: processes.Ending
    exit_code: int
    seconds: float
    output: str

    @property
    def succeeded(self) -> bool:
        return self.ending == "exited" and self.exit_code == 0


@dataclass(frozen=True)
class Work:
    report: Report
    process: Excerpt
    """Its output is the agent's standard error."""


class Execution:
    """One run's use of the sandbox. It lives in the run's thread and never opens the index."""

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
        self._machine = machine
        self._vault_root = vault_root
        self._stop = stop

    def agent(self, agent: Agent, role: str, title: str, brief: Brief, timeout: float) -> Work:
        """Raises Refusal if the agent could not be started, and Stopped."""
        runtime, home = RUNTIMES[agent.runtime], self.folder.scratch / f"{role}-home"
        granted = {name: self._machine.secrets.get(name) or "" for name in agent.env}
        invocation = runtime.prepare(agent, Context(self._machine, home, timeout, self._errand))
        self.redactor = Redactor({**granted, **invocation.login})
        own = {"HIVEVAULT_ROLE": role, "HIVEVAULT_TASK": title}
        own |= {"HIVEVAULT_VAULT": str(self._vault_root)} if agent.read else {}
        variables = {**invocation.variables, **granted, **invocation.login, **own}
        job = replace(
            self._job(invocation, home, timeout, variables),
            stdin=brief.text.encode(),
            readable=[os.path.realpath(self._vault_root / folder) for folder in agent.read],
            hidden=[str(self._vault_root / name) for name in _NEVER_READ],
        )
        finished = self._run(job, f"{agent.title} ({role})")
        report = runtime.report(finished)
        failure = report.failure
        report = Report(
            answer=self._tidy(report.answer, MAX_ANSWER),
            failure=failure and Failure(failure.kind, self._tidy(failure.detail, 300)),
            cost=agent.cost_per_run if report.cost is None else report.cost,
            tokens=report.tokens,
            commands=[self._tidy(command, 500) for command in report.commands[:_MAX_COMMANDS]],
        )
        return Work(report, self._excerpt(finished, finished.stderr))

    def check(self, command: str, timeout: float) -> Excerpt:
        """A check gets no secret and sees no part of the vault."""
        # Of several lines, each must succeed, not only the last.
        options = "-ec" if "\n" in command else "-c"
        shell = Invocation(["/bin/sh", "-c", f'exec /bin/sh {options} "$1" 2>&1', "sh", command])
        job = self._job(shell, self.folder.scratch / "check-home", timeout, {})
        finished = self._run(job, f"check: {command}")
        return self._excerpt(finished, finished.stdout)

    def _errand(self, invocation: Invocation, home: Path) -> processes.Finished:
        job = self._job(invocation, home, _ERRAND_TIMEOUT, invocation.variables)
        (home / "empty").mkdir(parents=True, exist_ok=True)
        # Never stopped half-way: a login that was renewed and not saved would be lost.
        return self.sandbox.run(replace(job, workspace=home / "empty"), Event())

    def _job(
        self, invocation: Invocation, home: Path, timeout: float, variables: Mapping[str, str]
    ) -> Job:
        run_id, workspace = self.folder.path.name, self.folder.workspace
        return Job(invocation.argv, run_id, workspace, home, timeout, variables=variables)

    def _run(self, job: Job, heading: str) -> processes.Finished:
        if self._stop.is_set():
            raise processes.Stopped
        if any(len(word) > 100_000 for word in job.argv):
            raise Refusal("The command is over the limit of 100,000 characters. Use a script.")
        with self.folder.log.open("ab", buffering=0) as log:
            log.write(f"\n=== {heading} ===\n".encode())
            return self.sandbox.run(job, self._stop, log)

    def _excerpt(self, finished: processes.Finished, output: bytes) -> Excerpt:
        text = self._tidy(output.decode(errors="replace"), MAX_EXCERPT)
        return Excerpt(finished.ending, finished.exit_code, round(finished.seconds, 3), text)

    def _tidy(self, text: str, most: int) -> str:
        """Redacts before it clips, so that no cut leaves half a secret."""
        return wording.clipped(self.redactor.text(printable(text)).strip(), most)
