"""Sends work to a reviewer on another machine, and fetches it there."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from hivevault.errors import Refusal, cause_of
from hivevault.evaluation import parcel
from hivevault.evaluation.gates import Gate, broken
from hivevault.evaluation.review import Review
from hivevault.evaluation.sealed import Predicate
from hivevault.host import trees
from hivevault.records.hive import Hive
from hivevault.runs.brief import Section
from hivevault.runs.workspace import Patches, Workspace
from hivevault.sync.git import GitError, Patience
from hivevault.sync.link import Link
from hivevault.sync.post import Post
from hivevault.sync.remote import unreachable
from hivevault.sync.repository import Repository
from hivevault.sync.terms import Terms
from hivevault.vault.layout import HIVE
from hivevault.vault.scanning import digest_of

_PATIENCE = 600.0
_SENT = "Every gate so far passed, and it was sent to another machine for its review."
_NOT_SENT = "The work cannot be sent to another machine for its review."


class Courier:
    """Make it in the vault's thread, and use it in the run's."""

    def __init__(self, hive: Hive, link: Link) -> None:
        self._terms = Terms.of(hive)
        self._shared = hive.root if hive.settings().whole_vault else hive.root / HIVE
        self._post = Post(Repository(hive.root), hive.local, link, self._terms.ref_prefix)

    def send(
        self,
        workspace: Workspace,
        seen: Sequence[Section],
        patches: Patches,
        delivered: Collection[str],
    ) -> Review:
        run_id, execution = workspace.folder.path.name, workspace.execution
        try:
            data = parcel.pack(
                workspace, seen, patches, delivered, self._terms.scanner(), self._shared
            )
        except Refusal as refusal:
            return Review(broken("reviewer", f"{_NOT_SENT} {execution.tidy(str(refusal), 600)}"))
        try:
            commit = self._post.send(run_id, data, self._terms.machine.name, _patience(workspace))
        except GitError as error:
            execution.raise_if_stopped()
            cause = cause_of(unreachable("The remote", error))
            return Review(broken("reviewer", f"{_NOT_SENT} {cause}"), is_unsent=True)
        label = {"commit": commit, "sha256": digest_of(data)}
        return Review(Gate("reviewer", "needs-evidence", _SENT, False), parcel=label)

    def receive(self, workspace: Workspace, signed: Predicate, delivered: Path) -> list[Section]:
        """Lays out as submitted exactly what `signed` describes. Raises Unreachable, or Refusal."""
        label, target = signed["run"]["parcel"], workspace.folder.submitted
        try:
            data = self._post.fetch(
                signed["run"]["id"], label["commit"], parcel.MOST_BYTES, _patience(workspace)
            )
        finally:
            workspace.execution.raise_if_stopped()
        _checked(data, label["sha256"], "What was sent")
        target.mkdir()
        seen = parcel.unpack(data, target)
        if code := signed["code"]:
            _checked(trees.read(target, parcel.DIFF, len(data)), code["diff_sha256"], "Its diff")
        for entry in signed["deliverables"]:
            _lay_out(entry, delivered, target)
        return seen


def _lay_out(entry: dict[str, Any], delivered: Path, target: Path) -> None:
    name, found = entry["name"], trees.read(delivered, entry["file"], entry["size"])
    if not parcel.is_plain(name):
        raise Refusal(f"The deliverable {name} has a name that is not safe.")
    trees.put(target, name, _checked(found, entry["sha256"], f"The deliverable {name}"))
    (target / name).chmod(0o755 if entry["executable"] else 0o644)


def _checked(data: bytes | None, sha256: str, what: str) -> bytes:
    if data is None or digest_of(data) != sha256:
        raise Refusal(f"{what} is not what the worker's machine signed.")
    return data


def _patience(workspace: Workspace) -> Patience:
    return lambda: 0 if workspace.execution.is_stopped else _PATIENCE
