"""A person's worktrees, and how to move a branch that one of them may have checked out."""

from pathlib import Path
from typing import NamedTuple

from hivevault.sync.git import Git

HEADS = "refs/heads/"
# A worktree in a rebase or bisect is detached, and will later go back to the branch named here.
_LEFT_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class Worktree(NamedTuple):
    git: Git
    branch: str | None
    is_locked: bool

    @property
    def is_there(self) -> bool:
        return (self.git.root / ".git").exists()

    @property
    def held_branch(self) -> str | None:
        """The one that it is on, or is rebasing or bisecting."""
        if self.branch or not self.is_there:
            return self.branch
        files = (self.git.git_dir / name for name in _LEFT_BRANCH)
        names = (file.read_text("utf-8", "surrogateescape") for file in files if file.exists())
        return next((name.strip().removeprefix(HEADS) for name in names), None)


def of(git: Git) -> list[Worktree]:
    found = []
    for entry in git.run("worktree", "list", "--porcelain").strip().split("\n\n"):
        fields = dict(line.partition(" ")[::2] for line in entry.split("\n"))
        # Where the git directory is kept elsewhere, git names that in place of the checkout.
        root = git.root if Path(fields["worktree"]) == git.git_dir else Path(fields["worktree"])
        branch = fields.get("branch", "").removeprefix(HEADS)
        if "bare" not in fields:
            found.append(Worktree(git.at(root), branch or None, "locked" in fields))
    return found


def holding(git: Git, branch: str) -> Worktree | None:
    return next((worktree for worktree in of(git) if worktree.held_branch == branch), None)


def advance(git: Git, branch: str, tip: str, commit: str) -> None:
    """Only ever forward, and never over a file that the person has changed."""
    if worktree := holding(git, branch):
        worktree.git.refuse_if_unfinished()
        worktree.git.run("merge", "-q", "--ff-only", "--no-overwrite-ignore", commit)
    else:
        git.run("update-ref", HEADS + branch, commit, tip)


def withdraw(git: Git, branch: str, commit: str) -> None:
    """Removes a merged branch of ours, unless the person has it checked out or added to it."""
    if not holding(git, branch):
        git.succeeds("update-ref", "-d", HEADS + branch, commit)
