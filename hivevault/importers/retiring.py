"""Takes away the intake note of a board that is gone, and keeps what a person typed in it."""

import time

from hivevault.importers import checklist
from hivevault.importers.offers import Board
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold
from hivevault.views import generated


def retire_lists(hive: Hive, boards: list[Board], settle: float) -> float | None:
    """A board that cannot be read for now keeps its list. Gives when to try again."""
    vault, retries = hive.vault, []
    owners = [*(board.note for board in boards), *vault.index.with_problems(Kind.BOARD)]
    kept = {fold(note.title) for note in owners}
    for file in sorted((hive.root / Kind.VIEW).glob("* intake.md")):
        if fold(title := file.stem.removesuffix(" intake")) in kept:
            continue
        vault.refresh(path := f"{Kind.VIEW}/{file.name}")
        if (note := vault.index.note(path)) is None or note.problems:
            continue
        body = vault.body(note)
        if not (opener := checklist.opener_in(generated.text_in(body))):
            continue
        if note.typed_at + settle > time.time():
            retries.append(note.typed_at + settle)
            continue
        written = checklist.as_written(opener, title)
        left = generated.retired(
            note.path, body.replace(opener, written, 1), checklist.RETIRED, written
        )
        text = vault.text(note)
        if left is None and text.replace("\r\n", "\n") == body:
            vault.writer.remove(note.path)
            vault.refresh(note.path)
        else:
            vault.splice(note, 0, len(body), left or f"{checklist.RETIRED}\n")
    return min(retries, default=None)
