"""Properties as Obsidian reads them: YAML 1.2 core schema, on libyaml's event stream.

Scalars stay as they were typed until a schema says what they are, so `010` can be quoted back in
a message and the check `true` is still a command.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml
from yaml.cyaml import CParser  # type: ignore[attr-defined]

from hivevault import wording
from hivevault.vault.problems import Unreadable
from hivevault.vault.yaml_advice import explain

MAX_CHARACTERS = 256 * wording.KB
MAX_DEPTH = 20
MAX_ALIASES = 100

_NULLS = frozenset(["", "~", "null", "Null", "NULL"])
_BOOLEANS = {
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]{1,18})|(?P<based>0o[0-7]{1,20}|0x[0-9a-fA-F]{1,15})"
    r"|[-+]?(\.[0-9]+|[0-9]{1,18}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?"
)


class Plain(str):
    """An unquoted scalar: only these can be numbers or booleans."""


class Tagged(str):
    """A scalar that YAML took a leading `!` from, as in the shell command `! grep x file`."""


class Entry(NamedTuple):
    """One property, with the parser's events for its key and value."""

    key: str
    value: Any
    events: list[Any]

    @property
    def line(self) -> int:
        return int(self.events[0].start_mark.line) + 1

    @property
    def end(self) -> int:
        """Where the value's own text ends. A block list or mapping closes only at the next key."""
        closers: Any = yaml.CollectionEndEvent
        return max(
            int(event.end_mark.index)
            for event in self.events
            if not isinstance(event, closers) or event.end_mark.index > event.start_mark.index
        )


def parse(text: str) -> list[Entry]:
    """Read `text`, whose first line is the file's first line."""
    if len(text) > MAX_CHARACTERS:
        cause = f"the properties are over the limit of {wording.size(MAX_CHARACTERS)}"
        raise Unreadable(1, cause, "Move long text into the body")
    try:
        return _Reader(text).entries()
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml looks ahead, and meets its own limit first.
            raise _too_deep(getattr(error, "problem_mark", None)) from None
        raise explain(text, error) from None


def resolved(value: Any) -> Any:
    """The value that the core schema gives, for properties that no schema of ours describes."""
    if type(value) is Plain:
        if value in _BOOLEANS:
            return _BOOLEANS[value]
        if number := _NUMBER.fullmatch(value):
            if number["whole"] or number["based"]:
                return int(value, 0 if number["based"] else 10)
            return float(value)
    if isinstance(value, list):
        return [resolved(item) for item in value]
    if isinstance(value, dict):
        return {key: resolved(item) for key, item in value.items()}
    return None if value is None else str(value)


class _Reader:
    def __init__(self, text: str) -> None:
        self._next: Callable[[], Any] = CParser(text).get_event
        self._events: list[Any] = []
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._aliases = 0
        self._expansion = 0

    def entries(self) -> list[Entry]:
        self._next()
        if type(self._next()) is yaml.StreamEndEvent:
            return []
        root = self._next()
        if root.__class__ is not yaml.MappingStartEvent:
            cause = "the lines between the --- marks are not properties"
            fix = "Write each as `name: value`, with a space after the colon"
            raise Unreadable(root.start_mark.line + 1, cause, fix)
        entries = []
        while type(event := self._next()) is not yaml.MappingEndEvent:
            self._events = []
            key = self._value(event, 1)
            entries.append(Entry(str(key), self._value(self._next(), 1), self._events))
        self._next()
        if type(event := self._next()) is not yaml.StreamEndEvent:
            cause = "a second YAML document starts inside the properties"
            raise Unreadable(event.start_mark.line + 1, cause, "Leave only --- on that line")
        return entries

    def _value(self, event: Any, depth: int) -> Any:
        self._events.append(event)
        expansion_before = self._expansion
        value: Any
        if type(event) is yaml.ScalarEvent:
            if event.tag is not None and event.tag[0] == "!":
                value = Tagged(event.value)
            elif event.style or event.tag:
                value = event.value
            else:
                value = None if event.value in _NULLS else Plain(event.value)
        elif type(event) is yaml.AliasEvent:
            return self._alias(event)
        else:
            value = self._collection(event, depth)
        if event.anchor:
            own_size = self._events[-1].end_mark.index - event.start_mark.index
            self._anchors[event.anchor] = value, own_size + self._expansion - expansion_before
        return value

    def _collection(self, start: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise _too_deep(start.start_mark)
        items = []
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            items.append(self._value(event, depth + 1))
        self._events.append(event)
        if type(start) is yaml.SequenceStartEvent:
            return items
        return dict(zip(map(str, items[::2]), items[1::2], strict=True))

    def _alias(self, event: Any) -> Any:
        line = event.start_mark.line + 1
        if event.anchor not in self._anchors:
            cause = f"YAML reads *{event.anchor} as an alias, and nothing has that name"
            raise Unreadable(line, cause, "Put the value in quotes")
        value, size = self._anchors[event.anchor]
        self._aliases += 1
        self._expansion += size
        too_deep = _depth(value) > MAX_DEPTH
        if self._aliases > MAX_ALIASES or self._expansion > MAX_CHARACTERS or too_deep:
            limit = f"{MAX_ALIASES} aliases, {wording.size(MAX_CHARACTERS)} or {MAX_DEPTH} levels"
            cause = f"the YAML aliases expand past the limit of {limit}"
            raise Unreadable(line, cause, "Write the values out")
        return value


def _too_deep(mark: Any) -> Unreadable:
    cause = f"the properties are nested deeper than the limit of {MAX_DEPTH} levels"
    return Unreadable(mark.line + 1, cause, "Keep them flat")


def _depth(value: Any) -> int:
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
