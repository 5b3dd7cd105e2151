"""Commits a worktree's changes without writing to any of its files.

The commits are made from a copy of the index. The real index and the branch then follow by steps
that each leave an ordinary state, and that each fail if somebody else has got there first.
"""

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.publishing.changes import Change
from hivevault.publishing.history import paths_between
from hivevault.sync.git import GitError, listed
from hivevault.sync.worktrees import HEADS, Worktree

_HOOK_SECONDS = 600
# Or git would write a part of the copy into the repository.
_WHOLE = ("-c", "core.splitIndex=false")


class Capture:
    def __init__(self, worktree: Worktree, scratch: Path, machine: str, *, is_dry: bool) -> None:
        self._worktree, self._git = worktree, worktree.git
        self._ref = HEADS + worktree.branch if worktree.branch else "HEAD"
        self._machine, self._is_dry = machine, is_dry
        self._message = scratch / "message"
        try:
            self.head = self._git.run("rev-parse", "--verify", "-q", self._ref)
        except GitError:
            raise Refusal("Its branch has no commit yet. Make the first one.") from None
        (index := scratch / "index").unlink(missing_ok=True)
        if not (self._git.git_dir / "index").exists():
            raise Refusal("Nothing is checked out in it.")
        # With its time, by which git knows whose timestamps are too recent to be believed.
        shutil.copy2(self._git.git_dir / "index", index)
        self.draft = self._git.with_variables(GIT_INDEX_FILE=str(index))

    def commit(self, changes: Sequence[Change], withheld: Collection[str]) -> str:
        """Gives the new tip. What is withheld stays as it is, staged or not."""
        draft, taken = self.draft, [c for c in changes if c.path not in withheld]
        unstaged = [
            f"{c.committed}\t{c.path}" for c in changes if c.committed and c.path in withheld
        ]
        self._update(unstaged, "--index-info")
        staged_tree, parent = draft.run(*_WHOLE, "write-tree"), self.head
        # A staged version that the file no longer has exists nowhere else.
        if any(change.staged and change.is_edited for change in taken):
            parent = self._commit(staged_tree, parent, "Capture staged changes")
        self._update([c.path for c in taken if c.is_gone], "--force-remove", "--stdin")
        edited = [c.path for c in taken if c.is_edited and not c.is_gone]
        self._update(edited, "--add", "--remove", "--replace", "--stdin")
        self._hook("pre-commit")
        tree = draft.run(*_WHOLE, "write-tree")
        if withheld:
            self._refuse_if_swept_in(tree, withheld)
        if parent == self.head and tree == draft.run("rev-parse", f"{parent}^{{tree}}"):
            return parent
        names = wording.listed([change.path for change in taken], most=3)
        commit = self._commit(tree, parent, wording.one_line(f"Capture changes to {names}", 72))
        if not self._is_dry:
            self._refuse_if_overtaken()
            self._move(self.head, parent)
            if announced := [change.path for change in taken if change.is_announced]:
                self._git.run(
                    "update-index", "-z", "--force-remove", "--stdin", feed=listed(announced)
                )
            self._git.run("read-tree", "-m", "-i", staged_tree, tree)
            self._move(parent, commit)
        return commit

    def _update(self, lines: list[str], *options: str) -> None:
        if lines:
            self.draft.run(*_WHOLE, "update-index", "-z", *options, feed=listed(lines))

    def _commit(self, tree: str, parent: str, subject: str) -> str:
        self._message.write_text(f"{subject}\n", "utf-8", "replace")
        self._hook("prepare-commit-msg", str(self._message), "message")
        self._hook("commit-msg", str(self._message))
        making = ("commit-tree", "-p", parent, "-F", str(self._message), tree)
        return self._git.run(*self._git.identity(self._machine), *making)

    def _hook(self, name: str, *arguments: str) -> None:
        if self._is_dry:
            return
        try:
            self.draft.with_variables(GIT_EDITOR=":").run(
                *("hook", "run", "--ignore-missing", name, "--", *arguments),
                patience=lambda: _HOOK_SECONDS,
                with_hooks=True,
            )
        except GitError as error:
            raise Refusal(f"Your {name} hook refused its changes. {error}") from None

    def _refuse_if_swept_in(self, tree: str, withheld: Collection[str]) -> None:
        """By a hook that stages everything, or a file that takes a folder's place."""
        paths = {path.removesuffix("/") for path in withheld}
        if swept := sorted(paths & paths_between(self._git, self.head, tree)):
            raise Refusal(
                f"A commit of its changes would take {wording.listed(swept)} along. "
                "Settle what is left out first."
            )

    def _refuse_if_overtaken(self) -> None:
        self._git.refuse_if_unfinished()
        now = self._git.run("rev-parse", "HEAD", "--symbolic-full-name", "HEAD").split("\n")
        if now != [self.head, self._ref]:
            raise Refusal("Somebody committed or switched branches in it meanwhile. Publish again.")

    def _move(self, old: str, new: str) -> None:
        if new != old:
            self._git.run("update-ref", "--no-deref", "-m", "commit: publish", self._ref, new, old)
