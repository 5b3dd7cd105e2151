"""The remote branch that a repository is published to."""

import re
from contextlib import suppress

from hivevault.errors import Refusal
from hivevault.publishing.task_work import TASK_PREFIX
from hivevault.sync.git import Git, GitError
from hivevault.sync.remote import unreachable
from hivevault.sync.worktrees import HEADS

_ANSWER_SECONDS, _TRANSFER_SECONDS = 60, 3600
_ALONE = ("-q", "--recurse-submodules=no")
_FETCH = ("fetch", *_ALONE, "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc")


class Upstream:
    def __init__(self, git: Git, branch: str | None, *, is_dry: bool) -> None:
        """Without a `branch`, it is the remote's default one, else the current one."""
        self._git = git
        self._is_dry = is_dry
        current = git.run("branch", "--show-current")
        self.remote = self._remote_for(branch)
        default, tips = self._listing()
        self.branch = branch or default or current
        if not self.branch:
            raise Refusal(
                f"{git.root} is on no branch, and {self.remote} has no default one. "
                "Check one out, or give the project a `branch`."
            )
        if self.branch.startswith(TASK_PREFIX):
            raise Refusal(f"{self.branch} is a task's branch. Give the project another `branch`.")
        self.tip = self._fetched(tips)
        """Empty while the remote has no such branch."""

    def __str__(self) -> str:
        return f"{self.remote}/{self.branch}"

    def refresh(self) -> None:
        self.tip = self._fetched(self._listing()[1])

    def push(self, commit: str) -> bool:
        """False if the remote has moved meanwhile."""
        try:
            # The person's own hook may scan what goes out, or upload large files.
            self._git.run(
                *("push", *_ALONE, "--no-follow-tags", "--"),
                *(self.remote, f"{commit}:{HEADS}{self.branch}"),
                patience=lambda: _TRANSFER_SECONDS,
                with_hooks=True,
            )
        except GitError as error:
            before = self.tip
            self.refresh()
            if self.tip != before:
                return self.tip == commit
            said = re.sub(r"(?<=://)[^/\s@]+@", "", str(error))
            raise Refusal(
                f"The push to {self} was refused. {said} If the branch is protected, give the "
                "project a `branch` that you may push to."
            ) from None
        self.tip = commit
        return True

    def _remote_for(self, branch: str | None) -> str:
        """The upstream of the project's branch, else `origin`, else the only remote."""
        remotes = self._git.run("remote").splitlines()
        with suppress(GitError):
            if branch and (named := self._git.run("config", f"branch.{branch}.remote")) in remotes:
                return named
        if "origin" in remotes or len(remotes) == 1:
            return "origin" if "origin" in remotes else remotes[0]
        if remotes:
            raise Refusal(
                "There are several remotes, and none is `origin`. Give the project a `branch` "
                "that has an upstream."
            )
        raise Refusal(f"{self._git.root} has no remote. Add one with `git remote add origin URL`.")

    def _listing(self) -> tuple[str, dict[str, str]]:
        """The default branch, and the tip of each ref."""
        listing = self._ask(
            _ANSWER_SECONDS, "ls-remote", "--symref", "--", self.remote, "HEAD", f"{HEADS}*"
        )
        default = re.search(rf"(?m)^ref: {HEADS}(.+)\tHEAD$", listing)
        tips = {ref: tip for tip, ref in re.findall(r"(?m)^(\w+)\t(.+)$", listing)}
        return default[1] if default else "", tips

    def _fetched(self, tips: dict[str, str]) -> str:
        ref = HEADS + self.branch
        tip = tips.get(ref, "")
        if tip and not self._git.succeeds(
            "merge-base", "--is-ancestor", tip, f"refs/remotes/{self}"
        ):
            untracked = ["--refmap="] if self._is_dry else []
            self._ask(_TRANSFER_SECONDS, *_FETCH, *untracked, "--", self.remote, ref)
        return tip

    def _ask(self, seconds: float, *arguments: str) -> str:
        try:
            return self._git.run(*arguments, patience=lambda: seconds)
        except GitError as error:
            raise unreachable(f"The remote {self.remote}", error) from None
