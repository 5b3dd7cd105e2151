"""What is wrong with a note, as data."""

from typing import NamedTuple


class Problem(NamedTuple):
    path: str
    line: int
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}. {self.fix}."


class Unreadable(Exception):
    """A note's properties cannot be read at all."""

    def __init__(self, line: int, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.line, self.cause, self.fix = line, cause, fix

    def at(self, path: str) -> Problem:
        return Problem(path, self.line, self.cause, self.fix)


class Invalid(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.cause, self.fix = cause, fix
