"""Another program's `git pull` that stopped in a conflict, and which of its files are ours."""

import json
from collections import defaultdict
from collections.abc import Callable

from hivevault.host import private_files
from hivevault.sync import objects
from hivevault.sync.git import GitBusy, listed
from hivevault.sync.repository import Repository
from hivevault.vault.reading import first_conflict_marker

_NOT_OURS = ("rebase-merge", "rebase-apply", "CHERRY_PICK_HEAD", "REVERT_HEAD")


class Pull:
    def __init__(self, repository: Repository, machine_name: str) -> None:
        self._repository = repository
        self._machine_name = machine_name
        self._git_dir = repository.git_dir
        self._journal = self._git_dir / "hivevault-pull"
        self._listed: tuple[int, dict[str, set[int]]] = 0, {}

    @property
    def is_off_limits(self) -> bool:
        return any((self._git_dir / name).exists() for name in _NOT_OURS)

    @property
    def is_merging(self) -> bool:
        return (self._git_dir / "MERGE_HEAD").exists() and not self.is_off_limits

    def unmerged(self) -> dict[str, set[int]]:
        """The stages of each such path in the repository. Raises GitBusy while git is writing."""
        if (self._git_dir / "index.lock").exists():
            raise GitBusy("Git is at work.")
        index = self._git_dir / "index"
        if (stamp := index.stat().st_ctime_ns if index.exists() else 0) != self._listed[0]:
            stages = defaultdict(set)
            for entry in self._repository.top.run("ls-files", "-u", "-z").split("\0")[:-1]:
                fields, _, path = entry.partition("\t")
                stages[self._repository.in_vault(path)].add(int(fields[-1]))
            self._listed = stamp, dict(stages)
        return self._listed[1]

    def take_on(self, path: str, proposal_id: str = "") -> None:
        """Said before the note is merged, or before that proposal is written."""
        if path in self.unmerged() or self.is_merging:
            head, was, taken = self._repository.head(), *self._read()
            self._write(head, (taken if was == head else {}) | {path: proposal_id})

    def carry_on(self, is_resolved: Callable[[str, str], bool]) -> bool:
        """Stages what hivevault has resolved. Concludes if that was the last, and says so."""
        head, taken = self._read()
        done = [path for path, proposal_id in taken.items() if is_resolved(path, proposal_id)]
        if not done or self.is_off_limits:
            return False
        repository = self._repository
        # A sync that has the turn may be waiting for this very thread.
        with repository.turn(patience=lambda: 0):
            is_current = head == repository.head() and (self.is_merging or self.unmerged())
            if is_current:
                repository.run("update-index", "--add", "-z", "--stdin", feed=listed(done))
            if is_over := bool(is_current) and self._is_ready():
                identity = repository.identity(self._machine_name)
                repository.run(*identity, "commit", "-q", "--no-edit", "--cleanup=strip")
            left = {path: taken[path] for path in taken.keys() - done}
            self._write(head, left if is_current and not is_over else {})
        return is_over

    def _is_ready(self) -> bool:
        """A merge of a person's own branch is theirs to conclude."""
        top = self._repository.top
        if not self.is_merging or self.unmerged():
            return False
        if not top.run("for-each-ref", "--count=1", "--contains=MERGE_HEAD", "refs/remotes"):
            return False
        # `git add -A` takes a file for resolved, markers and all.
        options = ("--cached", "--name-only", "--no-renames", "--diff-filter=AM", "-z", "-G^<{7}")
        staged = [f":0:{path}" for path in top.run("diff", *options).split("\0")[:-1]]
        texts = (data.decode(errors="replace") for data in objects.read(self._repository, staged))
        return not any(map(first_conflict_marker, texts))

    def _read(self) -> tuple[str, dict[str, str]]:
        return tuple(json.loads(self._journal.read_bytes())) if self._journal.exists() else ("", {})

    def _write(self, head: str, taken: dict[str, str]) -> None:
        if taken:
            private_files.write(self._journal, json.dumps([head, taken]).encode())
        else:
            self._journal.unlink(missing_ok=True)
