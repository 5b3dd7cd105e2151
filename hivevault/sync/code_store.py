"""hivevault's own bare copy of a project. Every commit that an agent submits is kept in it."""

import os
import threading
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import trees
from hivevault.sync import worktrees
from hivevault.sync.git import Git, GitError

_FETCH = ("fetch", "-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
_AUTHOR = ("-c", "user.name=hivevault", "-c", "user.email=hivevault@localhost")
_DIFF = ("diff", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")
_turns: dict[Path, threading.Lock] = defaultdict(threading.Lock)


class Conflict(Refusal):
    pass


class FileChange(NamedTuple):
    path: str
    status: str
    """A, M, D or T, as git has them."""
    mode: str
    added: int | None
    removed: int | None
    """Lines. None for a binary file."""


class CodeStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with _turns[folder]:
            if not (folder / "HEAD").exists():
                folder.mkdir(parents=True, exist_ok=True)
                Git(folder, isolated=True).run("init", "-q", "--bare", "--template=")
        self._git = Git(folder, isolated=True)

    def fetch(self, source: str, ref: str) -> str:
        """Brings `ref` from a path or address, with the person's credentials. Gives its commit."""
        kept = f"refs/seen/{ref.removeprefix('refs/')}"
        with _turns[self.folder]:
            Git(self.folder).run(*_FETCH, "--update-shallow", "--", source, f"+{ref}:{kept}")
            return self._git.run("rev-parse", f"{kept}^{{commit}}")

    def receive(self, bundle: Path, run_id: str, base: str) -> str:
        """Takes in an agent's commits. History that it rewrote is squashed onto `base`."""
        ref = f"refs/runs/{run_id}"
        self._git.run("-c", "transfer.fsckObjects=true", *_FETCH, str(bundle), f"+HEAD:{ref}")
        commit = self._git.run("rev-parse", f"{ref}^{{commit}}")
        if not self.contains(commit, base):
            tree = f"{commit}^{{tree}}"
            commit = self._git.run(*_AUTHOR, "commit-tree", "-p", base, "-m", "Squash", tree)
            self._git.run("update-ref", ref, commit)
        return commit

    def forget(self, run_id: str) -> None:
        self._git.run("update-ref", "-d", f"refs/runs/{run_id}")

    def has(self, commit: str) -> bool:
        return self._git.succeeds("cat-file", "-e", f"{commit}^{{commit}}")

    def contains(self, commit: str, ancestor: str) -> bool:
        return self._git.succeeds("merge-base", "--is-ancestor", ancestor, commit)

    def check_out(self, commit: str, target: Path, branch: str, depth: int) -> None:
        """A repository of its own, sharing no file, with no commit but this one's ancestors."""
        target.mkdir(parents=True)
        git = Git(target, isolated=True)
        git.run("init", "-q", "--template=")
        git.run(*_FETCH, "--keep", f"--depth={depth}", str(self.folder), commit)
        git.run("checkout", "-q", "-b", branch, commit)

    def merged(self, onto: str, commit: str, message: str, scratch: Path) -> str:
        """A commit that has both. Raises Conflict."""
        if self.contains(onto, commit) or self.contains(commit, onto):
            return commit if self.contains(commit, onto) else onto
        try:
            self._git.run("clone", "-q", "--shared", "--template=", "-n", ".", str(scratch))
            git = Git(scratch, isolated=True)
            git.run("checkout", "-q", "--detach", onto)
            try:
                git.run(*_AUTHOR, "merge", "-q", "-m", message, commit)
            except GitError:
                clashing = git.run(*_DIFF, "--name-only", "--diff-filter=U").splitlines()
                if not clashing:
                    raise
                raise Conflict(f"The changes conflict in {wording.listed(clashing)}.") from None
            merge = git.run("rev-parse", "HEAD")
            self._git.run(*_FETCH, str(scratch), f"HEAD:refs/merges/{merge}")
            return merge
        finally:
            trees.remove(scratch)

    def paths(self, commit: str) -> list[str]:
        return self._git.run("ls-tree", "-r", "-z", "--name-only", commit).split("\0")[:-1]

    def read(self, commit: str, path: str) -> bytes | None:
        try:
            return self._git.data("cat-file", "blob", f"{commit}:{path}")
        except GitError:
            return None

    def changes(self, base: str, commit: str) -> list[FileChange]:
        fields = self._git.run(*_DIFF, "--raw", "--numstat", "-z", base, commit).split("\0")[:-1]
        count = len(fields) // 3
        changes = []
        for raw, numbers in zip(fields[: 2 * count : 2], fields[2 * count :], strict=True):
            added, removed, path = numbers.split("\t", 2)
            lines = (None, None) if added == "-" else (int(added), int(removed))
            changes.append(FileChange(path, raw[-1], raw.split()[1], *lines))
        return changes

    def diff(self, base: str, commit: str, *paths: str) -> bytes:
        return self._git.data("--literal-pathspecs", *_DIFF, "--binary", base, commit, "--", *paths)

    def history(self, base: str, commit: str) -> bytes:
        """All that these commits add, with their messages, and also what they later took out."""
        options = ("-p", "-m", "--text", "--no-ext-diff", "--no-textconv", "--format=raw")
        return self._git.data("log", *options, f"{base}..{commit}")

    def push(self, address: str, commit: str, branch: str) -> None:
        Git(self.folder).run("push", "-q", "--", address, f"{commit}:refs/heads/{branch}")


class Origin:
    """Where a project really lives: the person's checkout or, failing that, an address."""

    def __init__(self, store: CodeStore, checkout: Path | None, address: str | None) -> None:
        self._store = store
        self._git = Git(checkout) if checkout else None
        self._source = os.fspath(checkout or address or "")

    def current_branch(self) -> str:
        if self._git:
            if not self._git.succeeds("symbolic-ref", "-q", "HEAD"):
                raise Refusal(f"{self._source} is on no branch. Give the project a `branch`.")
            return self._git.run("symbolic-ref", "HEAD").removeprefix("refs/heads/")
        said = Git(self._store.folder).run("ls-remote", "--symref", "--", self._source, "HEAD")
        return said.partition("\t")[0].removeprefix("ref: refs/heads/")

    def tip(self, branch: str) -> str:
        return self._store.fetch(self._source, f"refs/heads/{branch}")

    def offer(self, commit: str, branch: str) -> None:
        """Adds a branch for the person to look at. Nothing is pushed to an address unasked."""
        if self._git:
            self._git.run(*_FETCH, str(self._store.folder), f"{commit}:refs/heads/{branch}")

    def withdraw(self, commit: str, branch: str) -> None:
        if self._git:
            worktrees.withdraw(self._git, branch, commit)

    def advance(self, branch: str, tip: str, commit: str) -> None:
        if self._git is None:
            self._store.push(self._source, commit, branch)
            return
        self._git.run(*_FETCH, str(self._store.folder), commit)
        worktrees.advance(self._git, branch, tip, commit)
