"""What is uncommitted in a worktree, and which of it may be committed."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hivevault.errors import Refusal, cause_of
from hivevault.publishing import moves
from hivevault.publishing.history import History
from hivevault.publishing.screening import MAX_FILE, SUBMODULE, Screen, too_large
from hivevault.sync import objects
from hivevault.sync.git import Git

_STATUS = ("status", "--porcelain=2", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7}) ")


@dataclass
class Change:
    path: str
    old: str = ""
    """The id of the last commit's version."""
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

    @property
    def is_deletion(self) -> bool:
        return bool(self.old) and (self.is_gone or not (self.staged or self.is_edited))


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
                old=old if int(modes[0]) else "",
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
    found: dict[str, str] = {}
    withheld: dict[str, list[bytes]] = {}
    for change in changes:
        versions: list[bytes] = []
        try:
            for data in _versions(change, git):
                versions.append(data)
            _refuse_if_unfit(change, versions, git, screen, history)
        except _Unfit as unfit:
            found[change.path], withheld[change.path] = str(unfit), versions
    deleted = {c.path: c.old for c in changes if c.is_deletion and c.path not in found}
    return found | {
        old: f"It seems to have moved to {new}, which is left out. If not, commit its deletion."
        for old, new in moves.destinations(git, deleted, withheld).items()
    }


class _Unfit(Exception):
    pass


def _versions(change: Change, git: Git) -> Iterator[bytes]:
    """What would be committed: a staged version that differs, and then the file."""
    path = change.path
    if change.is_repository:
        raise _Unfit("It is a repository of its own. Publish and commit it yourself.")
    if change.staged and change.is_edited:
        if (size := objects.sizes(git, [change.staged])[change.staged]) > MAX_FILE:
            raise _Unfit(too_large(path, size))
        yield from objects.read(git, [change.staged])
    if not change.is_gone and (change.is_edited or change.staged):
        try:
            if (size := os.lstat(git.root / path).st_size) > MAX_FILE:
                raise _Unfit(too_large(path, size))
            yield _content(git.root / path)
        except OSError as error:
            raise _Unfit(f"It cannot be read. {cause_of(error)}") from None


def _refuse_if_unfit(
    change: Change, versions: list[bytes], git: Git, screen: Screen, history: History
) -> None:
    for data in versions:
        if objection := screen.objection_to_file(history, change.path, data):
            raise _Unfit(objection)
    if versions and not change.is_gone and (markers := _markers_in(versions[-1])):
        # Those that are committed are meant, as in a manual or a test.
        before = objects.read(git, [change.old] if change.old else [])
        if markers > sum(map(_markers_in, before)):
            raise _Unfit("It has conflict markers. Resolve them, or commit it yourself.")


def _markers_in(data: bytes) -> int:
    return 0 if b"\0" in data else len(_MARKER.findall(data))


def _content(file: Path) -> bytes:
    mode = file.lstat().st_mode
    if stat.S_ISLNK(mode):
        return os.readlink(os.fsencode(file))
    return file.read_bytes() if stat.S_ISREG(mode) else b""
