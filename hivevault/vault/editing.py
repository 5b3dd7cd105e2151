"""Changes some properties of a note and leaves every other byte as it was."""

import json
import re
from collections.abc import Mapping
from functools import cache, lru_cache
from io import StringIO
from typing import TYPE_CHECKING, Any

from hivevault.errors import Refusal
from hivevault.vault import document
from hivevault.vault.problems import Unreadable
from hivevault.vault.schemas import property_name
from hivevault.vault.yaml12 import Entry, resolved

if TYPE_CHECKING:
    from ruamel.yaml import YAML

Changes = Mapping[str, Any]
"""New values by property name. None removes the property."""


def compose(properties: Changes, body: str) -> str:
    """The text of a new note."""
    lines = (
        f"{name}:{spelled(value)}\n" for name, value in properties.items() if value is not None
    )
    return f"---\n{''.join(lines)}---\n{body}" if properties or body.startswith("---") else body


def edit(text: str, changes: Changes, append: str = "") -> str:
    """`text` with `changes` made to its properties and `append` added to its body."""
    before = document.parse(text)
    opening, source, closing, body, entries = before
    newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
    if not closing:
        opening, source, closing = opening + "---", newline, "---" + newline
    present = {property_name(entry.key): entry for entry in entries}
    additions = {n: v for n, v in changes.items() if n not in present and v is not None}
    source = _with_additions(source, entries, additions, newline)
    # From the bottom up, so that the positions of the entries above stay true.
    for name, entry in reversed(present.items()):
        if name in changes and changes[name] != resolved(entry.value):
            source = _with_change(source, entry, changes[name], newline)
    if source == newline and not before.closing:
        opening, source, closing = before.opening, "", ""
    edited = opening + source + closing + body
    if append:
        edited += ("" if edited.endswith("\n") else newline) + append.replace("\n", newline)
    _confirm(before.entries, edited, changes)
    return edited


def _with_additions(source: str, entries: list[Entry], additions: Changes, newline: str) -> str:
    if not additions:
        return source
    if _is_json(source):
        at = entries[-1].end if entries else source.index("{") + 1
        added = json.dumps(additions, ensure_ascii=False)[1:-1]
        return source[:at] + (", " if entries else "") + added + source[at:]
    indent = " " * entries[0].events[0].start_mark.column if entries else ""
    lines = "".join(f"{name}:{spelled(value)}\n" for name, value in additions.items())
    return source + "".join(indent + line + newline for line in lines.split("\n")[:-1])


def _with_change(source: str, entry: Entry, value: Any, newline: str) -> str:
    key, first = entry.events[:2]
    start = key.end_mark.index + len(source[key.end_mark.index :].partition(":")[0]) + 1
    end = len(source[: entry.end].rstrip())
    if _is_json(source):
        return f"{source[:start]} {json.dumps(value, ensure_ascii=False)}{source[end:]}"
    indent = " " * key.start_mark.column
    line_end = source.index("\n", end) + 1
    trailing = source[end:line_end]
    comments = comments_in(source, entry, end)
    if value is None:
        kept = [*comments, trailing.strip()] if trailing.strip() else comments
        line_start = source.rindex("\n", 0, key.start_mark.index) + 1
        return source[:line_start] + "".join(indent + c + newline for c in kept) + source[line_end:]
    words = spelled(value).replace("\n", newline + indent)
    if getattr(first, "value", "") and not comments and "\n" not in words:
        start, words = first.start_mark.index, words.lstrip()
    kept_lines = "".join(indent + comment + newline for comment in comments)
    return source[:start] + words + trailing + kept_lines + source[line_end:]


def comments_in(source: str, entry: Entry, end: int) -> list[str]:
    """The comments between a property's name and `end`, which is past its value."""
    gaps, position = [], entry.events[0].end_mark.index
    for event in entry.events[1:]:
        if hasattr(event, "value"):
            gaps.append(source[position : event.start_mark.index])
            position = event.end_mark.index
            if event.style in ("|", ">"):
                gaps.append(source[event.start_mark.index : position].partition("\n")[0])
    gaps.append(source[position:end])
    return re.findall(r"#[^\r\n]*", "\n".join(gaps))


def _is_json(source: str) -> bool:
    return source.lstrip().startswith("{")


def _confirm(before: list[Entry], edited: str, changes: Changes) -> None:
    """Anchors and other rare YAML can tie one property to another. Those are left to a person."""

    def meaning(entries: list[Entry]) -> dict[str, Any]:
        return {property_name(e.key): resolved(e.value) for e in entries if e.value is not None}

    wanted = {n: v for n, v in {**meaning(before), **changes}.items() if v is not None}
    try:
        confirmed = meaning(document.parse(edited).entries) == wanted
    except Unreadable:
        confirmed = False
    if not confirmed:
        raise Refusal(
            f"{', '.join(changes)} cannot be changed without disturbing the other properties. "
            "Write them as plain `name: value` lines, without YAML anchors."
        )


def spelled(value: Any) -> str:
    """What follows a property's colon, spelled as Obsidian would."""
    if isinstance(value, list):
        return "".join(f"\n  - {_scalar(item)}" for item in value) or " []"
    return " " + _scalar(value)


@lru_cache(maxsize=1024, typed=True)
def _scalar(value: str | int | float | bool) -> str:
    # A word such as a status, an id or a date needs no quotes, and so no emitter.
    if isinstance(value, str) and re.fullmatch(_WORD, value):
        return value
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, str) and (value.startswith("[[") or not value.isprintable()):
        value = DoubleQuotedScalarString(value)
    stream = StringIO()
    _emitter().dump([value], stream)
    return stream.getvalue()[2:-1]


_WORD = r"(?!(?i:true|false|null)$)[A-Za-z][A-Za-z0-9_-]*|\d{4}-\d\d-\d\d(T[0-9:]{8}[-+][0-9:]{5})?"


@cache
def _emitter() -> "YAML":
    from ruamel.yaml import YAML

    emitter = YAML()
    emitter.width = 1 << 30
    return emitter
