"""Commits Hive/, or the whole vault, in the repository that holds it, and touches nothing else."""

import fcntl
import math
import os
import posixpath
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from hivevault import wording
from hivevault.sync import objects
from hivevault.sync.git import Git, GitBusy, GitError, Patience, listed
from hivevault.vault.layout import HIVE, Kind, is_vault, kind_of
from hivevault.vault.names import is_note
from hivevault.vault.writing import SCRATCH

# Git hosts refuse larger files, and one in the history would block every later push.
MAX_COMMITTED_BYTES = 100 * wording.MB
# As a pattern: `git add` fails when a path that it ignores is named outright, even to exclude it.
_NOT_SCRATCH = f":(exclude){SCRATCH.replace('.', '[.]')}/*"
# These differ from device to device, and change with every click.
_NOT_OF_THE_DEVICE = (
    ":(exclude)[.]obsidian/workspace*.json",
    ":(exclude)[.]trash/*",
    ":(exclude)[c]onflict-files-obsidian-git.md",
)
_PLACES = ("--absolute-git-dir", "--show-toplevel", "--show-prefix", "--show-object-format")
_TIMES_IN_256 = 8
TRAILER = "Hivevault-Machine: "
"""Tells hivevault's commits of edits from the person's own."""
_NO_REPOSITORY = "The vault has no git repository. Run `hivevault init` to make one."


class Repository(Git):
    """Its paths are relative to the vault, which may be a folder of a larger repository."""

    _last_base = ("", "", "")

    def holds_hive(self) -> bool:
        """False outside any repository, and inside one that ignores this vault."""
        is_inside = self.succeeds("rev-parse", "--git-dir")
        return is_inside and not self.succeeds("check-ignore", "-q", f"{HIVE}/Settings.md")

    def create(self, git_dir: Path | None = None) -> None:
        if git_dir:
            git_dir.parent.mkdir(parents=True, exist_ok=True)
        separate = [f"--separate-git-dir={git_dir}"] if git_dir else []
        self.run("-c", "init.defaultBranch=main", "init", "-q", *separate)

    @cached_property
    def git_dir(self) -> Path:
        return Path(self._places[0])

    @cached_property
    def top(self) -> Git:
        return Repository(Path(self._places[1]))

    @property
    def hash_name(self) -> str:
        return self._places[3]

    @property
    def arrival_journal(self) -> Path:
        """There while a sync's files are half written."""
        return self.git_dir / "hivevault-arrival"

    def in_vault(self, path_from_top: str) -> str:
        prefix = self._places[2]
        return posixpath.relpath(f"/{path_from_top}", f"/{prefix}") if prefix else path_from_top

    def from_top(self, path: str) -> str:
        return posixpath.normpath(self._places[2] + path)

    @contextmanager
    def turn(self, at: str = "history", patience: Patience = lambda: math.inf) -> Iterator[None]:
        """hivevault's own threads and processes go one at a time."""
        with open(self.git_dir / f"hivevault-{at}-turn", "w") as lock:
            began = time.monotonic()
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() - began >= patience():
                    raise GitBusy("Another sync is under way on this machine.")
                time.sleep(0.005)
            yield

    def changes(self, *, whole_vault: bool = False) -> dict[str, str]:
        """Git's two letters for each path that differs from the last commit."""
        self.refuse_if_unfinished()
        scope = (".", *_NOT_OF_THE_DEVICE) if whole_vault else (HIVE,)
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        # It may note in the index which files it found unchanged, or it would read them each time.
        noting = self.with_variables(GIT_OPTIONAL_LOCKS="1")
        entries = noting.run("status", *options, "--", *scope, _NOT_SCRATCH).split("\0")[:-1]
        if not is_vault(self.root):
            raise GitBusy("The vault is away.")
        if any("U" in entry[:2] or entry[:2] in ("AA", "DD") for entry in entries):
            raise GitBusy("Git has unresolved conflicts in the vault. Resolve them.")
        # A name that ends in a slash is that of a repository inside this one.
        return {self.in_vault(e[3:]): e[:2] for e in entries if not e.endswith("/")}

    def commit(
        self,
        message: str,
        machine_name: str,
        *,
        whole_vault: bool = False,
        leave_out: Callable[[dict[str, str]], Container[str]] = lambda changes: (),
    ) -> bool:
        """Says whether there was anything to commit. What is staged elsewhere stays staged."""
        with self.turn():
            if self.arrival_journal.exists():
                raise GitBusy("A sync was cut off. `hivevault sync` finishes it.")
            changes = self.changes(whole_vault=whole_vault)
            left_out = leave_out(changes)
            paths = [p for p in changes if p not in left_out and not self._is_unfit(p)]
            return bool(paths) and self._commit(paths, message, machine_name)

    def head(self) -> str:
        """Empty before the first commit."""
        return self.run("rev-list", "-1", "--ignore-missing", "HEAD", "--")

    def ignored(self, paths: Iterable[str]) -> set[str]:
        feed = listed(paths)
        _, output, _ = (
            self._execute(("check-ignore", "-z", "--stdin"), feed=feed) if feed else (0, b"", "")
        )
        return set(os.fsdecode(output).split("\0")[:-1])

    def tidy_up(self) -> None:
        """Git's own commands ask each time whether to pack. Now and then is enough."""
        if os.urandom(1)[0] < _TIMES_IN_256:
            self.succeeds("gc", "--auto", "--quiet")

    def merge_base(self, one: str, other: str) -> str:
        """Empty where they share no commit."""
        if self._last_base[:2] != (one, other):
            try:
                base = self.run("merge-base", one, other) if one and other else ""
            except GitError as error:
                if error.status != 1:
                    raise
                base = ""
            self._last_base = one, other, base
        return self._last_base[2]

    def commit_tree(self, tree: str, parents: list[str], message: str, machine_name: str) -> str:
        options = [word for parent in parents if parent for word in ("-p", parent)]
        feed = os.fsencode(message)
        return self.run(*self.identity(machine_name), "commit-tree", *options, tree, feed=feed)

    @contextmanager
    def _started(self, command: list[str], **options: Any) -> Iterator["Popen[bytes]"]:
        """Without GitPython, whose import alone takes a third as long as a sync with bare git."""
        env = {**os.environ, "LC_ALL": "C", **self._variables}
        options |= {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
        with Popen(command, cwd=self.root, env=env, **options) as process:
            yield process

    def _commit(self, paths: list[str], message: str, machine_name: str) -> bool:
        listing = listed(paths)
        # Unlike `git add`, it passes over a name that git refuses and a file that has gone.
        self.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=listing)
        # Unlike `git commit`, this does not look at every file once more.
        head, tree = self.head(), self.run(*objects.WRITE_TREE)
        staged = objects.changes(self, head, tree)
        if not (ours := {path: staged[path].new for path in paths if path in staged}):
            return False
        if len(ours) < len(staged):
            tree = objects.tree_with(self, head or objects.empty_tree(self), ours)
        commit = self.commit_tree(
            tree, [head], f"{message}\n\n{TRAILER}{machine_name}\n", machine_name
        )
        self.run("update-ref", "-m", f"commit: {message}", "HEAD", commit, head)
        self.tidy_up()
        return True

    @cached_property
    def _places(self) -> list[str]:
        try:
            found = self.run("rev-parse", *_PLACES)
        except GitError as error:
            raise GitError(_NO_REPOSITORY) if "not a git repos" in str(error) else error from None
        return found.split("\n")

    def _is_unfit(self, path: str) -> bool:
        """One huge, unreadable or conflicted file must not stop every commit."""
        file = self.root / path
        if not os.path.isfile(file) or file.is_symlink():
            return False
        if file.stat().st_size > MAX_COMMITTED_BYTES or not os.access(file, os.R_OK):
            return True
        return is_note(path) and _has_markers(path, file.read_bytes())


def _has_markers(path: str, data: bytes) -> bool:
    if b"<<<<<<<" not in data or kind_of(path) is Kind.DELIVERABLE:
        return False
    from hivevault.vault.reading import first_conflict_marker

    return first_conflict_marker(data.decode(errors="replace")) is not None
