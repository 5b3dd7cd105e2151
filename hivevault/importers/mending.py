"""Mends the `source` link of an imported task, which Obsidian does only for its own renames."""

import re
import time
from contextlib import suppress

from hivevault.errors import Refusal
from hivevault.importers.candidates import Candidate, source_of
from hivevault.vault import links
from hivevault.vault.inert import JOINER
from hivevault.vault.names import is_note
from hivevault.vault.note import Note
from hivevault.vault.store import Vault


def mend(vault: Vault, task: Note, item: Candidate, settle: float) -> bool:
    """Points a dead link at where the item now is. False while the task is being typed in."""
    source = task.properties.get("source")
    if task.problems or source == source_of(item) or not _is_dead(vault, task, source):
        return True
    if task.typed_at + settle > time.time():
        return False
    # Properties that cannot be edited in place keep their dead link, and hold up no list.
    with suppress(Refusal):
        vault.edit(task, {"source": source_of(item)})
    return True


def _is_dead(vault: Vault, task: Note, source: object) -> bool:
    """Intake writes a wikilink, or a path that allows none. Anything else is a person's."""
    if not isinstance(source, str):
        return False
    source = source.replace(JOINER, "")
    if re.fullmatch(links.WIKILINK, source):
        target = links.target_of(source)
    elif is_note(source) and "://" not in source and not links.is_linkable(source):
        target = source[:-3]
    else:
        return False
    return bool(target) and vault.files.resolve([target], task.path) == [None]
