"""One attempt at a task, from the workspace to a signed result that is ready to land."""

import json
from dataclasses import asdict, dataclass, field
from threading import Event
from typing import Any

from hivevault.errors import Refusal
from hivevault.evaluation import judging, receipt
from hivevault.evaluation.receipt import Terms
from hivevault.evaluation.verifying import stored_forms
from hivevault.host.processes import Stopped
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.hive import Hive
from hivevault.records.run import Run, RunStatus
from hivevault.runs import run_note
from hivevault.runs.execution import Execution, Work
from hivevault.runs.folders import RunFolder
from hivevault.vault.links import wikilink
from hivevault.vault.names import title_of

_ACCOUNT_TROUBLE = {
    "login": "could not log in ({}). Mend its key or run `hivevault login`.",
    "limit": "has reached a usage limit ({}). Wait until it resets.",
    "quota": "has run out of credit ({}). Top the account up.",
}
_STOPS: dict[RunStatus, str] = {
    "cancelled": "The task was moved or deleted while it ran.",
    "interrupted": "hivevault was stopped while it ran. That costs no attempt.",
}


@dataclass(frozen=True)
class Result:
    """All that is to be written to the vault. It is saved first, so a crash does not undo work."""

    run_properties: dict[str, Any]
    run_text: str
    receipt: dict[str, Any] | None = None
    folder: str = ""
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def stopped(cls, status: RunStatus, work: Work | None = None) -> "Result":
        return cls(*run_note.closing(status, _STOPS[status], work))

    @classmethod
    def saved_in(cls, folder: RunFolder) -> "Result | None":
        try:
            return cls(**json.loads(folder.result.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None


class Attempt:
    """`perform` runs in a thread of its own, and touches neither the vault nor the index."""

    def __init__(self, hive: Hive, sandbox: Sandbox, terms: Terms, after: Run | None) -> None:
        run = terms.run
        self.terms = terms
        self.folder = RunFolder(hive.local, run.id, run.task_id)
        self._earlier = RunFolder(hive.local, after.id, run.task_id) if after else None
        self._keys = hive.machine.keys
        self._stop = Event()
        self._stopped_as: RunStatus = "interrupted"
        self._execution = Execution(hive.machine, sandbox, hive.root, self.folder, self._stop)
        self.phase = "working"

    def stop(self, status: RunStatus) -> None:
        if not self._stop.is_set():
            self._stopped_as = status
            self._stop.set()

    def perform(self) -> Result:
        work = None
        try:
            task, agent, brief = self.terms.task, self.terms.agent, self.terms.brief
            self.folder.open(brief.inputs, self._earlier)
            work = self._execution.agent(agent, "work", task.title, brief, task.timeout_seconds)
            self.phase = "checking"
            result = self._judged(work)
            self.folder.result.write_text(json.dumps(asdict(result)))
        except Stopped:
            result = Result.stopped(self._stopped_as, work)
        except Refusal as error:
            result = Result(*run_note.closing("failed", str(error), work))
        except Exception as error:
            # A full disk, say. The task must come to a person, not stay `working`.
            cause = error.strerror if isinstance(error, OSError) else repr(error)
            reason = self._execution.redactor.text(f"hivevault could not finish the run: {cause}.")
            result = Result(*run_note.closing("failed", reason, work))
        self.folder.close()
        return result

    def _judged(self, work: Work) -> Result:
        failure = work.report.failure
        if failure and failure.kind != "crash":
            trouble = _ACCOUNT_TROUBLE[failure.kind].format(failure.detail)
            raise Refusal(f"{self.terms.agent.title} {trouble}")
        judgement = judging.judge(self.terms.task, work, self._execution)
        issued = receipt.issue(
            self.terms, work, judgement, self._execution.sandbox.name, self._keys
        )
        link = wikilink(title_of(issued.path))
        closing = run_note.closing(
            "finished", judgement.reason, work, verdict=judgement.verdict, receipt=link
        )
        delivered = judgement.files if issued.is_delivered else ()
        files = {p: d for file in delivered for p, d in stored_forms(asdict(file)).items()}
        return Result(*closing, asdict(issued), self.terms.folder, files)
