"""The place on this machine where one repository is published from, by one publish at a time."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.host import trees
from hivevault.publishing.source import Source
from hivevault.records.hive import Hive
from hivevault.runs.folders import RunFolder
from hivevault.sync.code_store import CodeStore
from hivevault.sync.git import Git
from hivevault.sync.remote import NO_PROMPTS
from hivevault.vault.scanning import digest_of


class Stage(NamedTuple):
    git: Git
    folder: RunFolder
    store: CodeStore
    """It borrows the repository's objects. A dry run writes its own ones only here."""
    is_partial: bool

    def check_out(self, commit: str, target: Path, branch: str) -> None:
        if self.is_partial:
            # A diff has git fetch, all at once, the files that a partial clone lacks.
            nothing = self.git.run("hash-object", "-t", "tree", "--stdin")
            self.git.run("diff-tree", "-r", "--shortstat", nothing, commit)
        self.store.check_out(commit, target, branch, depth=1)


@contextmanager
def opened(hive: Hive, source: Source, *, is_dry: bool) -> Iterator[Stage]:
    """Clears away what a publish that was killed has left. The log stays until the next one."""
    name = digest_of(os.fsencode(source.shared_dir))[:12]
    folder = RunFolder(hive.local / "publishing", name, name)
    with _turn(source):
        trees.remove(folder.path)
        folder.open()
        try:
            store = CodeStore(folder.scratch / "store.git")
            objects = store.folder / "objects"
            (objects / "info/alternates").write_bytes(os.fsencode(source.shared_dir / "objects"))
            if (source.shared_dir / "shallow").exists():
                shutil.copy(source.shared_dir / "shallow", store.folder)
            # A push sends the real objects, so those are the ones to search and check.
            git = Git(source.root).with_variables(GIT_NO_REPLACE_OBJECTS="1", **NO_PROMPTS)
            git = git.with_variables(GIT_OBJECT_DIRECTORY=str(objects)) if is_dry else git
            yield Stage(git, folder, store, any(source.shared_dir.glob("objects/pack/*.promisor")))
        finally:
            folder.close()


@contextmanager
def _turn(source: Source) -> Iterator[None]:
    """The lock is on the git directory itself: it needs no file, and ends with the process."""
    descriptor = os.open(source.shared_dir, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Refusal(f"Another publish of {source.root} is under way. Wait for it.") from None
        yield
    finally:
        os.close(descriptor)
