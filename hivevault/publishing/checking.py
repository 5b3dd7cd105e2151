"""Runs the project's setup and checks in the sandbox, on a fresh checkout of one commit."""

from pathlib import Path
from threading import Event

from hivevault import wording
from hivevault.evaluation.rules import Rules
from hivevault.evaluation.trials import Bench
from hivevault.host.sandbox.choosing import open_sandbox
from hivevault.publishing.staging import Stage
from hivevault.records.hive import Hive
from hivevault.records.project import Project
from hivevault.runs.brief import Brief
from hivevault.runs.execution import Execution
from hivevault.runs.workspace import Side, Workspace
from hivevault.sync.leaks import Scanner


class Checks(Workspace):
    is_portable = True

    def __init__(self, hive: Hive, project: Project, stage: Stage, scanner: Scanner) -> None:
        sandbox = open_sandbox(hive.machine, [hive.root])
        execution = Execution(hive.machine, sandbox, hive.root, stage.folder, Event())
        super().__init__(execution, Brief([]))
        self.setup = project.setup
        self.failures: dict[str, str | None] = {}
        """By the id of each tree that was checked."""
        self._bench = Bench(self, Rules(checks=project.note.properties["checks"]))
        self._stage, self._scanner = stage, scanner
        self._commit = self._branch = ""

    def failure_of(self, commit: str, tree: str, branch: str) -> str | None:
        if tree not in self.failures:
            self._commit, self._branch = commit, branch
            self.failures[tree] = self._failure()
        return self.failures[tree]

    def _failure(self) -> str | None:
        trial = self._bench.trial("after", self._bench.commands())
        if trial.fault:
            return trial.fault.finding
        for check in trial.results:
            if failure := check.failure(self._bench.rules.timeout_seconds):
                last = self._scanner.redacted(check.result.output).rpartition("\n")[2]
                said = f": {wording.one_line(last).rstrip('.')}" if last else ""
                return f"{check.name} {failure}{said}. See {self.folder.log}."
        return None

    def _lay_out(self, side: Side, target: Path) -> None:
        self._stage.check_out(self._commit, target, self._branch)
