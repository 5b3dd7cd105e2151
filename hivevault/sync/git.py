"""Runs git with nobody watching."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from hivevault import wording
from hivevault.errors import Refusal

# Nobody is there to answer a signing prompt.
_UNATTENDED = (
    *("commit.gpgSign=false", "push.gpgSign=false", "core.safecrlf=false"),
    *("merge.autoStash=false", "submodule.recurse=false", "core.quotePath=false"),
)
# One could stage the person's other work.
_NO_HOOKS = "core.hooksPath=/dev/null"
_GLANCE_SECONDS = 0.2
_QUIET = {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0"}
_ISOLATED = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
_UNFINISHED = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}


Patience = Callable[[], float]
"""How many seconds a command may take. It is asked again and again."""


class Options(TypedDict, total=False):
    feed: bytes
    patience: Patience
    with_hooks: bool


class GitError(Refusal):
    def __init__(self, message: str, status: int | None = None, output: bytes = b"") -> None:
        super().__init__(message)
        self.status = status
        self.output = output


class GitBusy(GitError):
    """Another program is at work in the repository. Its lock is never ours to delete."""


class Unfinished(GitBusy):
    """It waits for a person, so there is no point in waiting for it."""


class Git:
    def __init__(self, root: Path, *, isolated: bool = False) -> None:
        """An `isolated` one ignores the person's configuration, whose filters a tree could name."""
        self.root = root
        self._variables = _QUIET | (_ISOLATED if isolated else {})

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.run("rev-parse", "--absolute-git-dir"))

    def with_variables(self, **variables: str) -> Self:
        other = copy(self)
        other._variables = self._variables | variables
        return other

    def at(self, root: Path) -> "Git":
        """In another folder, with the same variables."""
        return Git(root).with_variables(**self._variables)

    def run(self, *arguments: str, **options: Unpack[Options]) -> str:
        return os.fsdecode(self.data(*arguments, **options)).removesuffix("\n")

    def data(self, *arguments: str, **options: Unpack[Options]) -> bytes:
        status, output, complaint = self._execute(arguments, **options)
        if status == 0:
            return output
        if lock := re.search(r"Unable to create '(.*\.lock)': File exists", complaint):
            raise GitBusy(f"Git is locked by {lock[1]}. If no git program is running, delete it.")
        said = complaint or output[-2000:].decode(errors="replace")
        raise GitError(f"Git said: {wording.one_line(said, 400).rstrip('.')}.", status, output)

    def succeeds(self, *arguments: str) -> bool:
        return self._execute(arguments)[0] == 0

    def identity(self, machine_name: str) -> list[str]:
        """Options that give a commit an author where none is configured."""
        own = ["-c", "user.name=hivevault", "-c", f"user.email=hivevault@{machine_name}"]
        return [] if self._has_identity else own

    @cached_property
    def _has_identity(self) -> bool:
        return self.succeeds("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT")

    def refuse_if_unfinished(self) -> None:
        for marker, operation in _UNFINISHED.items():
            if (self.git_dir / marker).exists():
                raise Unfinished(f"A git {operation} is under way. Finish or abort it.")

    def _execute(
        self,
        arguments: tuple[str, ...],
        *,
        feed: bytes = b"",
        patience: Patience | None = None,
        with_hooks: bool = False,
    ) -> tuple[int, bytes, str]:
        settings = _UNATTENDED if with_hooks else (*_UNATTENDED, _NO_HOOKS)
        options = [word for setting in settings for word in ("-c", setting)]
        if not shutil.which("git"):
            raise GitError("git is not on PATH. Install it.")
        if not self.root.is_dir():
            raise GitError(f"{self.root} is not a folder.")
        # Set when hivevault is started from a git hook; they would aim every command elsewhere.
        for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
            os.environ.pop(name, None)
        began = time.monotonic()
        # In a session of its own, git has no terminal to ask on, and it finishes and drops its
        # lock even if hivevault is killed.
        with self._started(["git", *options, *arguments], start_new_session=True) as process:
            while True:
                try:
                    output, complaint = process.communicate(feed, patience and _GLANCE_SECONDS)
                    return process.returncode, output, complaint.decode(errors="replace")
                except subprocess.TimeoutExpired:
                    if patience and (waited := time.monotonic() - began) > patience():
                        os.killpg(process.pid, signal.SIGTERM)
                        raise GitError(f"No answer came in {wording.duration(waited)}.") from None

    @contextmanager
    def _started(self, command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
        import git

        started = git.Git(self.root).execute(
            command, env=self._variables, istream=subprocess.PIPE, as_process=True, **options
        )
        with started.proc as process:
            yield process


def listed(paths: Iterable[str]) -> bytes:
    """For a command that reads paths with `-z --stdin`."""
    return os.fsencode("".join(f"{path}\0" for path in paths))
