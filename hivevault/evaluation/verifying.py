"""Checks a receipt again: signature, signer, and that contract and output are what was checked."""

import os
import shlex
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from hivevault import wording
from hivevault.evaluation.deliverables import MAX_FILE_BYTES, prose_digest
from hivevault.evaluation.sealed import Broken, Predicate, open_seal
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.runs.folders import sha256_of
from hivevault.vault import scanning
from hivevault.vault.layout import Kind
from hivevault.vault.names import words_of
from hivevault.vault.note import Note
from hivevault.vault.resolving import Resolver

_ESSENTIALS = (
    *("verdict", "reason", "agent_can_mend", "override", "proposal", "level"),
    *("task", "run", "contract", "loop", "folder", "code"),
)
_WORTH_REMEMBERING = 256 * wording.KB


@dataclass(frozen=True)
class Fault:
    what: Literal["receipt", "signer", "contract", "deliverable"]
    text: str
    is_an_absence: bool = False


@dataclass(frozen=True)
class Finding:
    """`predicate` is set where a known machine signed it. Believe it only without `faults`."""

    receipt: Note
    predicate: Predicate | None
    faults: list[Fault]

    @property
    def says_done(self) -> bool:
        """By its verdict or by a person's override."""
        return self.signed("verdict") == "accepted" or bool(self.signed("override"))

    @property
    def is_from_stranger(self) -> bool:
        return any(fault.what == "signer" for fault in self.faults)

    @property
    def counts(self) -> bool:
        return self.says_done and not self.faults

    def signed(self, name: str) -> Any:
        return (self.predicate or {}).get(name)


class Verifier:
    """Make a new one when keys may have changed. Refresh Receipts/ and Machines/ first."""

    def __init__(self, hive: Hive) -> None:
        self._hive = hive

    def latest(self, task: Task) -> Finding | None:
        """The finding on a task's last receipt, which is the only one that can count."""
        receipts = self._hive.receipts_of(task.id)
        if not receipts:
            return None
        finding = self.alone(receipts[-1])
        if finding.predicate is None:
            return finding
        faults = self._contract_faults(finding.predicate, task) + self._file_faults(
            finding.predicate
        )
        if self._is_another_task(task, finding):
            title = finding.signed("task")["title"]
            cause = f"Its `id` and receipt are those of {title}, which had another title and brief."
            faults.insert(0, Fault("contract", cause))
        return Finding(finding.receipt, finding.predicate, finding.faults + faults)

    def of_run(self, task: Task, run_id: str) -> Finding | None:
        """The receipt that a run left, if it is intact and its signer is trusted."""
        findings = map(self.alone, self._hive.receipts_of(task.id))
        return next((f for f in findings if not f.faults and f.signed("run")["id"] == run_id), None)

    def _contract_faults(self, predicate: Predicate, task: Task) -> list[Fault]:
        signed, present = predicate["contract"], task.contract
        changed = [n for n in sorted({*signed, *present}) if signed.get(n) != present.get(n)]
        if "loop" in changed and task.loop and predicate["loop"]:
            changed = [
                n for n in changed if n != "loop" or not self._is_renamed(predicate["loop"], task)
            ]
        names = wording.listed([f"`{name}`" for name in changed])
        return [Fault("contract", f"The contract was changed ({names}).")] if changed else []

    def _is_renamed(self, signed: Predicate, task: Task) -> bool:
        """It is the signed loop if its old name is free and its goal the same."""
        resolver, links = Resolver(self._hive.vault.index), (task.loop, f"[[{signed['title']}]]")
        present, former = (resolver.resolve(link or "", Kind.LOOP, task.note) for link in links)
        return bool(
            present and not former and present.properties.get("goal") == signed["rules"].get("goal")
        )

    def _is_another_task(self, task: Task, finding: Finding) -> bool:
        """A reworded copy whose original has gone. A rename keeps most of the brief's words."""
        if task.title == finding.signed("task")["title"]:
            return False
        signed = words_of(self.whole(finding)["brief"]["text"].partition("\n")[2])
        return len(signed & words_of(self._hive.brief_of(task.note))) < len(signed) / 2

    def alone(self, receipt: Note) -> Finding:
        """Checks the note and its signature only. The predicate lacks its long texts."""

        def work_out() -> tuple[Predicate | None, list[tuple[Any, str]]]:
            predicate, faults = self._open(receipt)
            essentials = predicate and {n: predicate[n] for n in (*_ESSENTIALS, "deliverables")}
            return essentials, [(fault.what, fault.text) for fault in faults]

        basis = f"{receipt.digest} {self.keys_digest}"
        predicate, faults = self._hive.vault.index.remembered(receipt.path, basis, work_out)
        return Finding(receipt, predicate, [Fault(*fault) for fault in faults])

    def whole(self, finding: Finding) -> Predicate:
        """With the answer and the checks' output."""
        return self._open(finding.receipt)[0] or {}

    def folder_of(self, predicate: Predicate) -> Path:
        """A task's folder may be renamed, as long as its name still ends in the task's id."""
        recorded: Path = self._hive.root / predicate["folder"]
        if recorded.is_dir():
            return recorded
        renamed = (self._hive.root / Kind.DELIVERABLE).glob(f"*{predicate['task']['id']}")
        return min(renamed, default=recorded)

    @cached_property
    def _trusted(self) -> list[str]:
        return self._hive.machine.keys.trusted()

    @cached_property
    def _published(self) -> dict[str, str]:
        machines = self._hive.vault.index.of_kind(Kind.MACHINE)
        return {note.properties.get("public_key", ""): note.title for note in machines}

    @cached_property
    def keys_digest(self) -> str:
        return scanning.digest_of(repr((self._trusted, sorted(self._published.items()))).encode())

    def _open(self, receipt: Note) -> tuple[Predicate | None, list[Fault]]:
        if receipt.problems:
            return None, [
                Fault("receipt", f"The receipt was altered: {receipt.problems[0].cause}.")
            ]
        body, keys = self._hive.vault.body(receipt), [*self._trusted, *self._published]
        try:
            signer, predicate, alterations = open_seal(receipt.properties, body, keys)
        except Broken as error:
            return None, [Fault("receipt", str(error))]
        if signer not in self._trusted:
            name = self._published[signer]
            cause = (
                f"The receipt was signed by {name}, which this machine does not "
                f"trust. If you do, run `hivevault machine trust {shlex.quote(name)}`."
            )
            return None, [Fault("signer", cause)]
        if predicate is None:
            return None, [Fault("signer", "A later hivevault wrote the receipt. Upgrade this one.")]
        return predicate, [Fault("receipt", alteration) for alteration in alterations]

    def _file_faults(self, predicate: Predicate) -> list[Fault]:
        if not predicate["folder"] or not predicate["deliverables"]:
            return []
        folder = self.folder_of(predicate)
        faults = []
        for entry in predicate["deliverables"]:
            forms = [(entry["file"], entry["sha256"], True)]
            forms += (
                [(entry["shown"], entry["shown_prose_sha256"], False)] if entry["shown"] else []
            )
            for place, digest, exact in forms:
                found = self.digest(folder / place, exact=exact)
                if found != digest:
                    how = "was changed" if found else "was moved or deleted"
                    faults.append(
                        Fault("deliverable", f"The deliverable {place} {how}.", not found)
                    )
        return faults

    def digest(self, file: Path, *, exact: bool = True) -> str | None:
        """None if there is no such file."""

        def work_out() -> str:
            return sha256_of(file) if exact else prose_digest(file.read_text("utf-8", "replace"))

        try:
            status = os.stat(file)
            if not file.is_file() or status.st_size > 2 * MAX_FILE_BYTES:
                return "not a deliverable"
            if status.st_size < _WORTH_REMEMBERING or scanning.is_racy(status, time.time()):
                return work_out()
            basis = f"{scanning.stamp_of(status)} {exact}"
            return self._hive.vault.index.remembered(str(file), basis, work_out)
        except (FileNotFoundError, NotADirectoryError):
            return None


def stored_forms(entry: dict[str, Any]) -> dict[str, str]:
    """The digest of each file that holds a deliverable, by its place in the task's folder."""
    shown = {entry["shown"]: entry["shown_sha256"]} if entry["shown"] else {}
    return {entry["file"]: entry["sha256"], **shown}
