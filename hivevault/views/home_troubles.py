"""What is wrong: the stop switch, pauses, and notes with problems."""

import math
from collections import defaultdict

from hivevault.automations import troubles as recurring
from hivevault.board import stray_links
from hivevault.board.inspection import CHECKED_KINDS, LINKED_KINDS
from hivevault.board.survey import Survey
from hivevault.governance.pauses import Pause
from hivevault.records.member import note_keepers
from hivevault.records.run import Run
from hivevault.vault import durations
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind
from hivevault.vault.names import is_note, title_of
from hivevault.vault.problems import Problem
from hivevault.views.activity import as_recorded
from hivevault.views.listings import (
    MOST_LISTED,
    MOST_LOOKED_AT,
    Item,
    Listing,
    kept_until_changes_to,
)

_OF_ANY_FILE = ("`attachments`", "`hidden_files`", "`target`")
_STOPPED = "Untick `stopped` there, or run `hivevault resume`."
# A broken link in one of these holds work back.
_INSPECTED = [
    *((Kind.TASK, status) for status in ("ready", "working")),
    *((kind, None) for kind in (Kind.AGENT, Kind.LOOP, Kind.PROJECT, Kind.FLOW, Kind.COMPANY)),
    (Kind.AUTOMATION, "ready"),
]
_MAY_STRAY = [*((Kind.TASK, status) for status in stray_links.OPEN_TASKS), (Kind.PIN, "open")]


def troubles(survey: Survey) -> Listing:
    is_stopped = survey.hive.settings().stopped
    holds = [Item("Everything is stopped", Kind.SETTINGS.value, _STOPPED)] if is_stopped else []
    holds += _pauses(survey.hive.vault.index)
    holds += [Item(note.title, note.path, text) for note, text in recurring.all_of(survey.hive)]
    problems = _problems(survey)
    return Listing.of([*holds, *problems.items], len(holds) + problems.total)


def _pauses(index: Index) -> list[Item]:
    """On every machine. The latest start or end of a run stands in for the clock."""
    running = index.first_with_status(Kind.RUN, "running", MOST_LOOKED_AT)
    moments = [note.properties.get("started") for note in running]
    moments += [last.properties["finished"]] if (last := index.last_run_before(math.inf)) else []
    latest = max(map(durations.moment, filter(None, moments)), default=0)
    failures = defaultdict(list)
    for run in map(Run.of, sorted(index.pausing(latest))):
        failures[run.machine, run.pauses, Pause([run]).subject].append(run)
    do_tasks_wait = "ready" in index.status_counts(Kind.TASK)
    items = []
    for pause in map(Pause, failures.values()):
        # With nothing to start, no record would ever show that its time has run out.
        if do_tasks_wait or pause.needs_person or not pause.until:
            run = pause.cause
            until = as_recorded(run.resume_at) if run.resume_at else "you resume it"
            text = f"paused on {run.machine} until {until}. {run.reason}"
            items.append(Item(pause.subject, None, text, [("run", run.path)]))
    return items


@kept_until_changes_to(*CHECKED_KINDS, *LINKED_KINDS)
def _problems(survey: Survey) -> Listing:
    index, found, total = survey.hive.vault.index, [], 0
    for kind in CHECKED_KINDS:
        notes, count = index.first_with_problems(kind, MOST_LISTED)
        found += [note.problems[0] for note in notes]
        total += count
    between_notes = _between_notes(survey)
    unreadable = {note.path for note in index.with_problems(Kind.LEDGER)}
    between_notes += [p for p in survey.ledger.problems() if p.path not in unreadable]
    first = sorted([*found, *between_notes])[:MOST_LISTED]
    return Listing.of(list(map(_item, first)), total + len(between_notes))


def _between_notes(survey: Survey) -> list[Problem]:
    """One for each note, and one that holds work back before one that does not."""
    found, others = [], []
    for kind, status in dict.fromkeys([*_INSPECTED, *_MAY_STRAY]):
        notes = survey.hive.vault.index.first_with_status(kind, status, MOST_LOOKED_AT)
        for note in (note for note in notes if not note.problems):
            problems = survey.inspector.problems(note) if (kind, status) in _INSPECTED else []
            found += problems[:1]
            others += [] if problems else [note]
    found += stray_links.among(survey.hive, others)
    # Not every machine can tell these, and all must write the same.
    is_uneven = bool(note_keepers(survey.hive))
    return [p for p in found if not (is_uneven and p.cause.startswith(_OF_ANY_FILE))]


def _item(problem: Problem) -> Item:
    is_linkable = is_note(problem.path) and "\ufffd" not in problem.path
    text = f"line {problem.line}: {problem.cause}. {problem.fix}."
    return Item(title_of(problem.path), problem.path if is_linkable else None, text)
