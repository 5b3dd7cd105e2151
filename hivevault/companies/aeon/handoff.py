"""Hands a dispatch to AEON at most once: it is marked first, and the answer is kept as it comes."""

import json
import re
import unicodedata
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from hivevault.board.news import News
from hivevault.board.steps import Aside, Rest, Step, Write
from hivevault.companies import dispatches
from hivevault.companies.aeon import looks
from hivevault.companies.aeon.programs import TIMEOUT, Programs, Unanswered
from hivevault.companies.aeon.workspace import Workspace, place_of, unfit
from hivevault.errors import Refusal
from hivevault.host import clock, private_files
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch
from hivevault.records.hive import Hive
from hivevault.sync.terms import Terms
from hivevault.vault import durations, markdown
from hivevault.vault.inert import inert_line

MOST_CHARACTERS = 1000
_LISTED_WITHIN = TIMEOUT + 180
# What Obsidian hides from a reader is not for a run's title. An open comment hides all the rest.
_COMMENT = re.compile(r"(?s)%%.*?(?:%%|\Z)|<!--.*?(?:-->|\Z)")
# Without its signs, "spend < $1,500" would be "spend 1 500".
_SPELLED = [
    (r"(?<=\d),(?=\d{3}\b)|(?<=\w)['\u2019](?=\w)", ""),
    (r"<(=?)(?= ?[$€£]?\d)", r" \1under "),
    (r"(?<![-=])>(=?)(?= ?[$€£]?\d)", r" \1over "),
    (r"=(?=under |over )", "at or "),
    (r"(?<=\d) ?%", " percent "),
    (r"\$(?=\d)", " USD "),
    ("€", " EUR "),
    ("£", " GBP "),
]
_UNKNOWN = (
    "Its handoff was cut off, and no run of it is listed. It is not sent again; see the "
    "workspace's runs, and tick `replay` if it is missing there."
)


def kept_by_aeon(text: str) -> str:
    """AEON drops every other character, and its skills take a word after `--` for an option."""
    letters = unicodedata.normalize("NFKD", text)
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    for pattern, words in _SPELLED:
        bare = re.sub(pattern, words, bare)
    return " ".join(re.sub(r"[^A-Za-z0-9_.\-/#@]|(?<=-)-+", " ", bare).split())


def listed_by(dispatch: Dispatch) -> float:
    """When its run is surely in the list, if there is one."""
    return durations.moment(dispatch.called_at or "") + _LISTED_WITHIN


def begin(company: Company, dispatch: Dispatch, place: Path, hive: Hive) -> Step:
    try:
        parts = _parts(company, dispatches.snapshot_in(hive, dispatch))
    except (ValueError, TypeError, KeyError, AttributeError):
        return _closing(company, dispatch, hive, "Its input was changed and cannot be read.")
    terms, file = Terms.of(hive), _answer_file(dispatch, hive)

    def mark() -> None:
        looks.forget(place, hive)
        own = {"engine": "aeon", "aeon_skill": company.skill, "called_at": clock.timestamp()}
        hive.vault.edit(dispatch.note, own)

    def call(stop: Event) -> None:
        programs = Programs(place, terms, stop)
        answer = {"text": _input(dispatch.id, parts, programs.tidy)}
        try:
            Workspace(place, programs).start(company.skill, answer["text"])
        except Unanswered:
            return
        except Refusal as refusal:
            answer["cause"] = str(refusal)
        private_files.write(file, json.dumps(answer).encode())

    return Aside(str(place), call, f"It is to be handed to AEON's {company.skill}.", mark)


def conclude(company: Company, dispatch: Dispatch, hive: Hive, horizon: float) -> Step:
    """For one that is marked. Without an answer, only the list of runs can tell."""
    if (file := _answer_file(dispatch, hive)).exists():
        return _closing(company, dispatch, hive, **json.loads(file.read_bytes()))
    if (place := place_of(company, hive)) is None or unfit(place, hive):
        return _closing(company, dispatch, hive, _UNKNOWN)
    if not ((look := looks.kept(place, hive)) and look.holds(horizon)):
        reading = looks.anew(place, hive)
        return Aside(reading.key, reading.work, "It waits for AEON's answer to its handoff.")
    if look.shows(dispatch.id):
        return _closing(company, dispatch, hive)
    if look.at > listed_by(dispatch):
        return _closing(company, dispatch, hive, _UNKNOWN)
    return Rest("Its handoff was cut off. It waits to see if a run began.", until=look.next_at())


def _parts(company: Company, snapshot: Any) -> list[tuple[str, str, int]]:
    """Each with a label and the most room that it gets."""
    target = "" if snapshot["target"] is None else f"{snapshot['target']:.12g}"
    return [
        ("Company", company.title, 60),
        ("Goal", str(snapshot["goal"]), 300),
        ("Metric", str(snapshot["metric"]), 60),
        ("Target", target and f"{target} {company.currency or ''}", 30),
        *(("Directive", str(line), 100) for line in snapshot["directives"][-3:]),
        ("Charter", _COMMENT.sub(" ", str(snapshot["charter"])), MOST_CHARACTERS),
    ]


def _input(key: str, parts: list[tuple[str, str, int]], tidy: Callable[[str, int], str]) -> str:
    kept = ((label, kept_by_aeon(tidy(text, 4 * most))[:most]) for label, text, most in parts)
    told = [f"Dispatch {key}", *(f"{label} - {text.rstrip('. ')}" for label, text in kept if text)]
    return ". ".join(told)[:MOST_CHARACTERS].rstrip()


def _closing(
    company: Company, dispatch: Dispatch, hive: Hive, cause: str = "", text: str = ""
) -> Write:
    close = partial(_close, company, dispatch, hive, cause, text)
    return Write(close, "What came of its handoff is to be recorded.")


def _close(company: Company, dispatch: Dispatch, hive: Hive, cause: str, text: str) -> News:
    failed = {"status": "failed", "reason": inert_line(cause, 500)}
    changes = failed if cause else {"status": "sent", "verdict": "unobserved"}
    told = text and f"\n## What AEON was told\n\n{markdown.fenced(text)}\n"
    hive.vault.edit(dispatch.note, changes, told)
    _answer_file(dispatch, hive).unlink(missing_ok=True)
    if cause:
        return News("problem", company.title, f"AEON did not take {dispatch.title}. {cause}")
    return News("queued", dispatch.title, "AEON has taken it.")


def _answer_file(dispatch: Dispatch, hive: Hive) -> Path:
    return hive.local / "aeon" / f"{dispatch.id}.json"
