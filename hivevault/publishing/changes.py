"""What is uncommitted in a worktree, and which of it may be committed."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from hivevault.errors import Refusal, cause_of
from hivevault.publishing.history import History
from hivevault.publishing.screening import MAX_FILE, SUBMODULE, Screen, too_large
from hivevault.sync import objects
from hivevault.sync.git import Git

_STATUS = ("status", "--porcelain=2", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")


@dataclass
class Change:
    path: str
    committed: str = ""
    """Where it is staged, the last commit's mode and id for it."""
    staged: str = ""
    """The id of a staged version."""
    is_edited: bool = False
    """Whether the file differs from the index."""
    is_gone: bool = False
    is_announced: bool = False
    """By `git add --intent-to-add`."""
    is_repository: bool = False


def changes_in(git: Git) -> list[Change]:
    found: dict[str, Change] = {}
    for entry in git.run(*_STATUS).split("\0")[:-1]:
        if entry.startswith("u"):
            raise Refusal("It has unresolved conflicts. Resolve them.")
        if entry.startswith("?"):
            change = found.setdefault(entry[2:], Change(entry[2:]))
            change.is_edited, change.is_repository = True, entry.endswith("/")
        elif entry.startswith("1"):
            _, letters, _, *modes, old, staged, path = entry.split(" ", 8)
            in_index, in_files = letters[0], letters[1]
            found[path] = Change(
                path,
                committed=f"{modes[0]} {old}" if in_index != "." else "",
                staged=staged if in_index not in ".D" else "",
                is_edited=in_files != ".",
                is_gone=in_files == "D",
                is_announced=in_files == "A",
                is_repository=SUBMODULE in modes,
            )
    return list(found.values())


def objections(changes: list[Change], git: Git, screen: Screen, history: History) -> dict[str, str]:
    """By path. Files are read before git stores them, so that a secret never becomes an object."""
    found = {}
    for change in changes:
        if change.is_repository:
            found[change.path] = "It is a repository of its own. Publish and commit it yourself."
        elif objection := _objection(change, git, screen, history):
            found[change.path] = objection
    return found


def _objection(change: Change, git: Git, screen: Screen, history: History) -> str | None:
    path, versions = change.path, []
    if change.staged and change.is_edited:
        if (size := objects.sizes(git, [change.staged])[change.staged]) > MAX_FILE:
            return too_large(path, size)
        versions += objects.read(git, [change.staged])
    if not change.is_gone and (change.is_edited or change.staged):
        try:
            if (size := os.lstat(git.root / path).st_size) > MAX_FILE:
                return too_large(path, size)
            versions.append(_content(git.root / path))
        except OSError as error:
            return f"It cannot be read. {cause_of(error)}"
    found = (screen.objection_to_file(history, path, data) for data in versions)
    return next(filter(None, found), None)


def _content(file: Path) -> bytes:
    mode = file.lstat().st_mode
    if stat.S_ISLNK(mode):
        return os.readlink(os.fsencode(file))
    return file.read_bytes() if stat.S_ISREG(mode) else b""
