"""A run of which only the answer is kept."""

from hivevault.board.undertaking import Undertaking
from hivevault.host.sandbox.base import Sandbox
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.runs.checkout import Checkout, CodePlan
from hivevault.runs.execution import Place
from hivevault.runs.turn import Turn, Work
from hivevault.runs.workspace import Workspace


class Consultation(Undertaking):
    def __init__(
        self, hive: Hive, sandbox: Sandbox, run: Run, turn: Turn, code: CodePlan | None
    ) -> None:
        super().__init__(hive, sandbox, run, turn.title, [turn])
        self._code = code

    def _consulted(self) -> Work:
        (turn,), execution = self.turns, self._execution
        code, brief = self._code, turn.brief
        workspace = Checkout(execution, brief, code) if code else Workspace(execution, brief)
        workspace.prepare()
        workspace.open(None)
        self.folder.unsaved_mark.unlink(missing_ok=True)
        self._work = execution.agent(turn, Place(self.folder.workspace, self.folder.home))
        return self._work
