"""Makes an automation's tasks, and says what keeps it from making one."""

from datetime import datetime
from typing import Any

from hivevault.board import cards
from hivevault.host.clock import timestamp
from hivevault.records.automation import Automation
from hivevault.records.hive import Hive
from hivevault.records.task import STATUSES
from hivevault.vault import schemas
from hivevault.vault.inert import without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.names import id_from, safe_title
from hivevault.vault.note import Note

MOST_FAILURES = 5
# The daily and monthly caps stay behind, since they are over all its tasks.
_HANDED_ON = ("work.json", "task-caps.json")


def fire(hive: Hive, automation: Automation, occasion: str, label: str, **own: Any) -> Note:
    """One `occasion` makes one task, however often and wherever it is fired. Refresh Tasks/."""
    names = {"tags", *(name for file in _HANDED_ON for name in schemas.shared(file)["properties"])}
    properties = {
        "status": automation.status,
        **{n: value for n, value in automation.note.properties.items() if n in names},
        "fired_by": link_to(automation.path),
        **own,
        "id": id_from("t", f"{automation.id} {occasion}"),
        "origin_id": automation.id,
    }
    title = f"{safe_title(automation.title, 120)} {label}".strip()
    body = without_templater(hive.vault.body(automation.note))
    return cards.create(hive, Kind.TASK, title, properties, body)


def fire_now(hive: Hive, automation: Automation, occasion: str) -> Note:
    task = fire(hive, automation, occasion, label_of(datetime.now()), fired_at=timestamp())
    hive.vault.edit(automation.note, {"run_now": None, "last_task": link_to(task.path)})
    return task


def label_of(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H.%M}" + (f".{moment:%S}" if moment.second else "")


def with_own_id(hive: Hive, note: Note) -> Automation:
    return Automation.of(hive.vault.edit(note, {"id": own_id(hive, note)}))


def own_id(hive: Hive, note: Note) -> str:
    if "id" in note.properties and not hive.is_a_copy(note):
        return Automation.of(note).id
    return hive.unused_id("a", f"{note.path} {note.digest}")


def history(hive: Hive, automation: Automation, most: int) -> list[Note]:
    """The latest first."""
    return hive.vault.index.last_made_by(automation.id, STATUSES, most)


def under_way(hive: Hive, automation: Automation) -> Note | None:
    return next(iter(hive.vault.index.last_made_by(automation.id, ("working", "ready"), 1)), None)


def keeps_failing(hive: Hive, automation: Automation) -> bool:
    last = [task.properties.get("status") for task in history(hive, automation, MOST_FAILURES)]
    return last.count("needs-you") == MOST_FAILURES
