"""Has the vault's thread do something for another thread, which waits for the answer."""

from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from hivevault.errors import Refusal

T = TypeVar("T")


class Errands:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._asked: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()

    def ask(self, act: Callable[[], T]) -> T:
        answer: Future[T] = Future()
        self._asked.put((act, answer))
        self._wake()
        return answer.result()

    def do(self) -> None:
        while not self._asked.empty():
            act, answer = self._asked.get()
            try:
                answer.set_result(act())
            except BaseException as error:
                answer.set_exception(error if isinstance(error, Exception) else Refusal(str(error)))
                if not isinstance(error, Exception):
                    raise

    def refuse(self, refusal: Refusal) -> None:
        while not self._asked.empty():
            self._asked.get()[1].set_exception(refusal)
