"""Where each company's cockpit is. It follows a rename, and goes when its company does."""

import os
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from hivevault.board.survey import Survey
from hivevault.companies.aeon import cards
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold, safe_title
from hivevault.vault.note import Note
from hivevault.views import generated
from hivevault.views.listings import kept_until_changes_to

_ENDING = " cockpit.md"
_LABEL = re.compile(r"(?m)^%% the cockpit of ([\w-]+) %%$")
_NAMING = re.compile(r"\[\[[^#].*?\]\]|`hivevault company .*`")
_RETIRED = "This was the cockpit of a company that is gone. What you wrote in it is kept."


def label_for(company_id: str | None) -> str:
    """By this a cockpit is known after a rename."""
    return f"%% the cockpit of {company_id or 'a-company'} %%"


@kept_until_changes_to(Kind.COMPANY)
def of_companies(survey: Survey) -> dict[str, Note]:
    """Each company by its cockpit's path."""
    places: dict[str, Note] = {}
    taken: set[str] = set()
    for note in sorted(survey.hive.vault.index.of_kind(Kind.COMPANY), key=lambda n: n.path):
        if not Company.of(note).is_blank:
            name = safe_title(note.title) or "Company"
            name += f" {note.properties.get('id', len(taken))}" if fold(name) in taken else ""
            taken.add(fold(name))
            places[f"{Kind.VIEW}/{name}{_ENDING}"] = note
    return places


def present(hive: Hive) -> dict[str, int]:
    """When each note that is named like a cockpit was saved."""
    try:
        with os.scandir(hive.root / Kind.VIEW) as entries:
            files = [entry for entry in entries if entry.name.endswith(_ENDING)]
            return {
                f"{Kind.VIEW}/{f.name}": f.stat(follow_symlinks=False).st_mtime_ns for f in files
            }
    except FileNotFoundError:
        return {}


def cards_saved_at(hive: Hive, company: Note) -> int:
    """Another machine may write them, and the index is not told of views."""
    if company.properties.get("engine") == "aeon":
        with suppress(FileNotFoundError):
            return os.lstat(f"{hive.root}/{cards.path_of(Company.of(company))}").st_mtime_ns
    return 0


def clear(
    hive: Hive, path: str, places: Mapping[str, Note], text_of: Callable[[Note], str], settle: float
) -> float | None:
    """Moves or retires a cockpit that is at no company's place. Gives when to try again."""
    vault = hive.vault
    vault.refresh(path)
    if (note := vault.index.note(path)) is None or note.problems:
        return None
    body = vault.body(note)
    if not (label := _LABEL.search(was := generated.text_in(body))):
        return None
    if note.typed_at + settle > time.time():
        return note.typed_at + settle
    alike = (p for p, n in places.items() if n.properties.get("id") == label[1])
    new = next((p for p in alike if not hive.is_a_copy(places[p])), None)
    # Obsidian mends the links in it at a rename, which is no typing.
    ours = set(map(_unnamed, text_of(places[new]).split("\n"))) if new else set()
    known = [line for line in was.split("\n") if _unnamed(line) in ours]
    left = generated.retired(path, body, "" if new else _RETIRED, "\n".join([label[0], *known]))
    if left is None and vault.text(note).replace("\r\n", "\n") == body:
        vault.writer.withdraw(path, vault.text(note).encode())
    else:
        vault.splice(note, 0, len(body), left or ("" if new else f"{_RETIRED}\n"))
        if new and new not in present(hive):
            # Unlike a link and an unlink, this also works where only the case differs.
            os.rename(hive.root / path, hive.root / new)
    vault.refresh(path, is_sure=True)
    return None


def _unnamed(line: str) -> str:
    """A line that is only links stays whole, or any link that a person typed would match it."""
    rest = _NAMING.sub("", line)
    return rest if re.search(r"\w", rest) else line
