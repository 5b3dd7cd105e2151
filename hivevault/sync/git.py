"""Runs git with nobody watching."""

import os
import re
import shutil
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hivevault import wording
from hivevault.errors import Refusal

if TYPE_CHECKING:
    import git

# Nobody is there to answer a signing prompt, and a hook could stage the person's other work.
_UNATTENDED = (
    *("core.hooksPath=/dev/null", "commit.gpgSign=false", "core.safecrlf=false"),
    *("merge.autoStash=false", "submodule.recurse=false", "core.quotePath=false"),
)
_ISOLATED = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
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


class Git:
    def __init__(self, root: Path, *, isolated: bool = False) -> None:
        """An `isolated` one ignores the person's configuration, whose filters a tree could name."""
        self.root = root
        self._variables = {"GIT_TERMINAL_PROMPT": "0", **(_ISOLATED if isolated else {})}

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.run("rev-parse", "--absolute-git-dir"))

    def run(self, *arguments: str) -> str:
        return os.fsdecode(self.data(*arguments)).removesuffix("\n")

    def data(self, *arguments: str) -> bytes:
        status, output, complaint = self._execute(arguments)
        if status == 0:
            return output
        if lock := re.search(r"Unable to create '(.*\.lock)': File exists", complaint):
            raise GitBusy(f"Git is locked by {lock[1]}. If no git program is running, delete it.")
        said = complaint or output[-2000:].decode(errors="replace")
        raise GitError(f"Git said: {wording.one_line(said, 400).rstrip('.')}.")

    def succeeds(self, *arguments: str) -> bool:
        return self._execute(arguments)[0] == 0

    def identity(self, machine_name: str) -> list[str]:
        """Options that give a commit an author where none is configured."""
        if self.succeeds("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT"):
            return []
        return ["-c", "user.name=hivevault", "-c", f"user.email=hivevault@{machine_name}"]

    def refuse_if_unfinished(self) -> None:
        for marker, operation in _UNFINISHED.items():
            if (self.git_dir / marker).exists():
                raise GitBusy(f"A git {operation} is under way. Finish or abort it.")

    def _execute(self, arguments: tuple[str, ...]) -> tuple[int, bytes, str]:
        options = [word for setting in _UNATTENDED for word in ("-c", setting)]
        # In a session of its own, git finishes and drops its lock even if hivevault is killed.
        return self._runner.execute(
            ["git", "--no-optional-locks", *options, *arguments],
            env=self._variables,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
            start_new_session=True,
        )

    @cached_property
    def _runner(self) -> "git.Git":
        if not shutil.which("git"):
            raise GitError("git is not on PATH. Install it.")
        if not self.root.is_dir():
            raise GitError(f"{self.root} is not a folder.")
        # Set when hivevault is started from a git hook; they would aim every command elsewhere.
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            os.environ.pop(name, None)
        import git

        return git.Git(self.root)
