"""When the next sync is due, and how long it may take."""

# One change is often followed by another, so the remote is asked more often for a while.
_LIVELY_SECONDS, _LIVELY_EVERY = 60.0, 2.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0
_FIRST_PATIENCE, _LONGEST_PATIENCE = 30.0, 3600.0
_GATHER_SECONDS = 10.0


class Timetable:
    def __init__(self) -> None:
        self.failures = 0
        self.patience = _FIRST_PATIENCE
        """It doubles each time that it runs out, so that a large transfer gets through."""
        self.poll_at = 0.0
        self._not_before = self._lively_until = self._began_at = self._ended_at = 0.0

    def is_open(self, now: float, *, can_wait: bool) -> bool:
        """Whether a sync may begin. With `can_wait`, it is put off so that more goes with it."""
        if can_wait and now < self._ended_at + _GATHER_SECONDS:
            self.poll_at = max(self.poll_at, now + _GATHER_SECONDS / 10)
            return False
        return now >= self._not_before

    def began(self, now: float) -> None:
        self._began_at = now

    def succeeded(self, now: float, every: float, *, with_news: bool) -> None:
        self.failures, self.patience, self._ended_at = 0, _FIRST_PATIENCE, now
        self._lively_until = now + _LIVELY_SECONDS if with_news else self._lively_until
        self.poll_at = now + (min(every, _LIVELY_EVERY) if now < self._lively_until else every)

    def failed(self, now: float) -> None:
        has_run_out = now - self._began_at >= self.patience
        self.patience = (
            min(2 * self.patience, _LONGEST_PATIENCE) if has_run_out else _FIRST_PATIENCE
        )
        pause = min(_FIRST_PAUSE * 2 ** min(self.failures, 10), _LONGEST_PAUSE)
        self.poll_at = self._not_before = now + pause
        self.failures += 1
