"""Merges the properties of a note, each by its value, keeping how each was typed."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from hivevault.sync.merging.conflict import Rivals
from hivevault.sync.merging.safety import is_safer
from hivevault.vault import editing, schemas, values
from hivevault.vault.document import Document
from hivevault.vault.layout import Kind
from hivevault.vault.problems import Invalid
from hivevault.vault.yaml12 import Entry, resolved

# hivevault writes these together, and they are true only together.
_STANDING = ("status", "verdict", "receipt", "waiting_on", "proposal", "delivered")
# These are hivevault's own, as is `id`, and what reached the remote first may have been acted on.
_SETTLED = {
    Kind.VIEW: ("machine",),
    Kind.AUTOMATION: ("last_task",),
    Kind.TASK: ("fired_at", "fired_on"),
}
_COMMENT = re.compile(r"#[^\r\n]*")


class _Property(NamedTuple):
    key: str = ""
    text: str = ""
    typed: Any = None
    value: Any = None
    comments: tuple[str, ...] = ()
    """All of them, down to the next property."""
    inside: tuple[str, ...] = ()
    """The comments that are part of `text`."""
    below: tuple[str, ...] = ()
    """Lines that are blank or comments."""


_ABSENT = _Property()
_Properties = Mapping[str, _Property]


def merge_properties(
    kind: Kind | None, base: Document, ours: Document, theirs: Document
) -> tuple[str, dict[str, Rivals]]:
    """The YAML, with plain line ends. `kind` is None outside Hive/, where no value is safer."""
    # An alias holds only beside its anchor, which the other side may have changed or dropped.
    expands = _anchored(ours) != _anchored(theirs)
    was, our, their = (
        _properties(kind or Kind.OTHER, side, expands=expands) for side in (base, ours, theirs)
    )
    if kind is Kind.TASK and "id" not in was and "origin_id" in our:
        was = {**was, **_status_when_made(our, their)}
    chosen, rivals = _standing(was, our, their) if kind is Kind.TASK else ({}, {})
    merged = {}
    for name in dict.fromkeys([*our, *their]):
        before, one, two = (side.get(name, _ABSENT) for side in (was, our, their))
        held = chosen.get(name) or _agreed(before, one, two) or _listed(before, one, two)
        if held is None:
            is_settled = kind is not None and (name == "id" or name in _SETTLED.get(kind, ()))
            is_theirs = is_settled or (kind is not None and is_safer(name, two.value, one.value))
            held, other = (two, one) if is_theirs else (one, two)
            rivals |= {} if is_settled else {held.key: Rivals(held.typed, other.typed)}
        merged[name] = held
    return "".join(_with_comments(merged, was, our, their)), rivals


def _with_comments(
    merged: _Properties, was: _Properties, our: _Properties, their: _Properties
) -> Iterator[str]:
    """They are counted over all properties, as a new one may come between a comment and its own."""
    before, one, two = (
        Counter(c for p in side.values() for c in p.comments) for side in (was, our, their)
    )
    owed = (one & two) | (one + two - (before | (one & two)))
    owed -= Counter(c for held in merged.values() for c in held.inside)
    for name, held in merged.items():
        yield held.text
        loose = [c for side in (our, their) for c in side.get(name, _ABSENT).comments]
        for line in (*held.below, *loose):
            comment = line.lstrip()
            if not comment.startswith("#") or owed[comment] > 0:
                owed[comment] -= 1
                yield f"{line}\n"


def _anchored(document: Document) -> list[tuple[Any, ...]]:
    marked = ((e, [getattr(x, "anchor", None) for x in e.events]) for e in document.entries)
    return [(entry.key, entry.value, anchors) for entry, anchors in marked if any(anchors)]


def _status_when_made(*sides: _Properties) -> _Properties:
    """A machine that died before it pushed has made a task that another has made since."""
    statuses = {side["status"].value: side["status"] for side in sides if "status" in side}
    return next(({"status": statuses[s]} for s in ("ideas", "ready") if s in statuses), {})


def _standing(
    was: _Properties, our: _Properties, their: _Properties
) -> tuple[dict[str, _Property], dict[str, Rivals]]:
    """Where both sides moved a task, its status and what goes with it come from one of them."""
    before, one, two = (
        [side.get(name, _ABSENT).value for name in _STANDING] for side in (was, our, their)
    )
    if all(a == b or c in (a, b) for a, b, c in zip(one, two, before, strict=True)):
        return {}, {}
    are_by_hand = [side[1:4] == before[1:4] and side[0] != "working" for side in (one, two)]
    is_ours = one[0] != before[0] and (
        two[0] in (before[0], "working")
        or (any(are_by_hand) and is_safer("status", one[0], two[0]))
    )
    held, other = (our, their) if is_ours else (their, our)
    rivals = Rivals(*(side.get("status", _ABSENT).value for side in (held, other)))
    is_settled = not any(are_by_hand) or rivals.other in (rivals.held, before[0], "working", None)
    chosen = {name: held.get(name, _ABSENT) for name in _STANDING}
    return chosen, {} if is_settled else {"status": rivals}


def _agreed(before: _Property, one: _Property, two: _Property) -> _Property | None:
    """An edit beats a delete."""
    if one.value == two.value:
        return two if (one.text, one.below) == (before.text, before.below) else one
    for changed, other in ((one, two), (two, one)):
        if other.value == before.value:
            return changed
    return one if two.value is None else two if one.value is None else None


def _listed(before: _Property, one: _Property, two: _Property) -> _Property | None:
    """With what either added, and without what either took out."""
    if not any(isinstance(side.value, list) for side in (before, one, two)):
        return None
    was = [value for value, _ in _items(before)]
    our, their = ([value for value, _ in _items(side)] for side in (one, two))
    kept = [typed for value, typed in _items(two) if value in our or value not in was]
    kept += [typed for value, typed in _items(one) if value not in their and value not in was]
    return _Property(text=_spelled(one.key, kept))


def _items(side: _Property) -> list[tuple[Any, Any]]:
    """Each clean and as typed, so that a link keeps its label."""
    clean, typed = (v if isinstance(v, list) else [v] for v in (side.value, side.typed))
    is_alike = len(clean) == len(typed) and all(isinstance(item, str) for item in typed)
    return [] if side.value is None else list(zip(clean, typed if is_alike else clean, strict=True))


def _properties(kind: Kind, document: Document, *, expands: bool) -> dict[str, _Property]:
    """What stands above the first one has the empty name."""
    source, entries = document.yaml, document.entries
    starts = [*(entry.events[0].start_mark.index for entry in entries), len(source)]
    is_block = all(source[start - 1] == "\n" for start in starts[:-1])
    above = tuple(_COMMENT.findall(source, 0, starts[0]))
    found = {
        "": _Property(below=_lines(source[: starts[0]])[1:] if is_block else (), comments=above)
    }
    for entry, (start, end) in zip(entries, pairwise(starts), strict=True):
        typed, name = resolved(entry.value), schemas.property_name(entry.key)
        name = name if name in schemas.rules(kind) and name not in found else entry.key
        own_end = source.index("\n", entry.end - 1) + 1
        text, below = source[start:own_end].replace("\r\n", "\n"), _lines(source[own_end:end])
        comments = inside = tuple(editing.comments_in(source, entry, end))
        if not is_block or (expands and any(getattr(e, "anchor", None) for e in entry.events)):
            text, below, inside = _spelled(entry.key, typed), (), ()
        inside = inside[: len(inside) - sum("#" in line for line in below)]
        value = _value(kind, name, entry)
        found[name] = _Property(entry.key, text, typed, value, comments, inside, below)
    return found


def _lines(text: str) -> tuple[str, ...]:
    return tuple(text.replace("\r\n", "\n").split("\n")[:-1])


def _value(kind: Kind, name: str, entry: Entry) -> Any:
    with suppress(Invalid, KeyError):
        return values.clean(entry.value, schemas.rules(kind)[name])
    value = resolved(entry.value)
    return None if value in ("", []) else value


def _spelled(key: str, value: Any) -> str:
    name = editing.spelled(key).strip()
    items = value if isinstance(value, list) else [value]
    if all(isinstance(item, str | int | float) for item in items):
        return f"{name}:{editing.spelled(value)}\n"
    return f"{name}: {json.dumps(value, ensure_ascii=False)}\n"
