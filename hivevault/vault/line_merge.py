"""Merges two edits of one text, line by line. No line that either wrote is left out."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from merge3 import Merge3

from hivevault.vault.line_matching import LineMatcher, Lines

_SAME_WORD = re.compile(r"\S?\w")
_ITEM_MARKS = ("- ", "* ", "+ ", "|")


class Clash(NamedTuple):
    """Two rewordings of one passage. Both stay, the first above the second."""

    first: str
    second: str


class _Edit(NamedTuple):
    start: int
    end: int
    lines: Lines


def merge_text(base: str | None, first: str, second: str) -> tuple[str, list[Clash]]:
    """With the line ends of `second`. Without a `base`, what both have stands in for it."""
    one, two = _lines(first), _lines(second)
    merged, clashes = list[str](), list[Clash]()
    was = _shared(one, two) if base is None else _lines(base)
    matcher: Any = LineMatcher
    for group in Merge3(was, one, two, sequence_matcher=matcher).merge_groups():
        merged += _woven(*group[1:], clashes) if group[0] == "conflict" else group[1]
    is_open = merged and not (first.endswith("\n") or second.endswith("\n"))
    newline = "\r\n" if "\r\n" in second else "\n"
    text = "".join(line + newline for line in merged)
    return text.removesuffix(newline) if is_open else text, clashes


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def _shared(one: Lines, two: Lines) -> list[str]:
    blocks = LineMatcher(None, one, two).get_matching_blocks()
    runs = (one[start : start + size] for start, _, size in blocks)
    return [line for run in runs if any(map(str.strip, run)) for line in run]


def _woven(base: Lines, one: Lines, two: Lines, clashes: list[Clash]) -> Iterator[str]:
    """merge3 also calls it a conflict when two edits only touch."""
    sides = enumerate(_edits(base, lines) for lines in (one, two))
    edits = deque(sorted((e.start, e.end, side, e.lines) for side, made in sides for e in made))
    position = 0
    while edits:
        start, end, *_ = edits[0]
        overlapping = [edits.popleft()]
        while edits and (edits[0][0] < end or edits[0][1] == start):
            overlapping.append(edits.popleft())
            end = max(end, overlapping[-1][1])
        first, second = ([x for e in overlapping if e[2] == s for x in e[3]] for s in (0, 1))
        yield from base[position:start]
        position = end
        if whole := [b for a, b in ((second, first), (first, second)) if _is_within(a, b)]:
            yield from max(whole, key=lambda lines: len("\n".join(lines)))
            continue
        if len({side for begin, stop, side, lines in overlapping if lines and stop > begin}) > 1:
            clashes.append(Clash("\n".join(first), "\n".join(second)))
        yield from _both(first, second)
    yield from base[position:]


def _edits(base: Lines, lines: Lines) -> Iterator[_Edit]:
    for action, start, end, at, to in LineMatcher(None, base, lines).get_opcodes():
        if action == "replace" and end - start == to - at:
            yield from (_Edit(start + n, start + n + 1, [lines[at + n]]) for n in range(to - at))
        elif action != "equal":
            yield _Edit(start, end, lines[at:to])


def _is_within(lines: Lines, others: Lines) -> bool:
    """Each in its order, or as the start of a line that was typed further."""
    rest = iter(others)
    return all(
        any(other == line or _goes_on(line.rstrip(), other) for other in rest)
        for line in lines
        if line.strip()
    )


def _goes_on(line: str, other: str) -> bool:
    """`Pay 100` and `Pay 10.50` are no continuations of `Pay 10`."""
    return other.startswith(line) and not _SAME_WORD.match(other, len(line))


def _both(first: Lines, second: Lines) -> list[str]:
    """A heading that both added stands once. A quote answers what is above it, so it leads."""
    pairs = takewhile(
        lambda pair: pair[0] == pair[1] and not pair[0].lstrip().startswith(("```", "~~~", ">")),
        zip(first, second, strict=False),
    )
    opening = [line for line, _ in pairs]
    upper, lower = sorted(
        (first[len(opening) :], second[len(opening) :]),
        key=lambda lines: not "".join(lines).startswith(">"),
    )
    is_list = upper[-1].lstrip().startswith(_ITEM_MARKS) and lower[0].startswith(_ITEM_MARKS)
    needs_gap = opening[-1:] == [""] and upper[-1] and lower[0] and not is_list
    return [*opening, *upper, *([""] if needs_gap else []), *lower]
