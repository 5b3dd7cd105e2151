"""A vault: its notes to look up, read and write."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.vault import absence, indexing, links, scanning
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.vault.note import Note
from hivevault.vault.problems import Unreadable
from hivevault.vault.writing import Changed, Writer

if TYPE_CHECKING:
    from hivevault.vault.editing import Changes
    from hivevault.vault.files import FileFinder
    from hivevault.vault.following import Follower


class Vault:
    """Look-ups answer from the index, so `refresh` the folders that you are about to ask about.

    The modules that parse and emit YAML are imported on first use, as most commands need neither.
    """

    def __init__(self, root: Path, index_file: Path, *, is_stale: bool = False) -> None:
        """A stale one answers from the index alone, and has no bodies."""
        self.is_stale = is_stale
        self.root = root
        self.index = Index(index_file)
        self.writer = Writer(root)
        self._written: list[Note] | None = None
        self._follower: Follower | None = None

    def close(self) -> None:
        if self._follower:
            self._follower.close()
        self.writer.collect_late_saves(finally_=True)
        self.index.db.close()

    def warm_up(self) -> None:
        """For a process that will wait and must then be quick: load what is loaded on first use."""
        from hivevault.vault import editing, markdown, reading

        text = editing.compose({"assignee": "[[Name]]"}, "[[Link]]")
        reading.read("", Kind.TASK, text.encode())
        markdown.link_targets(text)
        self.files.resolve(["Link"], "")

    def follow(self) -> None:
        """For a process that lasts: from now on, refreshing a folder costs only what has changed.

        Where the system cannot vouch that it has told of every change, folders are still scanned.
        """
        if sys.platform == "linux":
            from hivevault.vault.following import Follower

            with suppress(OSError):
                self._follower = Follower(str(self.root))

    def refresh(self, *paths: str, is_sure: bool = False) -> list[Note]:
        """Returns the former state of the notes that changed or went. May raise Away."""
        if self.is_stale:
            return []
        root = str(self.root)
        if self._follower is None:
            return indexing.refresh(self.index, root, map(str, paths), is_sure=is_sure)
        if Kind.RECEIPT in paths:
            absence.refuse_if_output_is_away(self.index, root, is_sure=is_sure)
        (version,) = self.index.db.execute("PRAGMA data_version").fetchone()
        with self._follower.narrowed(map(str, paths), version) as due:
            return indexing.refresh(self.index, root, due, is_sure=is_sure)

    def reopen_index(self) -> None:
        self.index.db.close()
        self.index = Index(self.index.file)
        self.__dict__.pop("files", None)

    @cached_property
    def files(self) -> "FileFinder":
        from hivevault.vault.files import FileFinder

        return FileFinder(self.root, self.index)

    def find(self, name: str, *kinds: Kind) -> Note:
        """The one note that a person means by a title, an id or a path."""
        target = links.target_of(os.fsencode(name).decode(errors="replace"))
        if os.path.isfile(name) and Path(name).resolve().is_relative_to(self.root):
            target = links.target_of(str(Path(name).resolve().relative_to(self.root)))
        for kind in kinds:
            named = self.index.named(kind, links.name_in(target))
            found = [note for note in named if links.best_match(target, "", [note.path])]
            found = [n for n in found if n.path[:-3] == target] or found
            found = found or self.index.with_id(kind, target)
            if len(found) == 1:
                return found[0]
            if found:
                paths = wording.listed(sorted(note.path for note in found), "or")
                raise Refusal(f"{name!r} could be {paths}. Name it by its path.")
        raise Refusal(self._not_found(name, kinds))

    def text(self, note: Note) -> str:
        """Raises Changed if the file is no longer the version that `note` describes."""
        return self._data(note).decode(errors="replace")

    def body(self, note: Note) -> str:
        """With plain line ends. Where the properties cannot be read, it is the whole text."""
        text = self.text(note)[-note.body_length :] if note.has_body else ""
        return text.removeprefix("\ufeff").replace("\r\n", "\n")

    def create(self, path: str, properties: "Changes", body: str) -> Note:
        """Raises FileExistsError rather than overwrite."""
        from hivevault.vault.editing import compose

        data = compose(properties, body).encode()
        indexing.expect_write(self.index, path, data)
        self.writer.create(path, data)
        return self._reread(path)

    def edit(self, note: Note, changes: "Changes", append: str = "") -> Note:
        """Writes only if something differs. Raises Changed if `note` is out of date."""
        from hivevault.vault.editing import edit

        if note.problems:
            raise Refusal(f"{note.problems[0]} hivevault leaves it alone until then.")
        changes = {n: v for n, v in changes.items() if note.properties.get(n) != v}
        if not changes and not append:
            return note
        return self.rewrite(note, edit(self.text(note), changes, append))

    def splice(self, note: Note, start: int, end: int, new: str) -> Note:
        """Replace that part of what `body` gives. Every other byte stays."""
        text, body = self.text(note), self.body(note)

        def in_text(position: int) -> int:
            # Counted from the end, where the two agree but for their line ends.
            after = body[position:].split("\n")
            rest = text.split("\n")[-len(after) :]
            to_line_end = len(after[0]) + (len(after) > 1 and rest[0].endswith("\r"))
            return len(text) - sum(len(line) + 1 for line in rest[1:]) - to_line_end

        new = new.replace("\n", "\r\n") if "\r\n" in text else new
        return self.rewrite(note, text[: in_text(start)] + new + text[in_text(end) :])

    def rewrite(self, note: Note, text: str) -> Note:
        """Replace a note's whole text. Raises Changed if `note` is out of date."""
        before, after = self._data(note), text.encode()
        if before.decode(errors="replace").encode() != before:
            raise Refusal(f"{note.path} is not UTF-8 text, so it is left alone. Save it as UTF-8.")
        indexing.expect_write(self.index, note.path, after)
        try:
            self.writer.replace(note.path, before, after)
        except Changed:
            self.refresh(note.path)
            raise
        return self._reread(note.path)

    @contextmanager
    def noting_writes(self) -> Iterator[list[Note]]:
        """Gathers each note as it is written."""
        self._written = written = list[Note]()
        try:
            yield written
        finally:
            self._written = None

    def mark_settled(self, paths: Iterable[str]) -> None:
        indexing.mark_settled(self.index, paths)

    def _data(self, note: Note) -> bytes:
        if self.is_stale:
            return b""
        try:
            data, _ = indexing.load(str(self.root), note.path)
            if scanning.digest_of(data) == note.digest:
                return data
        except Unreadable as error:
            if error.cause == note.digest:
                return b""
        except FileNotFoundError:
            pass
        self.refresh(note.path)
        raise Changed(note.path)

    def _reread(self, path: str) -> Note:
        self.refresh(path)
        if note := self.index.note(path):
            if self._written is not None:
                self._written.append(note)
            return note
        raise Changed(path)

    def _not_found(self, name: str, kinds: tuple[Kind, ...]) -> str:
        from difflib import get_close_matches

        kind = kinds[0]
        titles = self.index.titles(kind)
        near = [title for title in titles if fold(name) in title][:3]
        near = near or get_close_matches(fold(name), titles[:5000], n=1)
        guesses = [repr(self.index.named(kind, title)[0].title) for title in near]
        hint = f"Did you mean {wording.listed(guesses, 'or')}? " if guesses else ""
        has_list = kind in (Kind.TASK, Kind.PROPOSAL)
        where = f"`hivevault {kind.noun} list`" if has_list else f"{kind}/"
        return f"No {kind.noun} is named {name!r}. {hint}See {where}."
