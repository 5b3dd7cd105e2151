"""Finds in git the version that two versions of a note both began as."""

import os
import re
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from hivevault.governance.versions import Pair, lines_in
from hivevault.sync import objects
from hivevault.sync.git import GitError
from hivevault.sync.repository import Repository
from hivevault.vault import document
from hivevault.vault.layout import Kind
from hivevault.vault.problems import Unreadable
from hivevault.vault.reading import first_conflict_marker

_MOST_VERSIONS = 30
# For a line that both sides replaced. Its words are not to come back by way of a proposal.
_GONE = "(gone)"


class Ancestry:
    def __init__(self, repository: Repository | None, pair: Pair) -> None:
        self._repository = repository
        self._pair = pair
        self._path = pair.note.path
        self._ours, self._theirs = set(lines_in(pair.ours)), set(lines_in(pair.theirs))
        self._disputed = {line for line in self._ours ^ self._theirs if line.strip()}

    def base(self) -> str | None:
        """Without one, every row of a ledger is kept, and a stop holds."""
        kind = self._pair.note.kind
        if kind is Kind.LEDGER or (base := self._recorded() or self._guessed()) is None:
            return None
        top, body = _parts(base)
        if kind is Kind.SETTINGS:
            top = [line for line in top if not re.match(r"(?i)\W?stopped\W?\s*:", line)]
        known = self._ours | self._theirs
        return "\n".join([*top, *(x if x in known or not x.strip() else _GONE for x in body)])

    def versions(self) -> list[str]:
        """All that git has had lately."""
        return [*filter(None, self._stages), *(text for _, text in self._history)]

    def _recorded(self) -> str | None:
        if self._pair.copy:
            return None
        if any(self._stages):
            return self._stages[0]
        marked = list(takewhile(lambda entry: first_conflict_marker(entry[1]), self._history))
        if self._repository and marked and len(parents := marked[-1][0]) == 2:
            fork = self._repository.merge_base(*parents)
            return self._texts([fork])[0] if fork else None
        return self._pair.shown_base

    def _guessed(self) -> str | None:
        """The earliest that it can be. From a later one, an addition looks like a deletion."""
        older: list[str] = []
        for _, text in reversed(self._history):
            has = self._disputed.intersection(lines_in(text))
            if has in (self._disputed & self._ours, self._disputed & self._theirs) and has:
                break
            older += [] if first_conflict_marker(text) else [text]
        if not older:
            return None
        shared = self._ours & self._theirs
        best = max(range(len(older)), key=lambda n: len(shared.intersection(lines_in(older[n]))))
        # Markers hide which of the other lines are one side's. And a commit may hold both the
        # last of what is shared and the first of what is not.
        sure = set(lines_in(older[max(best - 1, 0)])) if self._pair.copy else set()
        top, body = _parts(older[best])
        return "\n".join([*top, *(x for x in body if x in sure or x not in self._disputed)])

    @cached_property
    def _stages(self) -> list[str | None]:
        return self._texts([":1", ":2", ":3"])

    @cached_property
    def _history(self) -> list[tuple[list[str], str]]:
        """Each version with its commit's parents, the latest first."""
        commits = []
        with suppress(GitError):  # There is no commit yet.
            log = ("log", f"-{_MOST_VERSIONS}", "--topo-order", "--no-follow", "--format=%H %P")
            arguments = ("--literal-pathspecs", *log, "--no-show-signature", "--", self._path)
            found = self._repository.run(*arguments) if self._repository else ""
            commits = [line.split() for line in found.splitlines()]
        texts = self._texts([commit[0] for commit in commits])
        return [(commit[1:], text) for commit, text in zip(commits, texts, strict=True) if text]

    def _texts(self, revisions: list[str]) -> list[str | None]:
        if not (self._repository and revisions) or "\n" in self._path:
            return [None] * len(revisions)
        path = self._repository.from_top(self._path)
        feed = os.fsencode("".join(f"{revision}:{path}\n" for revision in revisions))
        found = self._repository.top.run("cat-file", "--batch-check", feed=feed).split("\n")
        blobs = (re.fullmatch(r"(\w+) blob \d+", line) for line in found)
        wanted = [(self._path, objects.Entry("100644", b[1]) if b else None) for b in blobs]
        data = objects.contents(self._repository, wanted)
        return [data[key].decode(errors="replace") if key in data else None for key in wanted]


def _parts(text: str) -> tuple[list[str], list[str]]:
    """The lines of the properties, and those of the body."""
    lines, count = lines_in(text), 0
    with suppress(Unreadable):
        count = "".join(document.split(text)[:3]).count("\n")
    return lines[:count], lines[count:]
