"""What an agent may read of the board. Only the properties that are named here are shown."""

from itertools import islice
from typing import Any

from hivevault import wording
from hivevault.agency.caller import Caller
from hivevault.board import cards, leases
from hivevault.records.task import STATUSES, Task
from hivevault.vault import search
from hivevault.vault.inert import JOINER
from hivevault.vault.names import fold
from hivevault.vault.note import Note

_LISTED = ("id", "priority", "assignee")
_SHOWN = (
    *("board", "project", "company", "parent", "depends_on", "parts", "due", "deliverables"),
    *("checks", "review", "loop", "flow", "flow_steps", "verdict", "started_by"),
)
_LONGEST_TEXT = 20_000


def listing(
    caller: Caller, status: str = "", query: str = "", cursor: str = "", limit: int = 25
) -> dict[str, Any]:
    """In the order of their paths, so that a page is the same whatever changes around it."""
    statuses = [cards.status_named(status)] if status else [s for s in STATUSES if s != "archived"]
    terms = search.terms_in(query) if query.strip() else []
    found = caller.hive.vault.index.tasks_after(cursor, statuses, terms)
    notes = list(
        islice((n for n in found if caller.sees(n) and _holds(caller, n, terms)), limit + 1)
    )
    more = {"next_cursor": notes[limit - 1].path} if notes[limit:] else {}
    return {"tasks": list(map(card, notes[:limit])), **more}


def show(caller: Caller, task: str) -> dict[str, Any]:
    note, hive = caller.find(task), caller.hive
    if note.problems:
        return card(note)
    shown = card(note) | {name: note.properties[name] for name in _SHOWN if name in note.properties}
    shown["body"] = wording.clipped(hive.vault.body(note).replace(JOINER, ""), _LONGEST_TEXT)
    if (decision := Task.of(note).agent_request) in ("approved", "rejected"):
        shown["decision"] = decision
    if (run := leases.on(hive, Task.of(note))) and not leases.has_run_out(hive, Task.of(note), run):
        shown["claimed_by"] = leases.holder_of(run)
    # Its own task may have been another agent's before.
    if note == caller.payer or not caller.is_concerned_with(note):
        return shown
    finding = caller.survey.finding(Task.of(note))
    if finding and not finding.faults:
        shown["result"] = wording.clipped(
            caller.survey.verifier.whole(finding)["answer"], _LONGEST_TEXT
        )
    waiting_on = note.properties.get("waiting_on", "").replace(JOINER, "")
    return shown | ({"waiting_on": waiting_on} if waiting_on else {})


def card(note: Note) -> dict[str, Any]:
    """A problem's own words may quote a hidden check."""
    own = {name: note.properties[name] for name in _LISTED if name in note.properties}
    problem = {"problem": "It cannot be read until the person mends it."} if note.problems else {}
    status = cards.Card(note, []).status
    return {"title": note.title, "path": note.path, "status": status, **own, **problem}


def _holds(caller: Caller, note: Note, terms: list[str]) -> bool:
    """The index has matched the whole file, so a search could spell a hidden check out."""
    is_hiding = note.problems or note.properties.keys() & {"hidden_checks", "hidden_files"}
    if not (terms and (is_hiding or caller.run)):
        return True
    text = fold(f"{note.title}\n{'' if note.problems else caller.hive.vault.body(note)}")
    return all(term in text for term in terms)
