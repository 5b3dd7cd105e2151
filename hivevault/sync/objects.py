"""Reads and makes git's objects without touching the vault's files or git's index."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from hivevault.sync.git import Git, listed

if TYPE_CHECKING:
    from hivevault.sync.repository import Repository


# A tree is mostly hashes, which do not shrink, and a sync reads it many times.
WRITE_TREE = ("-c", "core.looseCompression=0", "write-tree")
_FEW, _BATCH_BYTES = 10, 50_000_000


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        """And not a link or a submodule."""
        return self.mode.startswith("100")


class Change(NamedTuple):
    old: Entry | None
    new: Entry | None


def empty_tree(repository: "Repository") -> str:
    """Git knows it without its being stored."""
    return hashlib.new(repository.hash_name, b"tree 0\0").hexdigest()


def changes(repository: "Repository", old: str, new: str) -> dict[str, Change]:
    """`old` is empty for the time before the first commit."""
    old = old or empty_tree(repository)
    fields = repository.top.run("diff-tree", "-r", "-z", "--no-renames", old, new).split("\0")[:-1]
    found = {}
    for line, path in zip(fields[::2], fields[1::2], strict=True):
        *modes, old_oid, new_oid, _ = line[1:].split()
        pairs = zip(modes, (old_oid, new_oid), strict=True)
        sides = (Entry(mode, oid) if int(mode) else None for mode, oid in pairs)
        found[repository.in_vault(path)] = Change(*sides)
    return found


def contents(
    repository: "Repository", wanted: Iterable[tuple[str, Entry | None]]
) -> dict[tuple[str, Entry | None], bytes]:
    """Each file as a checkout would have it, through the person's filters."""
    files = [(path, entry) for path, entry in dict.fromkeys(wanted) if entry and entry.is_file]
    lines = [f"{e.oid} {repository.from_top(path)}".replace("\n", " ") for path, e in files]
    return dict(zip(files, read(repository.top, lines, "--filters"), strict=True))


def read(git: Git, names: list[str], *options: str) -> list[bytes]:
    # With filters, the size that git states is that of the unfiltered object.
    divider = os.urandom(16).hex()
    feed = os.fsencode("".join(f"{name}\n" for name in names))
    output = git.data("cat-file", f"--batch={divider}", *options, feed=feed) if names else b""
    return [data[:-1] for data in output.split(f"{divider}\n".encode())[1:]]


def in_batches(git: Git, oids: list[str]) -> Iterable[list[str]]:
    """Each small enough to be read at once."""
    return batched(sizes(git, oids)) if len(oids) > _FEW else [oids]


def sizes(git: Git, oids: list[str]) -> dict[str, int]:
    feed = "".join(f"{oid}\n" for oid in oids).encode()
    numbers = git.run("cat-file", "--batch-check=%(objectsize)", feed=feed).split()
    return dict(zip(oids, map(int, numbers), strict=True))


def batched(size_by_oid: Mapping[str, int]) -> Iterator[list[str]]:
    pairs = zip(accumulate(size_by_oid.values()), size_by_oid, strict=True)
    for _, batch in groupby(pairs, lambda pair: pair[0] // _BATCH_BYTES):
        yield [oid for _, oid in batch]


def tree_with(
    repository: "Repository", commit: str, changed: Mapping[str, Entry | bytes | None]
) -> str:
    """The tree of `commit` with these changes. Bytes go through the person's filters."""
    import tempfile

    files = {repository.from_top(p): data for p, data in changed.items() if isinstance(data, bytes)}
    entries = {path: e for path, e in changed.items() if not isinstance(e, bytes)}
    with tempfile.TemporaryDirectory(prefix="hivevault-") as scratch:
        work = Path(scratch, "work")
        work.mkdir()
        git = repository.top.with_variables(GIT_INDEX_FILE=f"{scratch}/index")
        git.run("read-tree", commit)
        if entries:
            git.run("update-index", "-z", "--index-info", feed=index_lines(repository, entries))
        for path, data in files.items():
            (work / path).parent.mkdir(parents=True, exist_ok=True)
            (work / path).write_bytes(data)
        if files:
            aside = ("-C", str(work), f"--git-dir={repository.git_dir}", f"--work-tree={work}")
            adding = ("-c", "core.fileMode=false", "update-index", "--add", "--replace")
            git.run(*aside, *adding, "-z", "--stdin", feed=listed(files))
        return git.run(*WRITE_TREE)


def index_lines(repository: "Repository", entries: Mapping[str, Entry | None]) -> bytes:
    """For `git update-index --index-info`, the removals first."""
    nothing = Entry("0", "0" * len(empty_tree(repository)))
    ordered = sorted(entries.items(), key=lambda pair: pair[1] is not None)
    lines = (f"{' '.join(entry or nothing)}\t{repository.from_top(p)}\0" for p, entry in ordered)
    return os.fsencode("".join(lines))
