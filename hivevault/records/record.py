"""What all records share: their fields are the note's clean properties."""

import re
from dataclasses import dataclass
from typing import ClassVar, Self

from hivevault.vault import schemas
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.note import Note


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Record:
    """A field without a default here has one in the schema, or is required by it."""

    kind: ClassVar[Kind]
    note: Note

    @classmethod
    def of(cls, note: Note) -> Self:
        values = {**schemas.defaults(cls.kind), **note.properties}
        known = schemas.rules(cls.kind).keys() & cls.__dataclass_fields__.keys() - {"kind"}
        return cls(note=note, **{name: values[name] for name in known if name in values})

    @property
    def title(self) -> str:
        return self.note.title

    @property
    def is_blank(self) -> bool:
        """A new note as Obsidian makes it, before anything is typed."""
        return not self.note.has_body and bool(re.fullmatch(r"(?i)untitled( \d+)?", self.title))

    @property
    def link(self) -> str | None:
        return link_to(self.path)

    @property
    def path(self) -> str:
        return self.note.path
