"""What several sections ask about a company. None of it depends on the clock or the machine."""

from collections import Counter
from datetime import date
from functools import cached_property
from typing import Any

from hivevault.board.survey import Survey
from hivevault.companies import dispatches
from hivevault.evaluation.sealed import Broken, open_seal
from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import origin_scope
from hivevault.governance.ledger import ALL_TIME
from hivevault.records.company import Company
from hivevault.records.dispatch import Dispatch
from hivevault.records.proposal import Proposal
from hivevault.records.task import Task
from hivevault.vault import durations
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.views.listings import MOST_LOOKED_AT

_MOST_DISPATCHES = 50
_MOST_RESULTS = 30
_TASKS = """SELECT {} FROM links CROSS JOIN notes AS task ON task.rowid = links.note
    WHERE links.property = 'company' AND links.name = :name AND +task.kind = :task"""
_RECORDS = f"FROM notes WHERE owner IN ({_TASKS.format('task.id')} UNION SELECT :id)"
_DAYS = """WITH RECURSIVE periods(period) AS (
        SELECT max(period) FROM totals
        UNION ALL SELECT (SELECT max(period) FROM totals WHERE period < periods.period)
        FROM periods WHERE period IS NOT NULL
    ) SELECT period FROM periods WHERE length(period) = 10 AND EXISTS (
        SELECT 1 FROM totals WHERE totals.period = periods.period AND scope = ?
        AND is_settled >= ? AND (cost OR notional OR tokens OR runs OR seconds OR requests)
    ) LIMIT 1"""


class Facts:
    def __init__(self, company: Company, survey: Survey) -> None:
        self.company, self.survey, self.hive = company, survey, survey.hive
        self._index = survey.hive.vault.index

    @cached_property
    def counts(self) -> Counter[str | None]:
        """Of its tasks, by column."""
        query = f"{_TASKS.format('task.status, count(*)')} GROUP BY 1"
        return Counter(dict(self._rows(query)))

    def lane(self, status: str | None, most: int) -> list[Task]:
        query = f"{_TASKS.format('task.path')} AND +task.status IS :status ORDER BY 1 LIMIT :most"
        found = self._notes(query, status=status, most=most) if self.counts[status] else []
        return list(map(Task.of, found))

    def naming_it(self, kind: Kind) -> list[Note]:
        """The notes whose `company` it is."""
        return self._notes(f"{_TASKS.format('task.path')} ORDER BY 1", task=kind)

    @cached_property
    def receipts(self) -> list[Note]:
        """The latest first."""
        query = f"""SELECT path {_RECORDS} AND +kind = :kind AND finished IS NOT NULL
            ORDER BY finished DESC, path DESC LIMIT {MOST_LOOKED_AT}"""
        return self._notes(query, kind=Kind.RECEIPT)

    @cached_property
    def results(self) -> list[tuple[Task, Note]]:
        """Finished tasks with a last receipt that says so, the latest first."""
        last = {note.properties["task_id"]: note for note in reversed(self.receipts)}
        found = []
        for receipt in self.receipts:
            said = receipt.properties
            is_last = last[said["task_id"]] is receipt
            if is_last and (said["verdict"] == "accepted" or said.get("override")):
                note = self.survey.inspector.owner_of(said["task_id"])
                found += [(task, receipt)] if note and (task := Task.of(note)).is_finished else []
        return found[:_MOST_RESULTS]

    def answer_in(self, receipt: Note) -> str:
        """Under any key that the vault publishes, since what is trusted differs by machine."""

        def work_out() -> str:
            try:
                opened = open_seal(receipt.properties, self.hive.vault.body(receipt), self._keys)
            except Broken:
                return ""
            return str(opened.predicate["answer"]) if opened.predicate else ""

        basis = f"{receipt.digest} {self._keys}"
        return self._index.remembered(f"answer in {receipt.path}", basis, work_out)

    def proposals(self, *, are_pending: bool, most: int) -> list[Proposal]:
        """Its own and those of its tasks."""
        query = f"""SELECT path {_RECORDS} AND +kind = :kind AND problems IS NULL
            AND (status = 'pending') = :are_pending ORDER BY path LIMIT :most"""
        notes = self._notes(query, kind=Kind.PROPOSAL, are_pending=are_pending, most=most)
        return list(map(Proposal.of, notes))

    @cached_property
    def pending(self) -> list[Proposal]:
        return self.proposals(are_pending=True, most=MOST_LOOKED_AT)

    @cached_property
    def dispatches(self) -> list[Dispatch]:
        """The latest first."""
        found = dispatches.latest(self.hive, self.company, _MOST_DISPATCHES)
        return sorted(found, key=lambda d: (durations.moment(d.fired_at), d.path), reverse=True)

    @cached_property
    def problems(self) -> list[str]:
        return list(map(str, self.survey.inspector.problems(self.company.note)))

    @cached_property
    def last_day(self) -> date | None:
        """The last on which it spent, which stands in for today."""
        return self.last_day_in(origin_scope(self.company.id), must_be_settled=True)

    def last_day_in(self, scope: str, *, must_be_settled: bool) -> date | None:
        total = self.survey.ledger.total(scope, ALL_TIME)
        is_used = any(total.spent) or (any(total.reserved) and not must_be_settled)
        row = is_used and self._index.db.execute(_DAYS, [scope, must_be_settled]).fetchone()
        return date.fromisoformat(row[0]) if row else None

    def spent(self, period: str) -> Amounts:
        """What is reserved is left out: that includes claims, which are no records."""
        return self.survey.ledger.total(origin_scope(self.company.id), period).spent

    @cached_property
    def crew(self) -> list[tuple[str, Note | None]]:
        """Each member's link, with its note if there is one."""
        resolve, own = self.survey.inspector.resolve, self.company.note
        return [(link, resolve(link, Kind.AGENT, own)) for link in dict.fromkeys(self.company.crew)]

    @cached_property
    def _keys(self) -> list[str]:
        machines = self._index.of_kind(Kind.MACHINE)
        return sorted(filter(None, (note.properties.get("public_key") for note in machines)))

    def _rows(self, query: str, **given: object) -> list[Any]:
        own = {"name": self.company.name, "id": self.company.id, "task": Kind.TASK}
        return self._index.db.execute(query, own | given).fetchall()

    def _notes(self, query: str, **given: object) -> list[Note]:
        return [note for (path,) in self._rows(query, **given) if (note := self._index.note(path))]
