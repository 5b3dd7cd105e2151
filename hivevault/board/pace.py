"""How far ahead a machine claims. With short runs, machines would else only race to push."""

import math
import time
from collections import deque

_AHEAD_SECONDS = 15.0
# Until a first run has ended, runs are taken to be this short.
_SUPPOSED_SECONDS = 1.0


class Pace:
    def __init__(self) -> None:
        self._began_at = math.inf
        self._ends: deque[tuple[float, float]] = deque(maxlen=20)

    @property
    def is_known(self) -> bool:
        return bool(self._ends)

    def notice_claim(self, now: float) -> None:
        self._began_at = min(self._began_at, now)

    def notice_end_of_run(self, seconds: float) -> None:
        """From any thread."""
        self._ends.append((time.time(), seconds))

    def runs_ahead(self) -> int:
        """One after another. None once runs prove long, since another machine may be free first."""
        ends = list(self._ends) or [(self._began_at, _SUPPOSED_SECONDS)]
        recent = [took for at, took in ends if at > time.time() - _AHEAD_SECONDS]
        return int(_AHEAD_SECONDS / max(sum(recent) / len(recent), 0.1)) if recent else 0
