"""Finds branches that the main line has taken in under other ids, by a squash or a rebase."""

from collections import defaultdict
from contextlib import suppress

from hivevault.publishing.history import files_in, paths_between
from hivevault.sync.git import Git, GitError


class Absorption:
    """To merge one again would undo what the main line has since done to its change."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._paths: dict[str, set[str]] = defaultdict(set)
        self._known: dict[tuple[str, str], bool] = {}

    def commit_with(self, tip: str, main_line: list[str]) -> str | None:
        """The first of the main line's commits to which a merge of `tip` would add nothing."""
        order = ("--topo-order", "--reverse")
        if not (since := self._git.run("rev-list", *order, *main_line, f"^{tip}").split()):
            return None
        try:
            base = self._git.run("merge-base", tip, *main_line)
        except GitError:
            return None
        changed = paths_between(self._git, base, tip)
        for file in files_in(self._git, [c for c in since if c not in self._paths]):
            self._paths[file.commit].add(file.path)
        # A merge is slow, so none is tried before the main line has touched each of the files.
        untouched = set(changed)
        for commit in since:
            touched = self._paths[commit] & changed
            untouched -= touched
            if touched and not untouched and self._has(commit, tip):
                return commit
        return None

    def _has(self, commit: str, tip: str) -> bool:
        if (commit, tip) not in self._known:
            self._known[commit, tip] = False
            with suppress(GitError):
                tree = self._git.run("merge-tree", "--write-tree", commit, tip)
                self._known[commit, tip] = tree == self._git.run("rev-parse", f"{commit}^{{tree}}")
        return self._known[commit, tip]
