"""What needs the person, what is running and what finished, from the records alone."""

import os

from hivevault import wording
from hivevault.board import cards, fleet
from hivevault.board.survey import Survey
from hivevault.records.hive import Hive
from hivevault.records.task import Task
from hivevault.vault.layout import Kind, kind_of
from hivevault.vault.links import links_in, target_of
from hivevault.vault.names import title_of
from hivevault.vault.note import Note
from hivevault.views.listings import (
    MOST_LISTED,
    MOST_LOOKED_AT,
    Item,
    Listing,
    kept_until_changes_to,
)

_RECEIPTS_LOOKED_AT = 500
_MOST_FILES = 3
_DOING = {
    "review": "reviews it",
    "check": "checks it",
    "merge": "merges it",
    "chat": "answers",
    "plan": "plans it",
    "subagent": "works on it as a subagent",
}
_TO_DECIDE = {"merge": "It is done, and its merge awaits your approval."}


@kept_until_changes_to(Kind.TASK, Kind.PROPOSAL)
def needing_you(survey: Survey) -> Listing:
    """Proposals that no card in the column stands for come first: a pause holds much back."""
    index = survey.hive.vault.index
    apart, count = index.pending_apart_from("needs-you", MOST_LOOKED_AT)
    apart.sort(key=lambda note: note.properties.get("kind") != "resume")
    waiting = index.first_with_status(Kind.TASK, "needs-you", MOST_LOOKED_AT)
    waiting.sort(key=lambda note: -cards.urgency(note))
    items = [_proposal(note, survey.hive) for note in apart[:MOST_LISTED]]
    items += [_question(Task.of(note), survey) for note in waiting[: MOST_LISTED - len(items)]]
    return Listing.of(items, count + index.status_counts(Kind.TASK).get("needs-you", 0))


def running(survey: Survey) -> Listing:
    runs = sorted(fleet.at_work(survey.hive), key=lambda run: run.started)
    items = []
    for run in runs[:MOST_LISTED]:
        who = title_of(target_of(run.agent)) if run.agent else "hivevault"
        doing = "has it reviewed" if run.reviews else _DOING.get(run.role, "works on it")
        text = f"{who} {doing} on {run.machine}"
        text += f", attempt {run.attempt}" if run.attempt > 1 else ""
        text += f", since {as_recorded(run.started)}" if run.started else ""
        items.append(about(run.note, survey.hive)._replace(text=text, links=[("run", run.path)]))
    return Listing.of(items, len(runs))


def finished(survey: Survey) -> Listing:
    """The latest first. A to-do that was ticked off by hand has no time, and comes last."""
    index = survey.hive.vault.index
    latest = index.last_done(MOST_LISTED, _RECEIPTS_LOOKED_AT)
    others = [n for n in index.first_with_status(Kind.TASK, "done", MOST_LISTED) if n not in latest]
    items = [_result(task, survey.hive) for task in [*latest, *others][:MOST_LISTED]]
    return Listing.of(items, index.status_counts(Kind.TASK).get("done", 0))


def about(record: Note, hive: Hive) -> Item:
    """The task or chat that a run, receipt or proposal is of. It may have been deleted."""
    index, properties = hive.vault.index, record.properties
    task_id, name = properties.get("task_id", ""), target_of(properties.get("task", ""))
    notes = index.with_id(Kind.TASK, task_id) or index.with_id(Kind.CHAT, task_id)
    if note := min(notes, key=lambda n: (target_of(n.path) != name, n.path), default=None):
        return Item(note.title, note.path)
    return Item(title_of(name) or record.title, None)


def claims_acceptance(receipt: Note) -> bool:
    properties = receipt.properties
    return properties.get("verdict") == "accepted" and not properties.get("override")


def outcome_in(receipt: Note) -> str:
    """As its properties have it, which prove nothing until it is verified."""
    properties = receipt.properties
    if properties.get("override"):
        return "done on your override"
    attempt = properties.get("attempt", 1)
    verdict: str = properties["verdict"].replace("-", " ")
    return verdict + (f" on attempt {attempt}" if attempt > 1 else "")


def delivered_by(task: Note, hive: Hive) -> list[tuple[str, str]]:
    """The first files that are still there. The task lists them all."""
    targets, links = list(map(target_of, links_in(task.properties, "delivered"))), []
    for target in targets[:_MOST_FILES]:
        there = (p for p in (f"{target}.md", target) if os.path.isfile(f"{hive.root}/{p}"))
        if path := next(there, None):
            links.append((path.rpartition("/")[2], path))
    if more := targets[_MOST_FILES:]:
        links.append((wording.counted(len(more), "more file"), task.path))
    return links


def as_recorded(moment: str) -> str:
    """In the zone of the machine that wrote it, so that every machine shows the same."""
    return moment[:16].replace("T", " ")


def _result(task: Note, hive: Hive) -> Item:
    text, links = "", delivered_by(task, hive)
    if receipts := [n for n in hive.receipts_of(task.properties.get("id")) if not n.problems]:
        checked = as_recorded(receipts[-1].properties.get("checked", ""))
        # Whether an acceptance counts depends on the keys that a machine trusts.
        text = (
            checked if claims_acceptance(receipts[-1]) else f"{outcome_in(receipts[-1])}, {checked}"
        )
        links.insert(0, ("receipt", receipts[-1].path))
    return Item(task.title, task.path, text, links)


def _question(task: Task, survey: Survey) -> Item:
    proposal = survey.proposal(task)
    links = []
    if proposal and proposal.status == "pending":
        links = [("Answer" if proposal.asks == "question" else "Decide", proposal.path)]
    elif receipts := survey.hive.receipts_of(task.id):
        links = [("receipt", receipts[-1].path)]
    text = (task.waiting_on or "It waits for you.").removesuffix(" Answer in its proposal.")
    return Item(task.title, task.path, text, links)


def _proposal(note: Note, hive: Hive) -> Item:
    properties, links = note.properties, [("Decide", note.path)]
    if properties.get("kind") == "resume":
        text = f"It failed on {properties.get('machine')}, and its tasks wait. Try them again?"
        return Item(note.title.removesuffix(f" {properties.get('id')}"), None, text, links)
    if properties.get("kind") == "conflict":
        return _conflict(note, hive)._replace(links=links)
    text = _TO_DECIDE.get(properties.get("kind", ""), "Its proposal awaits your decision.")
    return about(note, hive)._replace(text=text, links=links)


def _conflict(proposal: Note, hive: Hive) -> Item:
    """Only a task is linked here: another file may be on one machine and not on the next."""
    path = proposal.properties.get("about", "")
    text = "It was changed in two places at once, and both versions are kept."
    if task := kind_of(path) is Kind.TASK and hive.vault.index.note(path):
        waits = " It does not start until you settle that."
        return Item(task.title, path, text + waits * bool(proposal.properties.get("holds_work")))
    return Item(path or proposal.title, None, text)
