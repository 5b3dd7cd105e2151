"""Where a result is written: into the vault, or into a draft of a commit."""

import os
from typing import Protocol

from hivevault.records.hive import Hive
from hivevault.vault import editing
from hivevault.vault.editing import Changes
from hivevault.vault.note import Note


class Outlet(Protocol):
    def has(self, path: str) -> bool: ...

    def put(self, path: str, data: bytes) -> None: ...

    def move(self, path: str, new_path: str) -> None: ...

    def remove(self, path: str) -> None: ...

    def create(self, path: str, properties: Changes, body: str) -> None: ...

    def edit(self, note: Note, changes: Changes, append: str) -> None: ...


class IntoVault:
    def __init__(self, hive: Hive) -> None:
        self._vault = hive.vault

    def has(self, path: str) -> bool:
        return os.path.lexists(self._vault.root / path)

    def put(self, path: str, data: bytes) -> None:
        self._vault.writer.create(path, data)

    def move(self, path: str, new_path: str) -> None:
        self._vault.writer.move(path, new_path)

    def remove(self, path: str) -> None:
        self._vault.writer.remove(path)

    def create(self, path: str, properties: Changes, body: str) -> None:
        self._vault.create(path, properties, body)

    def edit(self, note: Note, changes: Changes, append: str) -> None:
        self._vault.edit(note, changes, append)


class Draft:
    def __init__(self, hive: Hive) -> None:
        self.files: dict[str, bytes | None] = {}
        """None for one that is to go."""
        self._vault = hive.vault

    def has(self, path: str) -> bool:
        if path in self.files:
            return self.files[path] is not None
        return os.path.lexists(self._vault.root / path)

    def put(self, path: str, data: bytes) -> None:
        self.files[path] = data

    def move(self, path: str, new_path: str) -> None:
        place = self._vault.root / path
        for file in filter(os.path.isfile, [place, *place.rglob("*")]):
            below = str(file).removeprefix(str(place))
            self.files |= {path + below: None, new_path + below: file.read_bytes()}
        self.files[path] = None

    def remove(self, path: str) -> None:
        self.files[path] = None

    def create(self, path: str, properties: Changes, body: str) -> None:
        self.files[path] = editing.compose(properties, body).encode()

    def edit(self, note: Note, changes: Changes, append: str) -> None:
        self.files[note.path] = editing.edit(self._vault.text(note), changes, append).encode()
