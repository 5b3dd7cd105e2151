"""Brings the vault's files to a commit, and keeps whatever is uncommitted or being typed."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

from hivevault.sync import objects
from hivevault.sync.arrivals import own_action
from hivevault.sync.git import GitBusy, GitError
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.objects import Change
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE, is_vault
from hivevault.vault.writing import Changed, Writer

Raising = Callable[[Conflict], tuple[str, bytes]]
"""Gives the path and text of the proposal for a conflict."""

_BATCH = 100
_TRIES = 50
_LOCK_PATIENCE = 3.0
_WRITTEN = "written"


class Arrival:
    """After a crash at any point, `cut_off` gives it again. Hold the repository's turn."""

    def __init__(self, repository: Repository, head: str, target: str) -> None:
        self._repository = repository
        self._head, self._target = head, target
        self._writer = Writer(repository.root, only_in_hive=False)
        self._is_written = False
        self.changes = objects.changes(repository, head, target)
        self.merged: set[str] = set()
        """The files that hold uncommitted edits too."""
        self.conflicts: list[Conflict] = []

    @classmethod
    def cut_off(cls, repository: Repository) -> "Arrival | None":
        if not repository.arrival_journal.exists():
            return None
        head, target, state = [*repository.arrival_journal.read_text().split(" "), "", ""][:3]
        if head != repository.head() or not target:
            # It was over, or another program has committed since, and the next merge has it all.
            repository.arrival_journal.unlink()
            return None
        arrival = cls(repository, head, target)
        arrival._writer.recover()
        arrival._is_written = state == _WRITTEN
        return arrival

    def write_files(self, raising: Raising) -> None:
        if self._is_written:
            return
        if self._head and not is_vault(self._repository.root):
            raise GitBusy("The vault is away.")
        self._journal("")
        try:
            contested = self._write_the_untouched()
            for _ in range(_TRIES if contested else 0):
                with suppress(Changed, FileExistsError):
                    self._merge(contested, raising)
                    break
            else:
                if contested:
                    raise GitBusy(f"{contested[0]} keeps changing.")
        finally:
            self._writer.collect_late_saves(finally_=True)
        self._journal(_WRITTEN)

    def conclude(self) -> None:
        repository = self._repository
        entries = {path: change.new for path, change in self.changes.items()}
        listing = objects.index_lines(repository, entries)
        _despite_a_lock(
            lambda: repository.top.run("update-index", "-z", "--index-info", feed=listing)
        )
        self._check_out_links()
        move = ("update-ref", "-m", own_action(), "HEAD", self._target, self._head)
        try:
            _despite_a_lock(lambda: repository.run(*move))
        except GitError:
            if repository.head() == self._head:
                raise
        repository.arrival_journal.unlink()

    def _journal(self, state: str) -> None:
        draft = self._repository.arrival_journal.with_suffix(".new")
        draft.write_text(f"{self._head} {self._target} {state}")
        draft.replace(self._repository.arrival_journal)

    def _write_the_untouched(self) -> list[str]:
        """Gives the others. Removals come first: on some disks `a` and `A` are one file."""
        ordered = iter(sorted(self.changes, key=lambda path: self.changes[path].new is not None))
        contested = []
        while batch := list(islice(ordered, _BATCH)):
            for path, (old, new) in self._versions(batch).items():
                try:
                    if (found := self._on_disk(path)) != new:
                        if found != old:
                            raise Changed(path)
                        self._put(path, old, new)
                except (Changed, FileExistsError):
                    contested.append(path)
        return contested

    def _merge(self, contested: list[str], raising: Raising) -> None:
        from hivevault.sync.merging.files import merge_files

        versions = self._versions(contested)
        ours = {path: self._on_disk(path) for path in contested}
        theirs = {path: new for path, (_, new) in versions.items()}
        if None in ours.values():
            ours |= {path: self._on_disk(path) for path in self._untracked_notes()}
        if None in theirs.values():
            added = (path for path, change in self.changes.items() if change.old is None)
            theirs |= {path: self._on_disk(path) for path in added if path not in theirs}
        base = {path: old for path, (old, _) in versions.items()}
        on_disk = {path: data for path, data in theirs.items() if path not in ours} | ours
        outcome = merge_files(*map(_present, (base, ours, theirs)))
        # What is kept beside a file is there before that file changes.
        files = dict(map(raising, outcome.conflicts)) | outcome.files
        for path in sorted(files, key=lambda p: (files[p] is None, p in on_disk)):
            if path in on_disk:
                self._put(path, on_disk[path], files[path])
            elif self._on_disk(path) is None:
                self._put(path, None, files[path])
        self.merged, self.conflicts = {*files, *contested}, outcome.conflicts

    def _versions(self, paths: Iterable[str]) -> dict[str, tuple[bytes | None, bytes | None]]:
        """Old and new. Links and submodules count as absent."""
        changes = {path: self.changes[path] for path in paths}
        data = objects.contents(self._repository, ((p, e) for p, c in changes.items() for e in c))
        return {p: (data.get((p, c.old)), data.get((p, c.new))) for p, c in changes.items()}

    def _on_disk(self, path: str) -> bytes | None:
        file = self._repository.root / path
        with suppress(FileNotFoundError):
            return file.read_bytes() if file.is_file() and not file.is_symlink() else None
        return None

    def _put(self, path: str, present: bytes | None, data: bytes | None) -> None:
        file, change = self._repository.root / path, self.changes.get(path, Change(None, None))
        if present == data:
            return
        if data is None:
            self._writer.withdraw(path, present or b"")
            self._remove_emptied_folders(path)
            return
        if present is None:
            if change.old and not change.old.is_file and file.is_symlink():
                file.unlink()
            self._writer.create(path, data)
        else:
            self._writer.replace(path, present, data)

    def _remove_emptied_folders(self, path: str) -> None:
        """As git does. Those directly in Hive/ stay, or they would seem to be away."""
        with suppress(OSError):
            while (path := path.rpartition("/")[0]) and path.rpartition("/")[0] != HIVE != path:
                os.rmdir(self._repository.root / path)

    def _check_out_links(self) -> None:
        """And sets who may run a file. Neither holds anything that was typed."""
        links = []
        for path, (old, new) in self.changes.items():
            file = self._repository.root / path
            if old and not old.is_file and file.is_symlink():
                file.unlink()
            if new and not new.is_file and not os.path.lexists(file):
                links.append(path)
            elif new and new.mode != (old.mode if old else "100644") and file.is_file():
                mode = file.stat().st_mode & 0o666
                file.chmod(mode | (mode & 0o444) >> 2 if new.mode == "100755" else mode)
        if links:
            feed = os.fsencode("".join(f"{path}\0" for path in links))
            self._repository.run("checkout-index", "-z", "--stdin", feed=feed)

    def _untracked_notes(self) -> list[str]:
        listing = ("ls-files", "--others", "--exclude-standard", "-z", "--", "*.md")
        paths = self._repository.run(*listing).split("\0")[:-1]
        return [path for path in paths if path not in self.changes]


def _present(side: dict[str, bytes | None]) -> dict[str, bytes]:
    return {path: data for path, data in side.items() if data is not None}


def _despite_a_lock(act: Callable[[], object]) -> None:
    deadline = time.monotonic() + _LOCK_PATIENCE
    while time.monotonic() < deadline:
        with suppress(GitBusy):
            act()
            return
        time.sleep(0.05)
    act()
