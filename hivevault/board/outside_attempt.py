"""The two halves of an attempt by an agent that hivevault does not run itself."""

from pathlib import Path
from typing import Any

from hivevault.board.attempt import Attempt
from hivevault.board.undertaking import Result
from hivevault.evaluation.judging import Judge
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.runs.execution import MAX_ANSWER
from hivevault.runs.turn import Excerpt, Report, Work


class Loan(Attempt):
    def lay_out(self) -> tuple[Path, dict[str, Any]]:
        """Gives the workspace, and what the run's note must know of its commits."""
        try:
            self._workspace.prepare()
            self._workspace.open(self.plan.carried)
            self._lay_over(self.folder.workspace)
        finally:
            self._execution.close()
            self.folder.close()
        self.folder.ended_mark.touch()  # A later claim may go on from it, however it ends.
        return self.folder.submitted.rename(self.folder.lent), self._commits()


class HandedIn(Attempt):
    def _without_worker(self, judge: Judge) -> Result:
        answer = self._execution.tidy(self.plan.earlier["answer"], MAX_ANSWER)
        self._work = Work(Report(answer), Excerpt("exited", 0, 0, ""))
        return self._judged(judge.judge(self._work, answer))


def handed_in(hive: Hive, task_id: str | None) -> Run | None:
    """The run whose work is yet to be judged."""
    runs = [run for run in hive.runs_of(task_id) if run.status not in ("interrupted", "running")]
    return runs[-1] if runs and runs[-1].status == "submitted" else None
