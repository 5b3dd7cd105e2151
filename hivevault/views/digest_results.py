"""Each task's last result in a span of time. Only a receipt that verifies is an acceptance."""

from hivevault.board.survey import Survey
from hivevault.records.task import Task
from hivevault.vault.layout import Kind, kind_of
from hivevault.vault.note import Note
from hivevault.views import activity
from hivevault.views.listings import Item, Listing

MOST_VERIFIED = 1000
_NOT_LOOKED_AT = "There were too many to verify here. Run `hivevault verify`."


def results(survey: Survey, runs: list[Note], since: float, until: float) -> dict[str, Listing]:
    """The latest first. A run that failed has no receipt."""
    hive, index = survey.hive, survey.hive.vault.index
    failed = [run for run in runs if run.properties["status"] == "failed"]
    records = [*failed, *index.ended_between(Kind.RECEIPT, since, until)]
    records.sort(key=lambda note: note.properties["number"])
    last = {note.properties["task_id"]: note for note in records}
    reasons = {run.title: run.properties.get("reason", "") for run in runs}
    lists: dict[str, list[Item]] = {
        name: [] for name in ("accepted", "overridden", "unverified", "not_accepted")
    }
    for place, note in enumerate(sorted(last.values(), key=_ended, reverse=True)):
        item, is_receipt = activity.about(note, hive), note.kind is Kind.RECEIPT
        if item.path and kind_of(item.path) is Kind.CHAT:
            continue
        task, links = index.note(item.path or ""), [(note.kind.noun, note.path)]
        outcome = activity.outcome_in(note) if is_receipt else "failed"
        text = f"{outcome}. {reasons.get(note.title.removesuffix(' receipt'), '')}".strip()
        is_overridden = note.properties.get("override")
        if not (is_receipt and (is_overridden or activity.claims_acceptance(note))):
            name = "not_accepted"
        elif doubt := _doubt(note, task, survey) if place < MOST_VERIFIED else _NOT_LOOKED_AT:
            name, text = "unverified", doubt
        else:
            name = "overridden" if is_overridden else "accepted"
            links += activity.delivered_by(task, hive) if task else []
        lists[name].append(item._replace(text=text, links=links))
    return {name: Listing.of(items) for name, items in lists.items()}


def _doubt(receipt: Note, task: Note | None, survey: Survey) -> str | None:
    """A receipt that its task no longer rests on is checked by itself."""
    finding = survey.finding(Task.of(task)) if task else None
    if finding is None or finding.receipt.path != receipt.path:
        finding = survey.verifier.alone(receipt)
    if finding.is_from_stranger:  # Its advice names a file of this machine.
        return "This machine cannot vouch for its receipt. `hivevault verify` says why."
    return finding.faults[0].text if finding.faults else None


def _ended(note: Note) -> str:
    return str(note.properties["checked" if note.kind is Kind.RECEIPT else "finished"])
