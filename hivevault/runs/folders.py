"""A run's place on this machine: its workspace, its log and its result on the way to the vault."""

import hashlib
import os
import shutil
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import trees
from hivevault.runs.brief import Input

WORKSPACE_LIMIT = trees.Limit(files=500_000, bytes=10 * wording.GB)
INPUT_LIMIT = trees.Limit(files=20_000, bytes=2 * wording.GB)
KEEP_DAYS = 14


class RunFolder:
    def __init__(self, local: Path, run_id: str, task_id: str) -> None:
        self.path = local / "runs" / run_id
        self.log = self.path / "log.txt"
        self.submitted = self.path / "submitted"
        self.outbox = self.path / "outbox"
        self.result = self.path / "result.json"
        self.scratch = self.path / "scratch"
        # Attempts and checks all see one path, as virtual environments and build caches need.
        self.workspace = local / "workspaces" / task_id
        self._inputs = self.scratch / "inputs"

    def open(self, inputs: Sequence[Input], earlier: "RunFolder | None") -> None:
        """Lay out the workspace, carrying on from what `earlier` submitted."""
        self.scratch.mkdir(parents=True)
        self.workspace.parent.mkdir(exist_ok=True)
        trees.remove(self.workspace)
        if earlier and earlier.submitted.is_dir():
            earlier.submitted.rename(self.workspace)
        else:
            self.workspace.mkdir()
        for item in inputs:
            self._fetch(item)
        self._hand_over_inputs()

    def submit(self) -> None:
        """Set the work aside once the agent is gone. Raises TooLarge, and then keeps none of it."""
        try:
            trees.reclaim(self.workspace, WORKSPACE_LIMIT)
        except trees.TooLarge:
            trees.remove(self.workspace)
            raise
        trees.remove(self.workspace / "inputs")
        self.workspace.rename(self.submitted)

    @contextmanager
    def fresh_copy(self) -> Iterator[Path]:
        """Exactly what was submitted, with the inputs as they were handed over."""
        try:
            trees.copy(self.submitted, self.workspace, WORKSPACE_LIMIT)
            self._hand_over_inputs()
            yield self.workspace
        finally:
            trees.remove(self.workspace)

    def close(self) -> None:
        """Also after a crash. Unfinished work is kept with the log."""
        if self.path.is_dir() and not self.submitted.exists():
            with suppress(OSError):
                self.workspace.rename(self.submitted)
        trees.remove(self.workspace)
        trees.remove(self.scratch)

    def _fetch(self, item: Input) -> None:
        target = self._inputs / item.name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(item.source, bytes):
            target.write_bytes(item.source)
            return
        try:
            if item.source.is_dir():
                trees.copy(item.source, target, INPUT_LIMIT, dot_names=False)
                return
            if item.source.stat().st_size > INPUT_LIMIT.bytes:
                raise trees.TooLarge(f"more than the limit of {wording.size(INPUT_LIMIT.bytes)}")
            shutil.copy(item.source, target)
        except trees.TooLarge as error:
            raise Refusal(f"The input {item.name} has {error}. Attach less.") from None
        except OSError as error:
            raise Refusal(f"The input {item.name} cannot be copied: {error.strerror}.") from None
        if item.executable:
            target.chmod(0o755)
        if item.sha256 and sha256_of(target) != item.sha256:
            raise Refusal(f"The input {item.name} changed after it was checked.")

    def _hand_over_inputs(self) -> None:
        if self._inputs.exists():
            trees.copy(self._inputs, self.workspace / "inputs", WORKSPACE_LIMIT)


def sha256_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def prune(local: Path, in_use: Collection[str]) -> None:
    """Remove the folders of runs that ended long ago."""
    horizon = time.time() - KEEP_DAYS * 86400
    with suppress(FileNotFoundError):
        for entry in list(os.scandir(local / "runs")):
            if entry.name not in in_use and entry.stat().st_mtime < horizon:
                trees.remove(Path(entry.path))
