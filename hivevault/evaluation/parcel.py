"""What a reviewer on another machine needs of the work, beyond the deliverables in the vault."""

import io
import json
import os
import stat
import tarfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import archives, trees
from hivevault.host.redaction import Redactor
from hivevault.runs.brief import Section
from hivevault.runs.checkout import Checkout
from hivevault.runs.workspace import Patches, Workspace
from hivevault.sync.leaks import Scanner
from hivevault.vault.inert import printable
from hivevault.vault.layout import Kind

LIMIT = trees.Limit(files=5_000, bytes=50 * wording.MB)
MOST_BYTES = LIMIT.bytes + LIMIT.files * 8 * wording.KB
"""With each file's headers."""
DIFF = "hivevault-change.diff"
_SEEN, _WORK = "seen.json", "work/"
_TOO_LARGE = (
    f"It is over the limit of {wording.counted(LIMIT.files, 'file')} or "
    f"{wording.size(LIMIT.bytes)}. Have it leave less behind, or add a reviewer on this machine."
)
_PARTIAL = Section(
    "What the folder holds",
    f"The work was done on another machine. The whole change is in {DIFF}. Of the project, the "
    "folder has only the files that were changed.",
)


class _Item(NamedTuple):
    name: str
    data: bytes
    """For a link, its target."""
    mode: int = stat.S_IFREG


def pack(
    workspace: Workspace,
    seen: Sequence[Section],
    patches: Patches,
    delivered: Collection[str],
    scanner: Scanner,
    shared: Path,
) -> bytes:
    """`seen` and `patches` are what a review here would be given. Raises Refusal.

    Inputs from outside the folder that is `shared` by git stay on this machine.
    """
    own, private = [], workspace.inputs.entries_from_outside(shared)
    if private:
        text = f"{wording.listed(private)} stayed on the machine that did the work."
        seen = [*seen, Section("What you are not given", text)]
    if isinstance(workspace, Checkout):
        own.append(_Item(_WORK + DIFF, workspace.store.diff(workspace.base, workspace.commit)))
        seen = [*seen, _PARTIAL]
    own.append(_Item(_SEEN, json.dumps(list(map(asdict, seen)), ensure_ascii=False).encode()))
    paths = {*workspace.changed_paths(), *workspace.inputs.paths()}.difference(delivered)
    paths = {path for path in paths if "/".join(path.split("/")[:2]) not in private}
    packed, size = io.BytesIO(), 0
    with workspace.copy("after", patches) as copy, tarfile.open(fileobj=packed, mode="w") as tar:
        for count, item in enumerate(chain(_items(copy, sorted(paths)), own), 1):
            size += len(item.data)
            if count > LIMIT.files or size > LIMIT.bytes:
                raise Refusal(_TOO_LARGE)
            _refuse_secrets(item, scanner, workspace.execution.redactor)
            _add(tar, item)
    return packed.getvalue()


def unpack(data: bytes, target: Path) -> list[Section]:
    """Writes nothing outside `target`, whatever it holds. Gives what the reviewer is to be told."""
    seen: list[Section] = []
    room = LIMIT.bytes
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
            for count, member in enumerate(tar, 1):
                room -= member.size
                if count > LIMIT.files or room < 0 or member.size < 0:
                    raise ValueError("it is too large")
                stream = tar.extractfile(member) if member.isreg() else None
                contents = stream.read() if stream else b""
                if member.name == _SEEN:
                    seen = [Section(**fields) for fields in json.loads(contents)]
                else:
                    _place(member, contents, target)
    except (tarfile.TarError, ValueError, TypeError, RecursionError) as error:
        raise Refusal(f"It cannot be unpacked: {printable(str(error))}.") from None
    return seen


def _items(root: Path, paths: Sequence[str]) -> Iterator[_Item]:
    for path in filter(is_plain, paths):
        file = root / path
        # A file that was deleted may now lie behind a link.
        if file.parent.resolve() != root.resolve() / os.path.dirname(path):
            continue
        if file.is_symlink():
            yield _Item(_WORK + path, os.fsencode(os.readlink(file)), stat.S_IFLNK)
        elif file.is_file():
            if (data := trees.read(root, path, LIMIT.bytes)) is None:
                raise Refusal(_TOO_LARGE)
            yield _Item(_WORK + path, data, file.stat().st_mode)


def _refuse_secrets(item: _Item, scanner: Scanner, redactor: Redactor) -> None:
    name = "the review's brief" if item.name == _SEEN else item.name.removeprefix(_WORK)
    for data in chain([os.fsencode(name), item.data], archives.unpacked(item.data)):
        if hit := next(scanner.hits(name, data), None):
            raise Refusal(
                f"{hit} If it is no secret, add that mark to `not_secrets` in {Kind.SETTINGS}."
            )
        if redactor.found_in(data):
            raise Refusal(f"{redactor.text(name)} holds a secret.")


def _add(tar: tarfile.TarFile, item: _Item) -> None:
    member = tarfile.TarInfo(item.name)
    if stat.S_ISLNK(item.mode):
        member.type, member.linkname = tarfile.SYMTYPE, os.fsdecode(item.data)
    else:
        member.size, member.mode = len(item.data), 0o755 if item.mode & 0o100 else 0o644
    tar.addfile(member, io.BytesIO(item.data))


def _place(member: tarfile.TarInfo, contents: bytes, target: Path) -> None:
    path = member.name.removeprefix(_WORK)
    if path == member.name or not is_plain(path) or not (member.isreg() or member.issym()):
        raise ValueError(f"{member.name[:200]!r} is no plain file of the work")
    trees.put(target, path, contents)
    if member.issym():
        (target / path).unlink()
        (target / path).symlink_to(member.linkname)
    else:
        (target / path).chmod(0o755 if member.mode & 0o100 else 0o644)


def is_plain(path: str) -> bool:
    parts = path.casefold().split("/")
    return len(parts) <= trees.MAX_DEPTH + 1 and {"", ".", "..", ".git"}.isdisjoint(parts)
