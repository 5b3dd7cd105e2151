"""Recurring work that has stopped, and that no card shows."""

from hivevault.automations import firing
from hivevault.records.automation import Automation
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

FAILING = f"Its last {firing.MOST_FAILURES} tasks all need you. Deal with one, and it goes on."
_CUT = "Its chain of events was too long, and ends here. Set it to dropped to clear this."
_MOST_CUT = 20


def all_of(hive: Hive) -> list[tuple[Note, str]]:
    cut = hive.vault.index.first_with_status(Kind.EVENT, "cut", _MOST_CUT)
    return [*((note, FAILING) for note in failing(hive)), *((note, _CUT) for note in cut)]


def failing(hive: Hive) -> list[Note]:
    index = hive.vault.index
    origins = {
        task.properties.get("origin_id") for task in index.with_status(Kind.TASK, "needs-you")
    }
    notes = (note for i in filter(None, origins) for note in index.with_id(Kind.AUTOMATION, i))
    on = (a for a in map(Automation.of, sorted(notes)) if a.enabled and a.schedule)
    return [automation.note for automation in on if firing.keeps_failing(hive, automation)]
