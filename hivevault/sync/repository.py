"""Commits Hive/ in whatever repository holds the vault, and touches nothing else in it."""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.vault.layout import HIVE
from hivevault.vault.writing import SCRATCH

if TYPE_CHECKING:
    from git import Git

# Git hosts refuse larger files, and one in the history would block every later push.
MAX_COMMITTED_BYTES = 100 * wording.MB
# As a pattern: `git add` fails when a path that it ignores is named outright, even to exclude it.
_OURS = ("--", HIVE, f":(exclude){SCRATCH.replace('.', '[.]')}/*")
# Nobody is there to answer a signing prompt, and a hook could stage the person's other notes.
_UNATTENDED = ("core.hooksPath=/dev/null", "commit.gpgSign=false", "core.safecrlf=false")
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


class GitError(Refusal):
    pass


class GitBusy(GitError):
    """Another program is at work in the repository. Its lock is never ours to delete."""


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.git("rev-parse", "--absolute-git-dir"))

    def holds_hive(self) -> bool:
        """False outside any repository, and inside one that ignores this vault."""
        is_inside = self.succeeds("rev-parse", "--git-dir")
        return is_inside and not self.succeeds("check-ignore", "-q", f"{HIVE}/Settings.md")

    def create(self, git_dir: Path | None = None) -> None:
        if git_dir:
            git_dir.parent.mkdir(parents=True, exist_ok=True)
        separate = [f"--separate-git-dir={git_dir}"] if git_dir else []
        self.git("-c", "init.defaultBranch=main", "init", "-q", *separate)

    def commit(self, message: str, machine_name: str) -> bool:
        """Says whether there was anything to commit. What is staged elsewhere stays staged."""
        for marker, operation in _UNFINISHED.items():
            if (self.git_dir / marker).exists():
                raise GitBusy(f"A git {operation} is under way. Finish or abort it.")
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        changes = [change for change in self.git("status", *options, *_OURS).split("\0") if change]
        if any("U" in change[:2] or change[:2] in ("AA", "DD") for change in changes):
            raise GitBusy(f"Git has unresolved conflicts in {HIVE}/. Resolve them.")
        unfit = [change[3:] for change in changes if self._is_unfit(change[3:])]
        if len(unfit) == len(changes):
            return False
        paths = (*_OURS, *(f":(top,exclude,literal){path}" for path in unfit))
        try:
            self.git("add", "--all", "--ignore-errors", *paths)
        except GitError as error:
            # A name that git refuses is left out, and the rest is staged.
            if "invalid path" not in str(error):
                raise
        if self.succeeds("diff", "--cached", "--quiet", *paths):
            return False
        self.git(*self._identity(machine_name), "commit", "-q", "--only", "-m", message, *paths)
        return True

    def git(self, *arguments: str) -> str:
        status, output, complaint = self._execute(arguments)
        if status == 0:
            return output
        if lock := re.search(r"Unable to create '(.*\.lock)': File exists", complaint):
            raise GitBusy(f"Git is locked by {lock[1]}. If no git program is running, delete it.")
        if "not a git repository" in complaint:
            raise GitError("The vault has no git repository. Run `hivevault init` to make one.")
        raise GitError(f"Git said: {wording.one_line(complaint or output, 400)}")

    def succeeds(self, *arguments: str) -> bool:
        return self._execute(arguments)[0] == 0

    @cached_property
    def _top(self) -> Path:
        return Path(self.git("rev-parse", "--show-toplevel"))

    def _is_unfit(self, path: str) -> bool:
        """One huge or unreadable file, or a repository inside Hive/, must not stop every commit."""
        file = self._top / path
        if not os.path.isfile(file) or file.is_symlink():
            return path.endswith("/")
        return file.stat().st_size > MAX_COMMITTED_BYTES or not os.access(file, os.R_OK)

    def _identity(self, machine_name: str) -> list[str]:
        if self.succeeds("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"):
            return []
        return ["-c", "user.name=hivevault", "-c", f"user.email=hivevault@{machine_name}"]

    def _execute(self, arguments: tuple[str, ...]) -> tuple[int, str, str]:
        options = [word for setting in _UNATTENDED for word in ("-c", setting)]
        command = ["git", "--no-optional-locks", *options, *arguments]
        # In a session of its own, git finishes and drops its lock even if hivevault is killed.
        return self._runner.execute(
            command, with_extended_output=True, with_exceptions=False, start_new_session=True
        )

    @cached_property
    def _runner(self) -> "Git":
        if not shutil.which("git"):
            raise GitError("git is not on PATH. Install it, so that the vault has a history.")
        # Set when hivevault is started from a git hook; they would aim every command elsewhere.
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            os.environ.pop(name, None)
        from git import Git

        return Git(self.root)
