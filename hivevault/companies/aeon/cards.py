"""What the home machine last saw of a workspace, in a note, so all machines show the same."""

from collections.abc import Callable
from functools import partial

from hivevault.board.survey import Survey
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault import generated_part
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

_UNSEEN = "Its AEON workspace has not been read yet. Launch it, or run `hivevault company outputs`."
_KEPT = "You had edited the part above, which hivevault rewrites. It was:"


def section(company: Company, survey: Survey) -> str:
    """Inert Markdown for the cockpit: the cards, or why there are none."""
    note = _note_of(company, survey.hive)
    part = note and generated_part.find(survey.hive.vault.body(note))
    return part.text.strip() if part else _UNSEEN


def update(company: Company, text: str, hive: Hive) -> Callable[[], Note] | None:
    """The write that puts `text` into the note, unless it is there."""
    mark, part = generated_part.marked(f"\n{text}\n\n")
    if (note := _note_of(company, hive)) is None:
        return partial(hive.vault.create, _path_of(company), {}, f"{part}\n")
    if note.problems:
        return None
    if (found := generated_part.find(body := hive.vault.body(note))) is None:
        return partial(hive.vault.splice, note, len(body), len(body), f"\n\n{part}\n")
    if found.mark == mark:
        return None
    typed = "" if found.is_intact else f"\n\n{_KEPT}\n\n{found.beside}{found.text}"
    return partial(hive.vault.splice, note, found.start, found.end, part + typed)


def _path_of(company: Company) -> str:
    return f"{Kind.VIEW}/AEON/Workspace {company.id}.md"


def _note_of(company: Company, hive: Hive) -> Note | None:
    hive.vault.refresh(_path_of(company))
    return hive.vault.index.note(_path_of(company))
