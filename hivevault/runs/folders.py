"""A run's place on this machine: its workspace, its log and its result on the way to the vault."""

import hashlib
from contextlib import suppress
from pathlib import Path

from hivevault.host import trees

UNSAVED = "unsaved"


class RunFolder:
    def __init__(self, local: Path, run_id: str, task_id: str) -> None:
        self.path = local / "runs" / run_id
        self.log = self.path / "log.txt"
        self.submitted = self.path / "submitted"
        self.outbox = self.path / "outbox"
        self.result = self.path / "result.json"
        self.lease = self.path / "lease"
        self.lent = self.path / "workspace"
        self.question = self.path / "question.txt"
        self.answer = self.path / "answer.txt"
        self.scratch = self.path / "scratch"
        self.late_inputs = self.scratch / "late-inputs"
        # While it exists, the workspace may hold code that is in no commit of ours.
        self.unsaved_mark = self.path / UNSAVED
        self.ended_mark = self.path / "ended"
        # Attempts and checks all see one path, as virtual environments and build caches need.
        self.workspace = local / "workspaces" / task_id
        # So does a conversation that is resumed.
        self.home = local / "homes" / task_id

    @property
    def was_left_in_order(self) -> bool:
        """Whether its agent ran, and hivevault saw it end."""
        return self.submitted.is_dir() and self.ended_mark.exists()

    def meter(self, role: str) -> Path:
        return self.path / f"{role}-meter.json"

    def xray(self, role: str) -> Path:
        return self.path / f"{role}-xray.md"

    def open(self) -> None:
        self.scratch.mkdir(parents=True)
        self.workspace.parent.mkdir(exist_ok=True)
        trees.remove(self.workspace)
        trees.remove(self.home)

    def close(self) -> None:
        """Also after a crash. Unfinished work is kept with the log."""
        if self.path.is_dir() and not self.submitted.exists():
            with suppress(OSError):
                (self.lent if self.lent.exists() else self.workspace).rename(self.submitted)
        trees.remove(self.workspace)
        trees.remove(self.home)
        trees.remove(self.scratch)


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
