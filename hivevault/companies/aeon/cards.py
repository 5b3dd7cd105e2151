"""What the home machine saw of a workspace, in a note, so that every machine shows the same."""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from hivevault.board.survey import Survey
from hivevault.companies.aeon.looks import Look
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault import generated_part, markdown
from hivevault.vault.inert import quoted
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

EMPTY = "Its AEON workspace has no schedule, run or output yet."
_UNSEEN = "Its AEON workspace has not been read yet. Launch it, or run `hivevault company outputs`."
_KEPT = "You had edited the part above, which hivevault rewrites. It was:"
_HEADINGS = {"output": "Outputs", "run": "Recent runs", "schedule": "Schedules, in UTC"}
_MOST_RUNS = 10
_MOST_SCHEDULES = 100
_RUN_PAGE = re.compile(r"https://github\.com/[\w.-]+/[\w.-]+/actions/runs/\d+", re.ASCII)


class Card(NamedTuple):
    kind: str
    name: str
    detail: str = ""
    url: str = ""


def of(look: Look) -> list[Card]:
    jobs = look.jobs[:_MOST_RUNS]
    scheduled = [s for s in look.skills if s.schedule not in ("", "workflow_dispatch")]
    return [
        *(Card("output", path) for path in look.outputs),
        *(Card("run", j.title, f"{j.conclusion or j.status}, {j.created_at}", j.url) for j in jobs),
        *(Card("schedule", *skill) for skill in scheduled[:_MOST_SCHEDULES]),
    ]


def section(company: Company, survey: Survey) -> str:
    """Inert Markdown for the cockpit: the cards, or why there are none."""
    note = _note_of(company, survey.hive)
    part = note and generated_part.find(survey.hive.vault.body(note))
    return part.text.strip() if part else _UNSEEN


def update(company: Company, look: Look, hive: Hive) -> Callable[[], Note] | None:
    """The write that puts these cards into the note, unless they are there."""
    mark, part = generated_part.marked(f"\n{_text(of(look))}\n\n")
    if (note := _note_of(company, hive)) is None:
        return partial(hive.vault.create, path_of(company), {}, f"{part}\n")
    if note.problems:
        return None
    if (found := generated_part.find(body := hive.vault.body(note))) is None:
        return partial(hive.vault.splice, note, len(body), len(body), f"\n\n{part}\n")
    if found.mark == mark:
        return None
    typed = "" if found.is_intact else f"\n\n{_KEPT}\n\n{found.beside}{found.text}"
    return partial(hive.vault.splice, note, found.start, found.end, part + typed)


def _text(cards: list[Card]) -> str:
    blocks = [
        markdown.callout("abstract", f"AEON: {heading}", "\n".join(lines))
        for kind, heading in _HEADINGS.items()
        if (lines := [_line(card) for card in cards if card.kind == kind])
    ]
    advice = "hivevault has checked none of this. `hivevault company collect` has an output judged."
    return "\n\n".join([*blocks, advice]) if blocks else EMPTY


def _line(card: Card) -> str:
    page = f"[on GitHub]({card.url})" if _RUN_PAGE.fullmatch(card.url) else ""
    # Unescaped, the stars of a schedule would be read as emphasis.
    words = (quoted(text.replace("*", "\\*")) for text in (card.name, card.detail) if text)
    return "- " + " · ".join(filter(None, [*words, page]))


def path_of(company: Company) -> str:
    return f"{Kind.VIEW}/AEON/Workspace {company.id}.md"


def _note_of(company: Company, hive: Hive) -> Note | None:
    hive.vault.refresh(path_of(company))
    return hive.vault.index.note(path_of(company))
