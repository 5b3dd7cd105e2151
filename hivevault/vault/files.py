"""Finds any file or folder of the vault by a link, also outside Hive/."""

import os
import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from hivevault.vault import links, scanning
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind

# These change with every run, and the index already knows their names.
_INDEXED = (Kind.TASK, Kind.RUN, Kind.RECEIPT)
_MADE = ("started_by", "origin_id")
_SEPARATE = (*_INDEXED, Kind.DELIVERABLE)


class _Listing(NamedTuple):
    stamp: int
    subfolders: list[str]
    paths_by_name: dict[str, list[str]]


class FileFinder:
    """Remembers each folder's names, and lists a folder again only when it has changed."""

    def __init__(self, root: Path, index: Index) -> None:
        self._root = root
        self._index = index
        self._listings: dict[str, dict[str, _Listing]] = defaultdict(dict)

    def resolve(self, targets: list[str], source: str) -> list[str | None]:
        """As Obsidian would from the note `source`. A file goes before a folder of that name."""
        if not targets:
            return []
        listings = self._current_listings("")
        found = [self._best(target, source, listings) for target in targets]
        # These folders are as many as the tasks, and an agent's file must not capture a link.
        if not all(found):
            listings = self._current_listings(f"{Kind.DELIVERABLE}/")
            pairs = zip(found, targets, strict=True)
            found = [
                path or self._best(target, source, listings) or self._best(target, source, None)
                for path, target in pairs
            ]
        return found

    def has_name(self, name: str) -> bool:
        """Whether a link to it leads anywhere but to a deliverable."""
        return self._best(name, "", self._current_listings("")) is not None

    def _best(self, target: str, source: str, listings: list[_Listing] | None) -> str | None:
        """Without `listings`, among the tasks that an agent may have named."""
        name = links.name_in(target)
        paths = [path for listing in listings or () for path in listing.paths_by_name.get(name, ())]
        notes = (note for kind in _INDEXED for note in self._index.named(kind, name))
        paths += [
            n.path for n in notes if listings is None or n.properties.keys().isdisjoint(_MADE)
        ]
        files = [path for path in paths if not (self._root / path).is_dir()]
        return links.best_match(target, source, files) or links.best_match(target, source, paths)

    def _current_listings(self, top: str) -> list[_Listing]:
        current, folders, now = {}, [top], time.time()
        while folders:
            folder = folders.pop()
            try:
                status = os.stat(f"{self._root}/{folder}")
                listing = self._listings[top].get(folder)
                if listing is None or listing.stamp != scanning.stamp_of(status):
                    stamp = 0 if scanning.is_racy(status, now) else scanning.stamp_of(status)
                    listing = self._list(folder, stamp)
            except OSError:
                continue
            current[folder] = listing
            folders += listing.subfolders
        self._listings[top] = current
        return list(current.values())

    def _list(self, folder: str, stamp: int) -> _Listing:
        listing = _Listing(stamp, [], defaultdict(list))
        with os.scandir(f"{self._root}/{folder}") as entries:
            for entry in entries:
                path = folder + entry.name
                if not entry.name.startswith("."):
                    listing.paths_by_name[links.name_in(entry.name)].append(path)
                    if entry.is_dir(follow_symlinks=False) and path not in _SEPARATE:
                        listing.subfolders.append(path + "/")
        return listing
