"""Finds an item again after its note was edited or renamed."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from hivevault.importers.candidates import Candidate, defused, words_in
from hivevault.importers.sources import Sources
from hivevault.vault import links
from hivevault.vault.inert import JOINER
from hivevault.vault.names import fold

_ALIKE = 0.75
_MOST_WORDS = 30
_MOST_COMPARED = 200


class Trace(NamedTuple):
    """What was written down about an item, in an idea or on a ticked line."""

    id: str
    text: str = ""
    source: str = ""
    """A link or a path."""
    others: Collection[str] = ()
    """The ids of items that stood beside it, and so are no later form of it."""


def likeness(one: str, other: str) -> float:
    """1 for the same words, down to 0 for more than a light rewording."""
    first, second = _words(one), _words(other)
    if first == second:
        return 1 if first or one == other else 0
    fewer, more = sorted((set(first), set(second)), key=len)
    matcher = SequenceMatcher(None, " ".join(first), " ".join(second), autojunk=False)
    if fewer <= more and len(fewer) >= max(2, len(more) / 3):
        return max(_ALIKE, matcher.ratio())
    return ratio if matcher.quick_ratio() >= _ALIKE and (ratio := matcher.ratio()) >= _ALIKE else 0


class Recogniser:
    """Remembers what it looked up, so make a new one after a sweep."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources

    @cached_property
    def candidates(self) -> dict[str, Candidate]:
        return {c.id: c for note in self._sources.notes.values() for c in note.candidates}

    def match(self, traces: Sequence[Trace]) -> list[Candidate | None]:
        """What each trace is now. The surer ways go first, and no candidate is given twice."""
        found = [self.candidates.get(trace.id) for trace in traces]
        taken = {candidate.id for candidate in found if candidate}
        for way in (self._at_home, self._elsewhere):
            for place, trace in enumerate(traces):
                if not found[place] and trace.text and (candidate := way(trace, taken)):
                    found[place] = candidate
                    taken.add(candidate.id)
        return found

    def lookalikes(self, candidate: Candidate, most: int) -> list[str]:
        """The ids of those that could later be mistaken for it, the nearest first."""
        note = self._sources.notes.get(candidate.source)
        text, beside = candidate.wording, note.candidates[:_MOST_COMPARED] if note else []
        near = {c.id: c for c in (*beside, *self._sharing_words(text)) if c.id != candidate.id}
        twins = [
            c.id for c in self._by_block.get(candidate.block or "", ()) if c.id != candidate.id
        ]
        alike = (c.id for c in near.values() if c.id not in twins and likeness(text, c.wording))
        return list(islice(chain(twins, alike), most))

    def home(self, trace: Trace) -> str | None:
        """Obsidian may have rewritten the link, to the note's new name alone."""
        target = links.target_of(trace.source)
        if f"{target}.md" in self._sources.notes:
            return f"{target}.md"
        return links.best_match(target, "", self._paths_by_name.get(links.name_in(target), ()))

    def _at_home(self, trace: Trace, taken: set[str]) -> Candidate | None:
        if not (home := self.home(trace)):
            return None
        near = [c for c in self._sources.notes[home].candidates if c.id not in taken]
        if marked := [c for c in near if c.block and f"#^{c.block}|" in trace.source]:
            return marked[0]
        best = self._best(trace, near)
        is_same = best and likeness(trace.text, best.wording) == 1
        return best if is_same or not self._is_closed(trace, home) else None

    def _elsewhere(self, trace: Trace, taken: set[str]) -> Candidate | None:
        """A note that has gone may have been renamed. From one that is there, a line may move."""
        home = self.home(trace)
        if home and self._is_closed(trace, home):
            return None
        if block := re.search(r"#\^([^|\]]+)", trace.source):
            others = set(map(words_in, trace.others))
            for marked in self._by_block.get(block[1], ()):
                if marked.id not in taken and words_in(marked.id) not in others:
                    return marked
        near = (c for c in self._sharing_words(trace.text) if c.id not in taken)
        return self._best(trace, (c for c in near if not home or _is_kept(trace.text, c.wording)))

    def _best(self, trace: Trace, among: Iterable[Candidate]) -> Candidate | None:
        was = fold(links.target_of(trace.source))

        def rank(candidate: Candidate) -> tuple[float, float, str]:
            alike = likeness(trace.text, candidate.wording)
            kinship = alike and SequenceMatcher(None, was, fold(candidate.source)).ratio()
            return alike, kinship, candidate.id

        other_words = set(map(words_in, trace.others)) - {words_in(trace.id)}
        possible = (c for c in among if c.id not in trace.others)
        best = max(
            (c for c in possible if words_in(c.id) not in other_words), key=rank, default=None
        )
        return best if best and rank(best)[0] else None

    def _is_closed(self, trace: Trace, home: str) -> bool:
        words = _words(trace.text)
        return any(_words(defused(text)) == words for text in self._sources.closed_in(home))

    def _sharing_words(self, text: str) -> list[Candidate]:
        """Those with the most of its rarest words, which spares comparing it with every one."""
        groups = (self._by_word.get(word, ()) for word in sorted(set(_words(text))))
        shared: dict[str, int] = defaultdict(int)
        for group in sorted(filter(None, groups), key=len)[:4]:
            for name in group:
                shared[name] += 1
        names = sorted(shared, key=lambda name: (-shared[name], name))[:_MOST_COMPARED]
        return [self.candidates[n] for n in names if 2 * shared[n] >= shared[names[0]]]

    @cached_property
    def _by_block(self) -> dict[str, list[Candidate]]:
        found = defaultdict(list)
        for candidate in sorted(c for c in self.candidates.values() if c.block):
            found[candidate.block or ""].append(candidate)
        return found

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for candidate in self.candidates.values():
            for word in set(_words(candidate.text)):
                found[word].append(candidate.id)
        return found

    @cached_property
    def _paths_by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._sources.notes:
            found[links.name_in(path)].append(path)
        return found


def _is_kept(was: str, now: str) -> bool:
    """The same words, with at most one more."""
    old, new = _words(was), _words(now)
    return old == new or any(new[:n] + new[n + 1 :] == old for n in range(len(new)))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text.replace(JOINER, "")))[:_MOST_WORDS]
