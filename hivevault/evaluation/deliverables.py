"""Takes the deliverables out of a submitted workspace, in the form that the vault may hold."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from hivevault import wording
from hivevault.evaluation.gates import Gate
from hivevault.host import trees
from hivevault.host.redaction import Redactor
from hivevault.runs.folders import RunFolder
from hivevault.vault import links
from hivevault.vault.inert import inert_note, printable
from hivevault.vault.names import fold, is_note, new_id, safe_file_name
from hivevault.vault.scanning import digest_of

MAX_FILE_BYTES = 50 * wording.MB
MAX_SHOWN_BYTES = 5 * wording.MB
LIMIT = trees.Limit(files=2_000, bytes=250 * wording.MB)
ORIGINAL = ".original"
# Obsidian would run these, and git would take orders from those.
_ACTIVE_SUFFIXES = (".base", ".canvas", ".excalidraw", ORIGINAL)
_ACTIVE_NAMES = (".git", ".gitattributes", ".gitignore", ".gitmodules", ".obsidian", "git~1")


class _Missing(Exception):
    """A deliverable is absent, or is not something that can be handed over."""


class _Oversized(Exception):
    pass


@dataclass(frozen=True)
class Deliverable:
    name: str
    sha256: str
    size: int
    file: str
    """Where the exact bytes are, inside the task's folder."""
    shown: str | None = None
    """Where the copy for reading is, if the exact bytes are not fit for that."""
    shown_sha256: str | None = None
    shown_prose_sha256: str | None = None
    redacted: bool = False
    executable: bool = False


def collect(
    declared: Sequence[str], folder: RunFolder, redactor: Redactor
) -> tuple[list[Deliverable], list[Gate]]:
    """What is there and can be handed over, and a failed gate for each thing that cannot."""
    sizes: dict[str, int] = {}
    failed: list[Gate] = []
    for path in dict.fromkeys(declared):
        with _noted_in(failed, redactor):
            sizes |= dict(_files_of(folder.submitted, path))
    if len(sizes) > LIMIT.files or sum(sizes.values()) > LIMIT.bytes:
        limit = f"{wording.counted(LIMIT.files, 'file')} or {wording.size(LIMIT.bytes)}"
        return [], [
            Gate("file", "rejected", f"The deliverables are over the limit of {limit} in all.")
        ]
    taken: set[str] = set()
    collected = []
    for name, size in sorted(sizes.items()):
        with _noted_in(failed, redactor):
            data, is_redacted = _contents(folder.submitted, name, size, redactor)
            is_executable = os.access(folder.submitted / name, os.X_OK)
            entry = Deliverable(name, digest_of(data), len(data), _free_place(name, taken))
            entry = replace(entry, redacted=is_redacted, executable=is_executable)
            collected.append(_stored(entry, data, folder.outbox, redactor))
    return collected, failed[:20]


@contextmanager
def _noted_in(failed: list[Gate], redactor: Redactor) -> Iterator[None]:
    try:
        yield
    except _Missing as error:
        failed.append(Gate("file", "needs-evidence", redactor.text(f"{error}.")))
    except _Oversized as error:
        failed.append(Gate("file", "rejected", redactor.text(f"{error}.")))


def _contents(submitted: Path, name: str, size: int, redactor: Redactor) -> tuple[bytes, bool]:
    """Secrets are taken out of `submitted` too, so that the checks see what is delivered."""
    if redactor.text(name) != name or not name.isprintable():
        raise _Missing("A deliverable's name holds a secret or characters that cannot be shown")
    if size > MAX_FILE_BYTES:
        limit = wording.size(MAX_FILE_BYTES)
        raise _Oversized(f"{name} is {wording.size(size)}, over the limit of {limit}")
    found = (submitted / name).read_bytes()
    # Patching a binary file would break it.
    data = found if b"\0" in found else redactor.data(found)
    if redactor.finds_secret_in(data):
        raise _Missing(f"The deliverable {name} holds a secret that cannot be taken out")
    if data != found:
        trees.put(submitted, name, data)
    return data, data != found


def _stored(entry: Deliverable, data: bytes, outbox: Path, redactor: Redactor) -> Deliverable:
    if is_note(entry.file) and (readable := _readable(data, redactor)) is not None:
        _put(outbox / entry.file, readable.encode())
        entry = replace(
            entry,
            file=entry.file + ORIGINAL,
            shown=entry.file,
            shown_sha256=digest_of(readable.encode()),
            shown_prose_sha256=prose_digest(readable),
        )
    _put(outbox / entry.file, data)
    return entry


def set_aside_name(path: str, label: str) -> str:
    stem, suffix = os.path.splitext(path)
    return f"{stem} ({label} {new_id('v')[2:6]}){suffix}"


def is_set_aside(path: str) -> bool:
    return bool(re.search(r" \(((your version|accepted earlier) \w{4}|version \w{6})\)", path))


def prose_digest(text: str) -> str:
    """Blind to what Obsidian changes by itself: link targets on a rename, and white space."""
    return digest_of("".join(re.sub(links.WIKILINK, _without_target, text).split()).encode())


def _without_target(link: re.Match[str]) -> str:
    address, _, label = link[1].partition("|")
    target, _, heading = address.partition("#")
    return f"[[#{heading}|{'' if label == target.rpartition('/')[2] else label}]]"


def _files_of(submitted: Path, declared: str) -> Iterator[tuple[str, int]]:
    path = submitted
    for part in declared.split("/"):
        path /= part
        if os.path.islink(path):
            raise _Missing(f"The deliverable {declared} is a symbolic link, not the real thing")
    if not os.path.exists(path):
        raise _Missing(f"The deliverable {declared} is missing")
    try:
        inside = trees.walk(path, LIMIT) if path.is_dir() else [("", path.stat())]
        files = [
            (f"{declared}/{n}".rstrip("/"), s) for n, s in inside if not stat.S_ISDIR(s.st_mode)
        ]
    except trees.TooLarge as error:
        raise _Oversized(f"The deliverable {declared} has {error}") from None
    if not files:
        raise _Missing(f"The deliverable {declared} is an empty folder")
    for name, status in files:
        if not stat.S_ISREG(status.st_mode):
            raise _Missing(f"{printable(name)!r} in the deliverables is a link or a special file")
        yield name, status.st_size


def _free_place(name: str, taken: set[str]) -> str:
    """The same name, unless it is unsafe or clashes on a device that ignores case."""
    parts = [safe_file_name(part) or "_" for part in name.split("/")]
    parts = [part + ORIGINAL if _is_active(part) else part for part in parts]
    place = "/".join(parts)
    folders = {fold("/".join(parts[:depth])) for depth in range(1, len(parts))}
    if fold(place) in taken or f"{fold(place)}/" in taken or folders & taken:
        place = f"{digest_of(name.encode())[:12]} {parts[-1]}"
    taken.update([fold(place), *(f"{folder}/" for folder in folders)])
    return place


def _is_active(part: str) -> bool:
    return part.lower() in _ACTIVE_NAMES or part.lower().endswith(_ACTIVE_SUFFIXES)


def _readable(data: bytes, redactor: Redactor) -> str | None:
    """A note's inert copy, or None where the exact bytes can stand in the vault as they are."""
    if len(data) > MAX_SHOWN_BYTES:
        return f"This note is over {wording.size(MAX_SHOWN_BYTES)}. Open the file beside it.\n"
    text = data.decode(errors="replace")
    readable = inert_note(text)
    # Obsidian rewrites a note's links when their targets are renamed.
    if readable.encode() == data and not re.search(links.WIKILINK, text):
        return None
    return redactor.text(printable(readable))


def _put(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(data)
