"""What goes on beside the daemon's work: each part hears all its news."""

from typing import Protocol, Self

from hivevault.board.minding import LiveRun
from hivevault.board.news import News
from hivevault.host.awake import StayAwake
from hivevault.host.bounded_log import BoundedLog


class Observer(Protocol):
    def ready(self) -> None: ...

    def tell(self, news: News) -> None: ...

    def progress(self, live: list[LiveRun], queued: int) -> None: ...


class Observers:
    """Several as one. With none, it is an observer that does nothing."""

    def __init__(self, *observers: Observer) -> None:
        self._observers = observers

    def ready(self) -> None:
        for observer in self._observers:
            observer.ready()

    def tell(self, news: News) -> None:
        for observer in self._observers:
            observer.tell(news)

    def progress(self, live: list[LiveRun], queued: int) -> None:
        for observer in self._observers:
            observer.progress(live, queued)


class Vigil(Observers):
    """Keeps the machine awake while work is running or queued."""

    def __enter__(self) -> Self:
        self._awake = StayAwake()
        return self

    def __exit__(self, *exception: object) -> None:
        self._awake.release()

    def progress(self, live: list[LiveRun], queued: int) -> None:
        # A result that cannot be written may wait for days, and is safe on disk.
        if queued or any(not (run.land_at or run.is_fenced) for run in live):
            self._awake.hold()
        else:
            self._awake.release()


class LogTrimmer(Observers):
    def __init__(self, log: BoundedLog) -> None:
        super().__init__()
        self._log = log

    def progress(self, live: list[LiveRun], queued: int) -> None:
        self._log.trim()
