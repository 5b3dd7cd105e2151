"""Picks the results that go out with a sync. One that cannot go holds nothing else back."""

from collections.abc import Iterable

from hivevault.board import fencing
from hivevault.board.minding import LiveRun
from hivevault.board.survey import Survey
from hivevault.errors import Refusal, cause_of
from hivevault.sync.leaks import Scanner
from hivevault.vault.writing import Changed


class Dispatch:
    def __init__(self) -> None:
        self.sent: list[LiveRun] = []
        self._is_one_at_a_time = False
        self._refused: list[tuple[LiveRun, str]] = []

    @property
    def needs_a_trial(self) -> bool:
        """Only a push without a result that was refused shows that the result was the cause."""
        return bool(self._refused)

    def files(
        self, live: Iterable[LiveRun], survey: Survey, scanner: Scanner
    ) -> dict[str, bytes | None]:
        files: dict[str, bytes | None] = {}
        self.sent = []
        for run in () if self._refused else live:
            if run.result and not fencing.may_land(run, survey):
                try:
                    files |= fencing.drafted(run, run.result, survey.hive, scanner).files
                except Changed:
                    continue
                except (Refusal, OSError) as error:
                    fencing.fail(run, cause_of(error))
                    continue
                self.sent.append(run)
                if self._is_one_at_a_time:
                    break
        self._is_one_at_a_time &= bool(self.sent or self._refused)
        return files

    def notice_refusal(self, cause: str) -> None:
        if len(self.sent) == 1:
            self._refused.append((self.sent[0], cause))
        self._is_one_at_a_time = True

    def notice_push(self) -> None:
        for run, cause in self._refused:
            fencing.fail(run, cause)
        self._refused = []

    def notice_trouble(self) -> None:
        self._refused, self._is_one_at_a_time = [], False
