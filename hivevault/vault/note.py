"""A note as the index holds it: clean properties and problems, without the body."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hivevault.vault.layout import Kind
from hivevault.vault.names import title_of
from hivevault.vault.problems import Problem


class Note(NamedTuple):
    path: str
    kind: Kind
    digest: str
    properties: Mapping[str, Any]
    problems: tuple[Problem, ...]
    body_length: int
    """In characters, from the end of the file; 0 for a blank body."""
    saved_at: float
    typed_at: float
    """When a person was last typing in it; 0 if its last change is to be acted on at once."""

    @property
    def has_body(self) -> bool:
        return self.body_length > 0

    @property
    def title(self) -> str:
        return title_of(self.path)

    def as_json(self) -> dict[str, Any]:
        problems = [str(problem) for problem in self.problems]
        return {**self.properties, "title": self.title, "path": self.path, "problems": problems}


class Reading(NamedTuple):
    """What was found in a note's bytes."""

    properties: dict[str, Any]
    problems: list[Problem]
    body: str
    lines: dict[str, int]
