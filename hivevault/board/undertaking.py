"""What every run's thread does around its work, and the result that it leaves."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from threading import Event
from typing import Any

from hivevault.errors import cause_of
from hivevault.host.processes import Stopped
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.hive import Hive
from hivevault.records.run import Run, RunStatus
from hivevault.runs import run_note
from hivevault.runs.execution import Execution
from hivevault.runs.folders import RunFolder
from hivevault.runs.turn import Turn, Work

_STOPS: dict[RunStatus, str] = {
    "cancelled": "The task was moved or deleted while it ran.",
    "interrupted": "hivevault was stopped while it ran. That costs no attempt.",
    "overtaken": "Another machine took the task over, so this run counts for nothing.",
    "suspended": "Everything, or its company, was stopped while it ran. That costs no attempt.",
}


@dataclass(frozen=True)
class Result:
    """All that is to be written to the vault. It is saved first, so a crash does not undo work."""

    run_properties: dict[str, Any]
    run_text: str
    notes: list[dict[str, Any]] = field(default_factory=list)
    """Each new note's path, properties and body. A receipt comes last."""
    folder: str = ""
    files: dict[str, str] = field(default_factory=dict)
    will_retry: bool = False

    @classmethod
    def stopped(cls, status: RunStatus, work: Work | None = None, **own: Any) -> "Result":
        return cls(*run_note.closing(status, _STOPS[status], work, **own))

    @classmethod
    def saved_in(cls, folder: RunFolder) -> "Result | None":
        try:
            return cls(**json.loads(folder.result.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None


class Undertaking(ABC):
    """`perform` runs in a thread of its own, and touches neither the vault nor the index."""

    def __init__(
        self, hive: Hive, sandbox: Sandbox, run: Run, title: str, turns: Sequence[Turn]
    ) -> None:
        self.run = run
        self.title = title
        self.turns = turns
        self.folder = RunFolder(hive.local, run.id, run.task_id)
        self.phase = "working" if run.agent else "checking"
        self._stop = Event()
        self._stopped_as: RunStatus = "interrupted"
        self._work: Work | None = None
        self._execution = Execution(hive.machine, sandbox, hive.root, self.folder, self._stop)

    @property
    def who(self) -> str:
        worker = next((turn for turn in self.turns if turn.role == self.run.role), None)
        return worker.agent.title if worker else f"a {self.run.role}"

    @property
    def announcement(self) -> str:
        return self.who

    def stop(self, status: RunStatus) -> None:
        if not self._stop.is_set():
            self._stopped_as = status
            self._stop.set()

    def perform(self) -> Result:
        try:
            result = self._result()
            self.folder.result.write_text(json.dumps(asdict(result)))
        except Stopped:
            result = Result.stopped(self._stopped_as, self._work, **self._where_it_stands())
        except Exception as error:
            # Also a full disk, say. The task must come to a person, not stay `working`.
            reason = self._execution.tidy(cause_of(error), 1000)
            result = Result(*run_note.closing("failed", reason, self._work))
        self._execution.close()
        self.folder.close()
        return result

    @abstractmethod
    def _result(self) -> Result: ...

    def _where_it_stands(self) -> dict[str, Any]:
        """What a later run needs to go on from one that was stopped."""
        return {}
