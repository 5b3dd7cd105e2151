"""Files that go from the vault to a workspace. They are copied once, so all see the same."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import trees
from hivevault.runs.brief import Input
from hivevault.runs.folders import sha256_of

LIMIT = trees.Limit(files=20_000, bytes=2 * wording.GB)


class Handover:
    def __init__(self, name: str, scratch: Path, items: Sequence[Input]) -> None:
        """`name` is the folder that they get in a workspace."""
        self.name = name
        self._kept = scratch / name
        self._items = list(items)
        self._fetched = 0

    @property
    def entries(self) -> list[str]:
        return sorted({f"{self.name}/{item.name.partition('/')[0]}" for item in self._items})

    def fetch(self, more: Sequence[Input] = ()) -> None:
        self._items += more
        unfetched, self._fetched = self._items[self._fetched :], len(self._items)
        for item in unfetched:
            try:
                self._fetch(item, self._kept / item.name)
            except trees.TooLarge as error:
                raise Refusal(f"The input {item.name} has {error}. Attach less.") from None
            except OSError as error:
                raise Refusal(
                    f"The input {item.name} cannot be copied: {error.strerror}."
                ) from None

    def entries_from_outside(self, folder: Path) -> list[str]:
        sources = ((item.name, item.source) for item in self._items)
        outside = (n for n, s in sources if isinstance(s, Path) and not s.is_relative_to(folder))
        return [f"{self.name}/{name}" for name in outside]

    def paths(self) -> list[str]:
        found = trees.walk(self._kept, LIMIT) if self._items else ()
        return [f"{self.name}/{path}" for path, _ in found]

    def take_back(self, workspace: Path) -> None:
        """Leaves whatever else is in that folder: a project may have one of the same name."""
        for entry in self.entries:
            trees.put(workspace, entry, None)

    def give(self, workspace: Path) -> None:
        for entry in self.entries:
            trees.put(workspace, entry, b"")
            source, target = self._kept.parent / entry, workspace / entry
            if source.is_dir():
                target.unlink()
                trees.copy(source, target, LIMIT)
            else:
                shutil.copy(source, target)

    @staticmethod
    def _fetch(item: Input, target: Path) -> None:
        if target.exists():
            raise Refusal(f"Two inputs are named {item.name}. Rename one.")
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(item.source, bytes):
            target.write_bytes(item.source)
        elif item.source.is_dir():
            trees.copy(item.source, target, LIMIT, dot_names=False)
            for path in item.without:
                trees.put(target, path, None)
        elif os.path.getsize(item.source) > LIMIT.bytes:
            raise trees.TooLarge(f"more than the limit of {wording.size(LIMIT.bytes)}")
        else:
            shutil.copy(item.source, target)
        if item.executable:
            target.chmod(0o755)
        if item.sha256 and sha256_of(target) != item.sha256:
            raise Refusal(f"The input {item.name} changed after it was checked.")
