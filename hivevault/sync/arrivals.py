"""Tells which notes git brought, by a pull, merge or checkout, as opposed to typing."""

import os

from hivevault.sync.git import GitError
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE

_TAIL_BYTES = 8192


def own_action() -> str:
    """In the reflog, for what this process has brought and so knows of."""
    return f"hivevault sync {os.getpid()}"


class Arrivals:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        try:
            self._reflog = repository.git_dir / "logs" / "HEAD"
        except GitError:
            self._reflog = repository.root / ".git" / "logs" / "HEAD"
        self._size_seen = 0

    def since_last_asked(self) -> set[str]:
        """Costs one stat while HEAD stays where it is. The first call covers HEAD's last move."""
        try:
            size = self._reflog.stat().st_size
            if size == self._size_seen:
                return set()
            has_grown = 0 < self._size_seen < size
            with self._reflog.open("rb") as reflog:
                reflog.seek(self._size_seen if has_grown else max(size - _TAIL_BYTES, 0))
                entries = reflog.read().decode(errors="replace").splitlines()
            self._size_seen = size
            return self._brought_by(entries if has_grown else entries[-1:])
        except (OSError, GitError):
            return set()

    def _brought_by(self, entries: list[str]) -> set[str]:
        brought: set[str] = set()
        for entry in entries:
            moves, _, action = entry.partition("\t")
            if action and not action.startswith("commit") and action != own_action():
                old, new = moves.split()[:2]
                is_clone = not old.strip("0")
                brought |= self._names("ls-files") if is_clone else self._differing(old, new)
        return brought - self._differing("HEAD") if brought else brought

    def _differing(self, *commits: str) -> set[str]:
        return self._names("diff", "--name-only", "--relative", "--no-renames", *commits)

    def _names(self, *arguments: str) -> set[str]:
        return set(self._repository.run(*arguments, "-z", "--", HIVE).split("\0")) - {""}
