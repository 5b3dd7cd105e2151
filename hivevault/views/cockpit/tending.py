"""Keeps current the cockpits, and the notes of the dispatches, that a change concerns."""

import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from weakref import WeakKeyDictionary

from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch
from hivevault.vault.index import Index
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed
from hivevault.views.cockpit import changes, page, places, runs
from hivevault.views.cockpit.facts import Facts
from hivevault.views.generated import publish

# By cockpit, the times of its files as this process last left them. None where it is to try again.
_left: WeakKeyDictionary[Index, dict[str, int | None]] = WeakKeyDictionary()


class _Attempts:
    """One note that cannot be written keeps no other back."""

    def __init__(self) -> None:
        self.retries: list[float] = []
        self.failures: list[Exception] = []

    def succeeds(self, job: Callable[[], float | None]) -> bool:
        try:
            retry = job()
        except Changed:
            retry = time.time()
        except (Refusal, OSError) as error:
            self.failures.append(error)
            return False
        self.retries += [retry] if retry else []
        return not retry


def tend(survey: Survey, settle: float, tell: Callable[[News], None]) -> float | None:
    hive, wanted = survey.hive, places.of_companies(survey)
    index = hive.vault.index
    if not wanted and _left.get(index) == {}:
        return None
    found, attempts = places.present(hive), _Attempts()
    left = _left[index] = {p: at for p, at in _left.get(index, {}).items() if p in found}
    for path in sorted(found.keys() - wanted.keys()):
        if left.get(path) != found[path]:
            job = partial(places.clear, hive, path, wanted, partial(_text, survey), settle)
            is_done = attempts.succeeds(job)
            left[path] = found[path] if is_done else None
    if wanted:
        with changes.taken(survey) as changed:
            for path, note in wanted.items():
                cards = places.cards_saved_at(hive, note)
                if note.path in changed.companies or left.get(path) != found.get(path, 0) + cards:
                    facts = Facts(Company.of(note), survey)
                    for dispatch in _concerned(facts, changed.ids):
                        if not attempts.succeeds(partial(_trace, dispatch, survey, settle)):
                            changes.touch(index, dispatch.id)
                    is_done = attempts.succeeds(partial(_show, facts, path, settle))
                    saved = is_done and os.lstat(hive.root / path).st_mtime_ns
                    left[path] = saved + cards if is_done else None
    if attempts.failures:
        raise attempts.failures[0]
    return min(attempts.retries, default=None)


def _show(facts: Facts, path: str, settle: float) -> float | None:
    return publish(facts.hive, path, page.text(facts), settle)


def _text(survey: Survey, company: Note) -> str:
    return page.text(Facts(Company.of(company), survey))


def _concerned(facts: Facts, ids: set[str]) -> Iterator[Dispatch]:
    """An engine still writes in one that is pending."""
    index = facts.hive.vault.index
    notes: set[str] = {d.path for d in facts.dispatches if {d.task_id, d.proposal_id} & ids}
    notes.update(note.path for each in ids for note in index.with_id(Kind.DISPATCH, each))
    for note in map(index.note, sorted(notes)):
        if note and _is_ready(note, facts.company):
            yield Dispatch.of(note)


def _is_ready(dispatch: Note, company: Company) -> bool:
    own = dispatch.properties
    return not dispatch.problems and own["origin_id"] == company.id and own["status"] != "pending"


def _trace(dispatch: Dispatch, survey: Survey, settle: float) -> float | None:
    return publish(survey.hive, dispatch.path, runs.in_full(dispatch, survey), settle)
