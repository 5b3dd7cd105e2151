"""What intake offers each board, and how a candidate becomes an idea, once."""

import fcntl
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hivevault import wording
from hivevault.importers.candidates import ID, Candidate, defused, source_of
from hivevault.importers.recognising import Recogniser, Trace
from hivevault.importers.sources import Sources, is_within
from hivevault.records.hive import Hive
from hivevault.vault.inert import JOINER
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.names import fold, safe_title
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem

_LONGEST_TITLE = 100
_LONGEST_BODY = 20 * wording.KB
_MOST_OTHERS = 20


class Board(NamedTuple):
    note: Note
    folders: frozenset[str]
    """Folded."""


def boards_with_intake(hive: Hive) -> list[Board]:
    notes = sorted(hive.vault.index.of_kind(Kind.BOARD), key=lambda note: note.path)
    return [
        Board(note, frozenset(map(fold, note.properties["intake"])))
        for note in notes
        if "intake" in note.properties and not note.problems
    ]


def folders_of(boards: list[Board]) -> frozenset[str]:
    return frozenset(folder for board in boards for folder in board.folders)


def _imported(hive: Hive) -> list[tuple[Note, Trace]]:
    """Each task that intake made, and what it says of where it came from."""
    found = []
    for note in hive.vault.index.naming_source_id():
        if note.kind is not Kind.TASK:
            continue
        if name := note.properties.get("source_id"):
            text, source, others = (
                str(note.properties.get(key, "")) for key in ("source_text", "source", "source_not")
            )
            found.append((note, Trace(str(name), text, source, re.findall(ID, others))))
        elif note.problems and (line := re.search(rf"source_id\W+({ID})", hive.vault.text(note))):
            found.append((note, Trace(line[1])))
    return sorted(found, key=lambda pair: (pair[1].id, pair[0].path))


@contextmanager
def sole_importer(hive: Hive) -> Iterator[None]:
    """Hold it from before making `Offers`, so that the daemon and a command agree."""
    with open(hive.local / "intake.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


class Offers:
    def __init__(self, hive: Hive, sources: Sources) -> None:
        made = _imported(hive)
        self._recogniser = Recogniser(sources)
        self._hive = hive
        self._sources = sources
        self._traces = [trace for _, trace in made]
        now = zip(made, self._recogniser.match(self._traces), strict=True)
        self._known = [(note, trace, candidate) for (note, trace), candidate in now if candidate]
        self.ideas = {trace.id: note.path for note, trace in made}
        """The path of the task that each id became."""
        self.ideas |= {candidate.id: note.path for note, _, candidate in self._known}

    def strayed(self) -> list[tuple[Note, Candidate]]:
        """The tasks whose `source` names no note of the intake folders, each with its item."""
        return [(note, c) for note, trace, c in self._known if not self._recogniser.home(trace)]

    def to(self, board: Board) -> list[Candidate]:
        """By source and line."""
        notes = self._sources.notes
        paths = sorted(path for path, note in notes.items() if note.candidates)
        if board.folders != self._sources.folders:
            paths = [path for path in paths if is_within(path, board.folders)]
        return [c for path in paths for c in notes[path].candidates if c.id not in self.ideas]

    def problems(self, board: Board) -> list[Problem]:
        line = self._hive.vault.index.line_of(board.note, "intake")
        fix = "Name a folder of the vault that is outside Hive/ and not hidden"
        return [
            Problem(board.note.path, line, f"intake finds no folder {folder!r}", fix)
            for folder in board.note.properties["intake"]
            if fold(folder) in self._sources.missing
        ] + [p for p in self._sources.problems if is_within(p.path, board.folders)]

    def now(self, listed: list[Trace]) -> list[Candidate | None]:
        """What lines of an earlier list are now: never an item that was imported beside them."""
        return self._recogniser.match(
            [
                line._replace(
                    others={*line.others, *(t.id for t in self._traces if line.id in t.others)}
                )
                for line in listed
            ]
        )

    def take(self, candidate: Candidate, board: Board) -> str:
        """The idea's path. It is written in one step, and is the only record of the import."""
        from hivevault.board import cards

        if candidate.id not in self.ideas:
            title = _title(candidate)
            whole = [] if title == candidate.text else [candidate.text, ""]
            body = defused(wording.clipped("\n".join([*whole, *candidate.details]), _LONGEST_BODY))
            properties = {
                "board": link_to(board.note.path) or board.note.title,
                "due": candidate.due,
                "priority": candidate.priority,
                "source": source_of(candidate),
                "source_text": candidate.wording,
                "source_id": candidate.id,
                "source_not": " ".join(self._recogniser.lookalikes(candidate, _MOST_OTHERS))
                or None,
                "id": self._hive.unused_id("t", candidate.id),
            }
            self.ideas[candidate.id] = cards.add(
                self._hive, title, body, "ideas", **properties
            ).path
        return self.ideas[candidate.id]


def _title(candidate: Candidate) -> str:
    """Without tags, addresses and emphasis, which the body keeps."""
    text = re.sub(r"\]\([^()]*\)", "]", candidate.wording.replace(JOINER, ""))
    text = re.sub(r"(?<!\S)#[^\W\d]\S*|https?://\S+|[*\[\]]|==|~~", "", text)
    title = safe_title(text, 2 * _LONGEST_TITLE)
    if len(title) > _LONGEST_TITLE:
        title = title[:_LONGEST_TITLE].rsplit(" ", 1)[0]
    return safe_title(title) or "Idea"
