"""Brings the vault's files to a commit, and keeps whatever is uncommitted or being typed."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

from hivevault.sync import objects
from hivevault.sync.arrivals import own_action
from hivevault.sync.git import GitBusy, GitError, listed
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.objects import Change
from hivevault.sync.repository import Repository
from hivevault.sync.uncommitted import on_disk, plan, versions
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
        self._brought: set[str] = set()
        self.changes = objects.changes(repository, head, target)
        self.merged: set[str] = set()
        """The files that hold uncommitted edits too."""
        self.conflicts: list[Conflict] = []

    @classmethod
    def cut_off(cls, repository: Repository) -> "Arrival | None":
        if not repository.arrival_journal.exists():
            return None
        heading, *brought = os.fsdecode(repository.arrival_journal.read_bytes()).split("\0")
        head, target, state = [*heading.split(" "), "", ""][:3]
        if not target or not _is_still_due(repository, head, target):
            repository.arrival_journal.unlink()
            return None
        arrival = cls(repository, head, target)
        arrival._writer.recover()
        arrival._is_written = state == _WRITTEN
        arrival._brought = set(brought[:-1])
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
        try:
            self._move_head(self._head, self._target)
        except GitError:
            if (head := repository.head()) == self._head:
                raise
            if _is_still_due(repository, self._head, self._target):
                # Another program has committed meanwhile, perhaps half of what arrived.
                tree = objects.tree_with(repository, head, entries)
                parents = [head, self._target]
                self._move_head(head, repository.commit_tree(tree, parents, "Merge", "localhost"))
        repository.arrival_journal.unlink()

    def _move_head(self, old: str, new: str) -> None:
        move = ("update-ref", "-m", own_action(), "HEAD", new, old)
        _despite_a_lock(lambda: self._repository.run(*move))

    def _journal(self, state: str) -> None:
        draft = self._repository.arrival_journal.with_suffix(".new")
        entries = [f"{self._head} {self._target} {state}", *self._brought, ""]
        draft.write_bytes(os.fsencode("\0".join(entries)))
        draft.replace(self._repository.arrival_journal)

    def _write_the_untouched(self) -> list[str]:
        """Gives the others. Removals come first: on some disks `a` and `A` are one file."""
        ordered = iter(sorted(self.changes, key=lambda path: self.changes[path].new is not None))
        contested = []
        with open(self._repository.arrival_journal, "ab", buffering=0) as journal:
            while batch := list(islice(ordered, _BATCH)):
                for path, (old, new) in versions(self._repository, self.changes, batch).items():
                    try:
                        self._bring(path, old, new)
                        journal.write(os.fsencode(f"{path}\0"))
                    except (Changed, FileExistsError):
                        contested.append(path)
        return contested

    def _bring(self, path: str, old: bytes | None, new: bytes | None) -> None:
        """One that came before a crash may have been edited or renamed since."""
        if path in self._brought:
            return
        if (found := on_disk(self._repository, path)) == old:
            self._put(path, old, new)
        elif found != new or new is None:
            # Where neither has it any more, each may have given it a new name.
            raise Changed(path)

    def _merge(self, contested: list[str], raising: Raising) -> None:
        steps, self.conflicts = plan(self._repository, self._head, self.changes, contested)
        for path, data in map(raising, self.conflicts):
            if on_disk(self._repository, path) is None:
                self._put(path, None, data)
            self.merged.add(path)
        for step in steps:
            self._put(*step)
        self.merged |= {*contested, *(step.path for step in steps)}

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
            self._repository.run("checkout-index", "-z", "--stdin", feed=listed(links))


def _is_still_due(repository: Repository, head: str, target: str) -> bool:
    """Not once it is over, or another program has pulled or gone to another branch."""
    present = repository.head()
    return present == head or repository.merge_base(present, target) == head


def _despite_a_lock(act: Callable[[], object]) -> None:
    deadline = time.monotonic() + _LOCK_PATIENCE
    while time.monotonic() < deadline:
        with suppress(GitBusy):
            act()
            return
        time.sleep(0.05)
    act()
