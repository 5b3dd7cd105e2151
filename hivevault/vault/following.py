"""Knows which files of a folder have changed, so that a refresh need not look at the others."""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from hivevault.vault.inotify import OVERFLOW, Inotify
from hivevault.vault.layout import Kind, kind_of

_FOLDERS = frozenset(Kind) - {Kind.SETTINGS, Kind.OTHER}
# A write through a hard link from elsewhere raises no event here.
_TRUST_SECONDS = 60.0
_MOST_ONE_BY_ONE = 2000


@dataclass
class _Folder:
    identity: tuple[int, int]
    watched_at: float
    is_scanned: bool = False
    changed: set[str] = field(default_factory=set)
    refreshed: set[str] = field(default_factory=set)


class Follower:
    """A folder that cannot be watched is scanned each time."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._inotify = Inotify()
        self._folders: dict[str, _Folder] = {}
        # Through links, one folder can be in several places.
        self._places: dict[int, set[str]] = defaultdict(set)
        self._index_version = 0

    def close(self) -> None:
        self._inotify.close()

    @contextmanager
    def narrowed(self, paths: Iterable[str], index_version: int) -> Iterator[list[str]]:
        """What to refresh in their place. It stays due unless the block ends well.

        `index_version` differs whenever another process has written to the index.
        """
        self._take_events()
        if index_version != self._index_version:
            self._index_version = index_version
            # Its scan may be older than a file that is new here, which it has then dropped.
            for folder in self._folders.values():
                folder.changed |= folder.refreshed
        due: list[str] = []
        followed = []
        for path in paths:
            if path in _FOLDERS and (found := self._followed(path)):
                followed.append(found)
                is_few = found.is_scanned and len(found.changed) <= _MOST_ONE_BY_ONE
                due += found.changed if is_few else [path]
            else:
                due.append(path)
        yield due
        for folder in followed:
            folder.refreshed |= folder.changed
            folder.is_scanned, folder.changed = True, set()

    def _take_events(self) -> None:
        for watch, file in self._inotify.events():
            if watch == OVERFLOW:
                self._folders.clear()
            for place in self._places.get(watch, ()):
                if file is None:
                    self._folders.pop(kind_of(place), None)
                elif folder := self._folders.get(kind_of(place)):
                    folder.changed.add(f"{place}/{file}")

    def _followed(self, path: str) -> _Folder | None:
        """Watches come before the scan, so that nothing falls between them."""
        try:
            status, now = os.stat(f"{self._root}/{path}"), time.monotonic()
            identity, known = (status.st_dev, status.st_ino), self._folders.get(path)
            if not known or known.identity != identity or now > known.watched_at + _TRUST_SECONDS:
                self._watch(path)
                self._folders[path] = _Folder(identity, now)
        except OSError:
            self._folders.pop(path, None)
        return self._folders.get(path)

    def _watch(self, top: str) -> None:
        places = [top]
        while places:
            place = places.pop()
            self._places[self._inotify.watch(f"{self._root}/{place}")].add(place)
            with os.scandir(f"{self._root}/{place}") as entries:
                inside = (each.name for each in entries if each.is_dir(follow_symlinks=False))
                places += [f"{place}/{name}" for name in inside if name[0] != "."]
