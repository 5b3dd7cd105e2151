"""Makes a call aside: within a time limit, or while something else is done."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class _Call(threading.Thread, Generic[T]):
    """A future would do, but importing it takes longer than most of these calls."""

    def __init__(self, call: Callable[[], T]) -> None:
        super().__init__(daemon=True)
        self._call = call
        self._error: Exception | None = None
        self.start()

    def run(self) -> None:
        try:
            self._value = self._call()
        except Exception as error:
            self._error = error

    def result(self, seconds: float | None = None) -> T:
        self.join(seconds)
        if self.is_alive():
            raise TimeoutError
        if self._error:
            raise self._error
        return self._value


def within(seconds: float, call: Callable[[], T]) -> T:
    """Raises TimeoutError, and leaves the call in a thread that cannot hold up the exit."""
    return _Call(call).result(seconds)


@contextmanager
def alongside(call: Callable[[], object]) -> Iterator[None]:
    """Has `call` go on during the block, and then waits for it and raises its error."""
    running = _Call(call)
    try:
        yield
    finally:
        running.join()
    running.result()
