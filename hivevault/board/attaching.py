"""Turns the files that a person names on the command line into a task's `attachments`."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import trees
from hivevault.records.hive import Hive
from hivevault.vault.layout import HIVE
from hivevault.vault.links import is_linkable, wikilink
from hivevault.vault.names import safe_title

FOLDER = f"{HIVE}/Attachments"
# What is copied in is committed, and git hosts refuse more in one file.
_LIMIT = trees.Limit(files=2_000, bytes=100 * wording.MB)


def links_to(hive: Hive, files: Sequence[Path]) -> list[str]:
    """What is outside the vault, or has a name that no link can hold, is copied into it."""
    plans = [(file.resolve(), _contents(hive, file.resolve())) for file in files]
    return [wikilink(_place(hive, file, contents)) for file, contents in plans]


def _contents(hive: Hive, file: Path) -> list[str] | None:
    """The paths below it to copy, or None where it can be linked as it is."""
    if hive.root.is_relative_to(file):
        raise Refusal(f"{file} holds the vault itself. Attach a file or a smaller folder.")
    inside = str(file.relative_to(hive.root)) if file.is_relative_to(hive.root) else None
    if inside and is_linkable(inside) and "/." not in f"/{inside}":
        return None
    try:
        if file.is_dir():
            found = (path for path, _ in trees.walk(file, _LIMIT) if "/." not in f"/{path}")
            paths = [p for p in found if (file / p).is_file() and not (file / p).is_symlink()]
            if not paths:
                raise Refusal(f"{file} has no files to attach.")
            return paths
        if not file.is_file() or file.stat().st_size > _LIMIT.bytes:
            raise trees.TooLarge(f"more than {wording.size(_LIMIT.bytes)}, or is no ordinary file")
    except trees.TooLarge as error:
        raise Refusal(f"{file} has {error}. Move it into the vault, and attach it there.") from None
    return [""]


def _place(hive: Hive, file: Path, contents: list[str] | None) -> str:
    if contents is None:
        return str(file.relative_to(hive.root))
    name = Path(safe_title(file.name) or "Attachment")
    names = (f"{name.stem} {number}{name.suffix}" if number else name for number in count())
    place = next(p for n in names if not (hive.root / (p := f"{FOLDER}/{n}")).exists())
    for path in contents:
        hive.vault.writer.create(f"{place}/{path}".rstrip("/"), (file / path).read_bytes())
    return place
