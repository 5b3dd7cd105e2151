"""A board's intake note: the candidates as checkboxes, and the ticks that a person set."""

import heapq
import re
from itertools import groupby
from typing import NamedTuple

from hivevault import wording
from hivevault.importers.candidates import ID, Candidate, defused
from hivevault.importers.offers import Board
from hivevault.importers.recognising import Trace
from hivevault.vault import links
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.problems import Problem

_MOST_LISTED = 200
_MOST_PROBLEMS = 10
_RANKS = {"urgent": 0, "high": 1, "normal": 2, None: 2, "low": 3}
# The Tasks plugin adds the day to any box that is ticked, and Dataview can too.
_STAMP = r" +(?:[✅❌] ?[\d-]{10}|\[(?:completion|cancelled):: ?[\d-]{10}\])"
_TICKED = re.compile(
    rf"(?m)^([ \t]*[-*+] )\[([^ \]])\]( .*?)(?:{_STAMP})?( \^{ID})(?:{_STAMP})?[ \t]*$"
)
_OPENER = re.compile(
    r"(?m)^(Tick an item to make it an idea on |The intake folders of )(.*)"
    r"(\. The note that it came from stays as it is\.| have nothing new\.)"
)
_TO_DISMISS = (
    "To dismiss one, tick it and set the idea's `status` to `archived`, "
    "or tick it off in its own note."
)
RETIRED = "This list is no longer kept up: its board is gone, renamed or has no `intake`."
_LABEL = re.compile(
    r" (.*?)(?: · due (\d{4}-\d\d-\d\d(?: \d\d:\d\d)?))?(?: · (urgent|high|normal|low) priority)?"
)


class Tick(NamedTuple):
    trace: Trace
    as_listed: Candidate
    """For when the source no longer has it."""


def path_of(board: Board) -> str:
    return f"{Kind.VIEW}/{board.note.title} intake.md"


def text_of(board: Board, candidates: list[Candidate], problems: list[Problem]) -> str:
    name = link_to(board.note.path) or defused(board.note.title)
    listed = heapq.nsmallest(
        _MOST_LISTED, candidates, key=lambda c: (c.due or "~", _RANKS[c.priority])
    )
    parts = [
        f"Tick an item to make it an idea on {name}. The note that it came from stays as it is."
        if candidates
        else f"The intake folders of {name} have nothing new."
    ]
    if candidates:
        parts.append(_TO_DISMISS)
    if len(candidates) > len(listed):
        parts.append(
            f"These are the {len(listed)} most pressing of {len(candidates):,}. Narrow the board's "
            "`intake` to see others, or list all with `hivevault intake`."
        )
    listed.sort(key=lambda candidate: (candidate.source, candidate.line))
    for source, group in groupby(listed, key=lambda candidate: candidate.source):
        heading = link_to(source, source[:-3]) or _plain(source)
        parts += [f"### {heading}", "\n".join(map(_line, group))]
    if problems:
        lines = [f"- {_plain(str(problem))}" for problem in problems[:_MOST_PROBLEMS]]
        if more := problems[_MOST_PROBLEMS:]:
            lines.append(f"- {wording.counted(len(more), 'more problem')}")
        parts += ["### Not read", "\n".join(lines)]
    return "\n\n".join(parts)


def ticks_in(body: str) -> list[Tick]:
    """As in Obsidian, any mark is a tick, except `-`, which stands for cancelled."""
    ticks, source, listed = [], "", set(re.findall(ID, body))
    for line in body.split("\n"):
        if line.startswith("### "):
            source = line[4:].strip()
        elif (
            (found := _TICKED.match(line))
            and found[2] != "-"
            and (label := _LABEL.fullmatch(found[3]))
        ):
            name, (text, due, priority) = found[4][2:], label.groups()
            path = f"{links.target_of(source)}.md"
            as_listed = Candidate(name, text, path, 0, due and due.replace(" ", "T"), priority)
            ticks.append(Tick(Trace(name, text, source, listed), as_listed))
    return ticks


def unticked(body: str) -> str:
    return _TICKED.sub(lambda m: f"{m[1]}[{'-' if m[2] == '-' else ' '}]{m[3]}{m[4]}", body)


def with_declined(text: str, body: str) -> str:
    """`text` with the `[-]` marks that `body` has."""
    declined = {found[4] for found in _TICKED.finditer(body) if found[2] == "-"}
    return re.sub(
        rf"(?m)^- \[ \](.*( \^{ID}))$", lambda m: f"- [-]{m[1]}" if m[2] in declined else m[0], text
    )


def opener_in(text: str) -> str | None:
    return found[0] if (found := _OPENER.search(text)) else None


def as_written(opener: str, board_title: str) -> str:
    """Obsidian rewrites the link when the board is renamed, which is no edit of a person's."""
    link = link_to(f"{Kind.BOARD}/{board_title}.md")
    return _OPENER.sub(
        lambda m: m[1] + link + m[3] if link and re.fullmatch(links.WIKILINK, m[2]) else m[0],
        opener,
    )


def _line(candidate: Candidate) -> str:
    due = f" · due {candidate.due[:16].replace('T', ' ')}" if candidate.due else ""
    priority = f" · {candidate.priority} priority" if candidate.priority else ""
    return f"- [ ] {candidate.wording}{due}{priority} ^{candidate.id}"


def _plain(text: str) -> str:
    return defused(wording.one_line(text, 400))
