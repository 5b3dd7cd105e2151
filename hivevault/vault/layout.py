"""The folder decides what a note is."""

import os
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path

from hivevault.errors import Refusal

HIVE = "Hive"
HOME = "Hive/Home.md"
DIGESTS = "Hive/Views/Digests"


class Kind(StrEnum):
    """Each value is where notes of that kind live."""

    SETTINGS = "Hive/Settings.md"
    TASK = "Hive/Tasks"
    AGENT = "Hive/Agents"
    SKILL = "Hive/Skills"
    LOOP = "Hive/Loops"
    PROJECT = "Hive/Projects"
    FLOW = "Hive/Flows"
    AUTOMATION = "Hive/Automations"
    EVENT = "Hive/Events"
    PLAN = "Hive/Plans"
    COMPANY = "Hive/Companies"
    DISPATCH = "Hive/Dispatches"
    BLUEPRINT = "Hive/Blueprints"
    LAB = "Hive/Labs"
    SUBAGENT = "Hive/Subagents"
    CHAT = "Hive/Chats"
    BOARD = "Hive/Boards"
    PIN = "Hive/Pins"
    PROPOSAL = "Hive/Proposals"
    RUN = "Hive/Runs"
    RECEIPT = "Hive/Receipts"
    LEDGER = "Hive/Ledger"
    MACHINE = "Hive/Machines"
    DELIVERABLE = "Hive/Deliverables"
    VIEW = "Hive/Views"
    RECOVERED = "Hive/Recovered"
    OTHER = "Hive"

    @property
    def noun(self) -> str:
        return self.name.lower()


_KIND_BY_ENTRY = {kind.partition("/")[2]: kind for kind in Kind}


def kind_of(path: str) -> Kind:
    """The kind of whatever is at `path`, which is relative to the vault."""
    top, _, inside = path.partition("/")
    entry = inside.partition("/")[0] if top == HIVE else ""
    return _KIND_BY_ENTRY.get(entry, Kind.OTHER)


def is_vault(folder: Path) -> bool:
    return (folder / Kind.SETTINGS).is_file() or (folder / Kind.TASK).is_dir()


def find_vault(named: Path | None, was_one: Callable[[Path], bool] = lambda _: False) -> Path:
    """The vault that was named, else the nearest one at or above the current folder."""
    start = Path(os.path.realpath(named.expanduser() if named else "."))
    for test in (is_vault, was_one):
        for folder in filter(test, (start,) if named else (start, *start.parents)):
            return folder
    if named:
        raise Refusal(f"{named} has no {HIVE}/ folder. Add one with `hivevault init {named}`.")
    raise Refusal(
        "No vault found here or above. Run `hivevault init` in your Obsidian vault, "
        "name one with --vault, or try `hivevault demo`."
    )
