"""The remote branch that a repository is published to."""

import re

from hivevault.errors import Refusal
from hivevault.publishing.task_work import TASK_PREFIX
from hivevault.sync.git import Git, GitError
from hivevault.sync.remote import unreachable
from hivevault.sync.worktrees import HEADS

_ANSWER_SECONDS, _TRANSFER_SECONDS = 60, 3600
_ALONE = ("-q", "--recurse-submodules=no")
_FETCH = ("fetch", *_ALONE, "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-auto-gc")


class _Remotes:
    def __init__(self, git: Git) -> None:
        self._root, self._names = git.root, git.run("remote").splitlines()
        entries = git.run("config", "-z", "--list").split("\0")
        self._settings = dict(entry.partition("\n")[::2] for entry in entries)

    def to_push_to(self, branch: str | None) -> str | None:
        """The one that git is told to push to. No other may stand in for it."""
        for key in (*([f"branch.{branch}.pushremote"] if branch else []), "remote.pushdefault"):
            if named := self._settings.get(key):
                if named not in self._names:
                    raise Refusal(f"Git's {key} is not the name of a remote. Set it to one.")
                return named
        return None

    def address(self, remote: str) -> str:
        """Where a push goes. What that place lacks is what must be searched and checked."""
        return self._settings.get(f"remote.{remote}.pushurl", remote)

    def usual(self, branch: str | None, current: str) -> str:
        """The upstream of the project's branch, else `origin`, else the only remote."""
        if not self._names:
            raise Refusal(f"{self._root} has no remote. Add one with `git remote add origin URL`.")
        for named in (branch and self._settings.get(f"branch.{branch}.remote"), "origin"):
            if named and named in self._names:
                return named
        if named := self._names[0] if len(self._names) == 1 else self.to_push_to(branch or current):
            return named
        raise Refusal(
            "There are several remotes, and none is `origin`. Choose one with "
            "`git config remote.pushDefault NAME`."
        )


class Upstream:
    def __init__(self, git: Git, branch: str | None, *, is_dry: bool) -> None:
        """Without a `branch`, it is the remote's default one, else the current one."""
        self._git = git
        self._is_dry = is_dry
        current = git.run("branch", "--show-current")
        self._remotes = remotes = _Remotes(git)
        self.remote = remotes.to_push_to(branch) or remotes.usual(branch, current)
        default, tips = self._listing()
        self.branch = branch or default or current
        if not self.branch:
            raise Refusal(
                f"{git.root} is on no branch, and {self.remote} has no default one. "
                "Check one out, or give the project a `branch`."
            )
        if self.branch.startswith(TASK_PREFIX):
            raise Refusal(f"{self.branch} is a task's branch. Give the project another `branch`.")
        if (remote := remotes.to_push_to(self.branch)) and remote != self.remote:
            self.remote = remote
            tips = self._listing()[1]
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

    def _listing(self) -> tuple[str, dict[str, str]]:
        """The default branch, and the tip of each ref."""
        address = self._remotes.address(self.remote)
        listing = self._ask(
            _ANSWER_SECONDS, "ls-remote", "--symref", "--", address, "HEAD", f"{HEADS}*"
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
            address = self._remotes.address(self.remote)
            self._ask(_TRANSFER_SECONDS, *_FETCH, *untracked, "--", address, ref)
        return tip

    def _ask(self, seconds: float, *arguments: str) -> str:
        try:
            return self._git.run(*arguments, patience=lambda: seconds)
        except GitError as error:
            raise unreachable(f"The remote {self.remote}", error) from None
