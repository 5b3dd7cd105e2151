"""Offers merges and keeps views current, in the gaps of the work and ahead of its commit."""

import math
import sqlite3
import time
from collections.abc import Callable

from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.errors import cause_of
from hivevault.importers import intake
from hivevault.records.hive import Hive
from hivevault.sharing.leftovers import Leftovers
from hivevault.vault.writing import Changed
from hivevault.views import boards, digest, history, home
from hivevault.views.cockpit import tending as cockpits

Chore = Callable[[Survey, float, Callable[[News], None]], float | None]
"""Takes the seconds for which a note must rest. Gives when it is due again without any change."""

# Home links to the others, so it comes last.
_VIEWS: tuple[Chore, ...] = (
    boards.tend,
    intake.tend,
    history.tend,
    digest.tend,
    cockpits.tend,
    home.tend,
)
_QUIET_SECONDS = 0.15
_LONGEST_DELAY = 3.0
# They take no more than this share of the time while agents work.
_SHARE = 0.05
_RETRY_SECONDS = 30.0


class Chores:
    def __init__(self, hive: Hive, tell: Callable[[News], None], *, patient: bool) -> None:
        self._hive = hive
        self._tell = tell
        self._patient = patient
        self._quiet_at = self._latest = self._timer = self._rested_at = 0.0
        self._told: dict[Chore, str] = {}
        self._chores = (Leftovers(hive).tend, *_VIEWS)

    def due_at(self, *, is_busy: bool) -> float:
        due = min(self._quiet_at, self._latest, self._timer)
        return max(due, self._rested_at) if is_busy or due == self._timer else due

    def notice_change(self, now: float) -> None:
        self._quiet_at, self._latest = now + _QUIET_SECONDS, min(self._latest, now + _LONGEST_DELAY)

    def look_at_leftovers(self, survey: Survey) -> None:
        """Before any work: a conflict copy of the settings may say to stop."""
        self._guarded(self._chores[0], survey)

    def do(self, survey: Survey) -> None:
        began = time.time()
        self._quiet_at = self._latest = math.inf
        self._timer = min(self._guarded(chore, survey) for chore in self._chores)
        self._rested_at = began + min((time.time() - began) / _SHARE, _LONGEST_DELAY)

    def _guarded(self, chore: Chore, survey: Survey) -> float:
        settle = self._hive.settings().settle_seconds if self._patient else 0
        try:
            return chore(survey, settle, self._tell) or math.inf
        except Changed:
            return time.time()
        except sqlite3.Error:
            raise
        except Exception as error:
            if (cause := cause_of(error)) != self._told.get(chore):
                failure = ("views", "A view cannot be written")
                subject, what = failure if chore in _VIEWS else ("Sync", "A merge cannot go on")
                self._tell(News("problem", subject, f"{what}: {cause}"))
            self._told[chore] = cause
            return time.time() + _RETRY_SECONDS
