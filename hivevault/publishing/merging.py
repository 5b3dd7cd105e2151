"""Merges from git's objects alone, and finds the branches that fit with few runs of the checks."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hivevault import wording
from hivevault.publishing.report import Branch
from hivevault.sync.code_store import Conflict
from hivevault.sync.git import Git, GitError


class Merged(NamedTuple):
    commit: str
    refused: dict[Branch, str]


class Merger:
    def __init__(self, git: Git, machine: str, objection_to: Callable[[str], str | None]) -> None:
        self._git, self._machine, self._objection_to = git, machine, objection_to

    def merge(self, onto: str, branch: Branch) -> str:
        """A commit that has both. Raises Conflict."""
        if onto == branch.commit:
            return onto
        try:
            base = self._git.run("merge-base", onto, branch.commit)
        except GitError:
            raise Conflict(
                "The two have no commit in common, or a shallow clone lacks it."
            ) from None
        if base in (onto, branch.commit):
            return onto if base == branch.commit else branch.commit
        merging = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages")
        try:
            tree = self._git.run(*merging, onto, branch.commit).partition("\0")[0]
        except GitError as error:
            clashing = wording.listed(os.fsdecode(error.output).split("\0")[1:-1])
            cause = f"The changes conflict in {clashing}." if clashing else "The changes conflict."
            raise Conflict(cause if error.output else str(error)) from None
        making = ("commit-tree", "-p", onto, "-p", branch.commit, "-m", f"Merge {branch.name}")
        return self._git.run(*self._git.identity(self._machine), *making, tree)

    def merge_all(self, onto: str, branches: Sequence[Branch]) -> Merged:
        """All that do not conflict. Nothing is checked."""
        refused = {}
        for branch in branches:
            try:
                onto = self.merge(onto, branch)
            except Conflict as conflict:
                refused[branch] = f"{conflict} Merge it yourself."
        return Merged(onto, refused)

    def merge_passing(self, onto: str, branches: Sequence[Branch]) -> Merged:
        """`onto` is known to pass. A group that fails is halved, until one branch is to blame."""
        merged = self.merge_all(onto, branches)
        if merged.commit == onto or not (objection := self._objection_to(merged.commit)):
            return merged
        if len(branches) == 1:
            return Merged(onto, {branches[0]: objection})
        first = self.merge_passing(onto, branches[: len(branches) // 2])
        second = self.merge_passing(first.commit, branches[len(branches) // 2 :])
        return Merged(second.commit, first.refused | second.refused)
