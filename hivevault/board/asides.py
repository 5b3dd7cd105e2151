"""Gives a thread to each piece of slow work that is no run, one at a time for each key."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from threading import Event

from hivevault.board.steps import Aside

_MOST_AT_ONCE = 64


class Asides:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._stop = Event()
        self._threads = ThreadPoolExecutor(_MOST_AT_ONCE)
        self._live: dict[str, tuple[Future[None], set[str]]] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._live)

    def begin(self, path: str, step: Aside) -> None:
        """Where its key is taken, the note only waits to be decided anew."""
        if step.key not in self._live and not self._stop.is_set():
            if step.first:
                step.first()
            future = self._threads.submit(step.work, self._stop)
            self._live[step.key] = future, set()
            future.add_done_callback(lambda _: self._wake())
        if step.key in self._live:
            self._live[step.key][1].add(path)

    def ended(self) -> list[tuple[str, Callable[[], None]]]:
        """Each note that waited, with a call that raises whatever the work raised."""
        over = [self._live.pop(key) for key, (future, _) in [*self._live.items()] if future.done()]
        return [(path, future.result) for future, paths in over for path in paths]

    def close(self) -> None:
        self._stop.set()
        self._threads.shutdown(cancel_futures=True)
