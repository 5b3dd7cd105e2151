"""Takes what a sync brings into the vault."""

from hivevault.records.hive import Hive
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.receiving import Arrival
from hivevault.vault.layout import HIVE, Kind, kind_of
from hivevault.vault.note import Note


def proposal_for(conflict: Conflict) -> tuple[str, bytes]:
    """Most syncs have none, and need not import what it takes."""
    from hivevault.governance import conflicts

    return conflicts.proposal_for(conflict)


def receive(hive: Hive, arrival: Arrival) -> list[Note]:
    """Writes its files, to be acted on at once. Gives each of its notes as it was and as it is."""
    arrival.write_files(proposal_for)
    vault, paths = hive.vault, arrival.changes.keys() | arrival.merged
    paths = {p for p in paths if p.startswith(f"{HIVE}/") and kind_of(p) is not Kind.DELIVERABLE}
    former = vault.refresh(*paths, is_sure=True)
    being_typed = {note.path for note in former if note.typed_at} & arrival.merged
    vault.mark_settled(paths - being_typed)
    return former + [note for path in paths if (note := vault.index.note(path))]
