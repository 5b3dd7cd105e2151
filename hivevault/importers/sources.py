"""Reads the notes in intake folders, and later only those that have changed."""

import os
import time
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hivevault.importers.candidates import Candidate, candidates_in, closed_in
from hivevault.vault import indexing, scanning
from hivevault.vault.layout import HIVE
from hivevault.vault.names import fold, is_note
from hivevault.vault.problems import Problem, Unreadable

_LOOK_AGAIN = 0
# Parsing is slower when system calls come between one note and the next.
_BATCH = 64


class _Source(NamedTuple):
    stamp: int
    candidates: list[Candidate]


def is_within(path: str, folders: Collection[str]) -> bool:
    """`folders` are folded. One may also name a single note."""
    path = fold(path)
    return any(f == "." or path.startswith(f"{f}/") or path in (f, f"{f}.md") for f in folders)


class Sources:
    def __init__(self, root: Path) -> None:
        self.notes: dict[str, _Source] = {}
        self.folders: Collection[str] = ()
        """Those of the last sweep that ended."""
        self.problems: list[Problem] = []
        self.missing: set[str] = set()
        self.edition = 0
        """Goes up when the notes, problems or missing folders are found changed."""
        self._root = str(root)
        self._closed: dict[str, list[str]] = {}

    def sweep(self, folders: Collection[str]) -> Iterator[None]:
        """Yields often, so that it can be done in parts. It takes effect at its end."""
        notes: dict[str, _Source] = {}
        problems: list[Problem] = []
        missing = set(folders) - {"."}
        paths = self._walk(folders, missing, problems)
        while batch := list(islice(paths, _BATCH)):
            changed = []
            for path in batch:
                try:
                    if known := self._unchanged(path):
                        notes[path] = known
                    else:
                        changed.append((path, *self._read(path)))
                except FileNotFoundError:
                    continue
                except Unreadable as error:
                    problems.append(error.at(os.fsencode(path).decode(errors="replace")))
                yield
            for path, text, status in changed:
                notes[path] = self._parsed(path, text, status)
                yield
        problems.sort()
        self.edition += (notes, problems, missing) != (self.notes, self.problems, self.missing)
        self.notes, self.problems, self.missing = notes, problems, missing
        self.folders = folders

    def look_again(self, path: str) -> list[Candidate]:
        """What one note of the last sweep has now. If it cannot be read, a sweep says why."""
        if not (known := self.notes.get(path)):
            return []
        if not self._unchanged(path):
            try:
                self.notes[path] = self._parsed(path, *self._read(path))
            except (FileNotFoundError, Unreadable):
                return []
            self.edition += self.notes[path] != known
        return self.notes[path].candidates

    def closed_in(self, path: str) -> list[str]:
        """The text of a note's finished items. Few are asked for, so a sweep keeps none."""
        if path not in self._closed:
            try:
                self._closed[path] = closed_in(self._read(path)[0])
            except (FileNotFoundError, Unreadable):
                return []
        return self._closed[path]

    def _unchanged(self, path: str) -> _Source | None:
        if known := self.notes.get(path):
            try:
                if known.stamp == scanning.stamp_of(os.lstat(f"{self._root}/{path}")):
                    return known
            except OSError:
                pass  # Reading it says why.
        return None

    def _parsed(self, path: str, text: str, status: os.stat_result) -> _Source:
        self._closed.pop(path, None)
        stamp = _LOOK_AGAIN if scanning.is_racy(status, time.time()) else scanning.stamp_of(status)
        return _Source(stamp, candidates_in(path, text))

    def _read(self, path: str) -> tuple[str, os.stat_result]:
        try:
            data, status = indexing.load(self._root, path)
            path.encode()
            if b"\0" not in data[:2]:  # UTF-16 without a BOM would decode.
                # Text from a web page has no-break spaces, also behind its bullets.
                return data.decode().replace("\xa0", " "), status
        except Unreadable as error:
            raise Unreadable(1, error.cause, "Intake passes over it until that is mended") from None
        except UnicodeEncodeError:
            raise Unreadable(1, "the file's name is not UTF-8 text", "Rename it") from None
        except UnicodeDecodeError:
            pass
        raise Unreadable(1, "the note is not UTF-8 text", "Save it as UTF-8")

    def _walk(
        self, folders: Collection[str], missing: set[str], problems: list[Problem]
    ) -> Iterator[str]:
        """From the top, so that a folder is found in any letter case, and read only once."""
        pending = [("", "." in folders)]
        while pending:
            prefix, is_chosen = pending.pop()
            try:
                entries = list(os.scandir(f"{self._root}/{prefix}"))
            except OSError as error:
                place = os.fsencode(prefix).decode(errors="replace") or "."
                cause = f"the folder cannot be opened: {error.strerror}"
                problems.append(Problem(place, 1, cause, "Mend its access"))
                continue
            for entry in entries:
                path = prefix + entry.name
                if entry.name[0] == "." or path == HIVE:
                    continue
                if missing:
                    missing -= {fold(path), fold(path).removesuffix(".md")}
                is_inside = is_chosen or is_within(path, folders)
                if not is_inside and not any(f.startswith(f"{fold(path)}/") for f in folders):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending.append((f"{path}/", is_inside))
                elif is_note(path) or (entry.is_symlink() and os.path.isdir(entry)):
                    yield path
