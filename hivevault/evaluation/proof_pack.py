"""A folder or zip of receipts, outputs and keys that can be verified with nothing else."""

import hashlib
import json
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.evaluation import envelope
from hivevault.evaluation.sealed import STATEMENT_TYPE, Broken, open_seal
from hivevault.host.clock import timestamp
from hivevault.host.machine import Machine
from hivevault.runs.folders import sha256_of
from hivevault.vault import reading
from hivevault.vault.indexing import MAX_RECORD_BYTES
from hivevault.vault.inert import inert_line
from hivevault.vault.layout import Kind

MANIFEST, KEYS, RECEIPT, OUTPUTS, PATCH = (
    "manifest.json",
    "keys.txt",
    "receipt.md",
    "outputs",
    "changes.patch",
)
PREDICATE_TYPE = "urn:hivevault:proof-pack:v1"
MAX_BYTES = 20 * wording.GB
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Entry:
    title: str
    folder: str
    verdict: str | None
    gaps: Sequence[str]
    files: Mapping[str, bytes | Path] = field(default_factory=dict)


@dataclass(frozen=True)
class Report:
    signers: list[str]
    tasks: list[dict[str, Any]]
    faults: list[str]
    company: str | None = None


def is_pack(path: Path) -> bool:
    return (
        (path / MANIFEST).exists()
        or (path / KEYS).exists()
        or (path.suffix == ".zip" and path.is_file())
    )


def write(
    target: Path, entries: Sequence[Entry], machine: Machine, company: str | None = None
) -> None:
    """It appears whole or not at all."""
    if target.exists():
        raise Refusal(f"{target} already exists. Name a new folder or .zip file.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".pack-") as scratch:
        root = Path(scratch, "pack")
        files = {f"{e.folder}/{name}": source for e in entries for name, source in e.files.items()}
        files["README.md"] = _readme(entries, company).encode()
        files[KEYS] = "".join(f"{key}\n" for key in machine.keys.trusted()).encode()
        for name, source in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(source if isinstance(source, bytes) else source.read_bytes())
        tasks = [
            {"title": e.title, "folder": e.folder, "verdict": e.verdict, "gaps": e.gaps}
            for e in entries
        ]
        statement = {
            "_type": STATEMENT_TYPE,
            "subject": [
                {"name": n, "digest": {"sha256": sha256_of(root / n)}} for n in sorted(files)
            ],
            "predicateType": PREDICATE_TYPE,
            "predicate": {"made": timestamp(), "machine": machine.name, "tasks": tasks}
            | ({"company": company} if company else {}),
        }
        (root / MANIFEST).write_text(envelope.seal(statement, machine.keys) + "\n")
        made = shutil.make_archive(str(root), "zip", root) if target.suffix == ".zip" else root
        Path(made).rename(target)


def verify(path: Path) -> Report:
    """Says whether the pack is whole and who signed it. Whether to trust them is the caller's."""
    try:
        with _opened(path) as (sizes, opener):
            return _verify(sizes, opener)
    except (ValueError, LookupError, TypeError, OSError, RuntimeError, zipfile.BadZipFile) as error:
        return Report([], [], [f"It is damaged or no proof pack: {wording.one_line(str(error))}."])


def _verify(sizes: dict[str, int], opener: Callable[[str], IO[bytes]]) -> Report:
    def read(name: str) -> bytes:
        if name not in sizes or sizes[name] > MAX_RECORD_BYTES:
            raise ValueError(f"{name} is missing or too large")
        with opener(name) as stream:
            return stream.read()

    if sum(sizes.values()) > MAX_BYTES:
        raise ValueError(f"it is over the limit of {wording.size(MAX_BYTES)}")
    keys = read(KEYS).decode().split()[:1000]
    manifest = envelope.Envelope.parse(read(MANIFEST).decode())
    signer = manifest.signer(keys)
    statement = json.loads(manifest.payload)
    if signer is None or statement["predicateType"] != PREDICATE_TYPE:
        return Report([], [], ["The manifest's signature fits none of the pack's keys."])
    listed = {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}
    faults = [f"{name} was added." for name in sorted(sizes.keys() - listed.keys() - {MANIFEST})]
    digests = {}
    for name, digest in listed.items():
        if name in sizes:
            with opener(name) as stream:
                digests[name] = hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]
        if digests.get(name) != digest:
            faults.append(f"{name} was {'changed' if name in sizes else 'removed'}.")
    signers, tasks = [signer], statement["predicate"]["tasks"]
    for task in tasks:
        name = f"{task['folder']}/{RECEIPT}"
        if task["verdict"] and not faults:
            faults += (
                f"{name}: {fault}"
                for fault in _receipt_faults(task, read(name), keys, digests, signers)
            )
    return Report(
        list(dict.fromkeys(signers)), tasks, faults, statement["predicate"].get("company")
    )


def _receipt_faults(
    task: dict[str, Any], data: bytes, keys: list[str], digests: dict[str, str], signers: list[str]
) -> Iterator[str]:
    """Whoever made the pack may not be who signed the receipt, so each is held to its own seal."""
    note = reading.read(RECEIPT, Kind.RECEIPT, data)
    try:
        signer, signed, alterations = open_seal(
            note.properties, note.body.replace("\r\n", "\n"), keys
        )
    except Broken as error:
        yield str(error)
        return
    signers.append(signer)
    yield from alterations
    if signed is None or task["verdict"] != (
        "overridden" if signed["override"] else signed["verdict"]
    ):
        yield "It does not have the verdict that the manifest gives."
        return
    bound = {f"{task['folder']}/{OUTPUTS}/{f['file']}": f["sha256"] for f in signed["deliverables"]}
    bound |= {f"{task['folder']}/{PATCH}": signed["code"]["diff_sha256"]} if signed["code"] else {}
    for name, digest in digests.items():
        if (
            name.startswith(f"{task['folder']}/")
            and name != f"{task['folder']}/{RECEIPT}"
            and bound.get(name) != digest
        ):
            yield f"{name} is not what was checked."


@contextmanager
def _opened(path: Path) -> Iterator[tuple[dict[str, int], Callable[[str], IO[bytes]]]]:
    """Each file's size, and a way to read it. Nothing is unpacked."""
    if path.is_dir():
        files = (
            f
            for f in path.rglob("*")
            if f.is_file() and not f.is_symlink() and f.name not in _LITTER
        )
        yield (
            {str(f.relative_to(path)): f.stat().st_size for f in files},
            lambda n: (path / n).open("rb"),
        )
        return
    with zipfile.ZipFile(path) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        if len({member.filename for member in members}) < len(members):
            raise ValueError("it has two files of one name")
        yield {member.filename: member.file_size for member in members}, archive.open


def _readme(entries: Sequence[Entry], company: str | None) -> str:
    parts = [
        f"# Proof pack of {inert_line(company)}" if company else "# Proof pack",
        "Each task has its signed receipt and the outputs that were checked. To check them, run "
        "`hivevault verify` on this pack, and compare the key that it prints with the sender's.",
    ]
    for entry in entries:
        gaps = "\n".join(f"- {inert_line(gap)}" for gap in entry.gaps)
        parts += [f"## {inert_line(entry.title)}", f"Verdict: {entry.verdict or 'none'}."]
        parts += ["Gaps:", gaps] if gaps else ["No gaps."]
    return "\n\n".join(parts) + "\n"
