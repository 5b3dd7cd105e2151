"""What a merge could not settle by itself. Both versions are kept."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from hivevault.vault.line_merge import Clash


class Rivals(NamedTuple):
    held: Any
    other: Any


@dataclass
class Conflict:
    path: str
    values: dict[str, Rivals] = field(default_factory=dict)
    """By property, as it is spelled in the note."""
    passages: "list[Clash]" = field(default_factory=list)
    other_name: str = ""
    """Where the note would be, had the other rename held."""
    copy: str = ""
    """Where the other version of a file that cannot be merged is kept."""
    is_decided_both_ways: bool = False
    may_not_be: str = ""
    """The note that this was taken for under a new name, and whose edits it got."""

    @property
    def holds_work(self) -> bool:
        return bool(self.passages or self.may_not_be)

    def __bool__(self) -> bool:
        is_in_text = self.values or self.holds_work or self.is_decided_both_ways
        return bool(is_in_text or self.other_name or self.copy)
