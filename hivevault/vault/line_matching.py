"""Finds the lines that two texts share. difflib takes quadratic time where lines repeat."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise

Lines = Sequence[str]
_Pair = tuple[int, int]
# The search for the fewest edits starts afresh after this many, which bounds its cost a line.
_HORIZON = 32


class LineMatcher(SequenceMatcher[str]):
    """By the lines that each text has once, and between those by the fewest edits."""

    def __init__(self, isjunk: None, a: Lines, b: Lines) -> None:
        super().__init__()
        self._one, self._two = a, b

    def get_matching_blocks(self) -> list[Match]:
        one, two = self._one, self._two
        anchors = [(-1, -1), *_anchors(one, two), (len(one), len(two))]
        blocks: list[list[int]] = []
        for (x, y), (next_x, next_y) in pairwise(anchors):
            between = _between(one[x + 1 : next_x], two[y + 1 : next_y])
            pairs = [(x + 1 + i, y + 1 + j) for i, j in between]
            for i, j in pairs + [(next_x, next_y)] * (next_x < len(one)):
                if blocks and i - blocks[-1][0] == j - blocks[-1][1] == blocks[-1][2]:
                    blocks[-1][2] += 1
                else:
                    blocks.append([i, j, 1])
        return [*(Match(*block) for block in blocks), Match(len(one), len(two), 0)]


def _anchors(one: Lines, two: Lines) -> list[_Pair]:
    """The most lines that are unique in both and in the same order."""
    in_one, in_two = Counter(one), Counter(two)
    places = {x: at for at, x in enumerate(two) if in_one[x] == in_two[x] == 1 and x.strip()}
    ends: list[int] = []
    ranked = []
    for at, line in enumerate(one):
        if line in places:
            rank = bisect(ends, places[line])
            ends[rank : rank + 1] = [places[line]]
            ranked.append((rank, at, places[line]))
    chain: list[_Pair] = []
    for rank, x, y in reversed(ranked):
        if rank == len(ends) - 1 - len(chain):
            chain.append((x, y))
    return chain[::-1]


def _between(one: Lines, two: Lines) -> list[_Pair]:
    if not (shared := set(one) & set(two)):
        return []
    xs, ys = ([at for at, line in enumerate(side) if line in shared] for side in (one, two))
    return [(xs[x], ys[y]) for x, y in _aligned([one[x] for x in xs], [two[y] for y in ys])]


def _aligned(one: Lines, two: Lines) -> Iterator[_Pair]:
    x = y = 0
    while x < len(one) and y < len(two):
        runs = _furthest(one, two, x, y)
        for start, end, offset in runs:
            yield from ((at, at - offset) for at in range(start, end))
        x, y = runs[-1][1], runs[-1][1] - runs[-1][2]


def _furthest(one: Lines, two: Lines, x: int, y: int) -> tuple[tuple[int, int, int], ...]:
    """Myers's search. A run of equal lines is its start and end in `one`, and how far ahead."""
    starts: dict[int, tuple[int, tuple[tuple[int, int, int], ...]]] = {x - y: (x, ())}
    for _ in range(_HORIZON):
        paths = []
        for offset, (start, runs) in starts.items():
            end, limit = start, min(len(one), len(two) + offset)
            while end < limit and one[end] == two[end - offset]:
                end += 1
            paths.append((*runs, (start, end, offset)))
            if end == len(one) and end - offset == len(two):
                return paths[-1]
        starts = {}
        for path in paths:
            _, end, offset = path[-1]
            for start, to in ((end + 1, offset + 1), (end, offset - 1)):
                is_inside = start <= len(one) and start - to <= len(two)
                if is_inside and start > starts.get(to, (-1,))[0]:
                    starts[to] = start, path
    return max(paths, key=lambda path: 2 * path[-1][1] - path[-1][2])
