"""The caps that notes set, and what each has left."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from hivevault.governance import entries
from hivevault.governance.amounts import money, spoken
from hivevault.governance.ledger import ALL_TIME, Ledger
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault import durations, schemas
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

Span = Literal["daily", "monthly", "max"]
_MEASURES = {"budget": "cost", "tokens": "tokens", "runs": "runs", "time": "seconds"}
_PERIODIC: dict[str, tuple[Span, str]] = {
    **{f"daily_{name}": ("daily", measure) for name, measure in _MEASURES.items()},
    **{f"monthly_{name}": ("monthly", measure) for name, measure in _MEASURES.items()},
}
_IN_ALL: dict[str, tuple[Span, str]] = {
    "max_cost": ("max", "cost"),
    "max_tokens": ("max", "tokens"),
    "max_time": ("max", "seconds"),
}
THRESHOLD, MILESTONE = "approve_above", "milestone_budget"
_BOUNDS = r"budget|^(daily|weekly|monthly|stopped|max_(?!runs|silence))"


class Cap(NamedTuple):
    name: str
    owner: str
    """Whose it is, in words."""
    path: str
    """The note in which to raise it."""
    scope: str
    span: Span
    measure: str
    limit: Decimal
    is_a_share: bool = False
    also: str | None = None
    """A second scope that counts toward it."""

    def period(self, day: date) -> str:
        return {"daily": str(day), "monthly": str(day)[:7], "max": ALL_TIME}[self.span]

    def use(self, ledger: Ledger, day: date) -> tuple[Decimal, Decimal]:
        """What is spent, and what is reserved."""
        total = ledger.total(self.scope, self.period(day))
        spent, reserved = (
            total.plus(ledger.total(self.also, self.period(day))) if self.also else total
        )
        return Decimal(getattr(spent, self.measure)), Decimal(getattr(reserved, self.measure))

    def renews_at(self, day: date) -> float | None:
        if self.span == "max":
            return None
        in_next = day + timedelta(1) if self.span == "daily" else day.replace(day=28) + timedelta(4)
        first = in_next if self.span == "daily" else in_next.replace(day=1)
        return datetime.combine(first, time()).timestamp()

    def __str__(self) -> str:
        amount = spoken(self.measure, self.limit)
        return f"{self.owner} `{self.name}` " + (
            f"({amount})" if self.is_a_share else f"of {amount}"
        )


def on_vault(hive: Hive) -> list[Cap]:
    return list(
        _caps(_PERIODIC, _settings(hive), "the vault's", Kind.SETTINGS, entries.VAULT_SCOPE)
    )


def on_agent(agent: Note) -> list[Cap]:
    """What others spend on work that it started counts too."""
    scope = entries.agent_scope(agent.path)
    found = _caps(_PERIODIC, agent.properties, f"{agent.title}'s", agent.path, scope)
    return [
        cap._replace(also=entries.origin_scope(entries.starter_id(agent.path))) for cap in found
    ]


def on_task(hive: Hive, task_id: str, notes: Sequence[Note]) -> list[Cap]:
    """`notes` are its loop, if it has one, and then the task or chat, which has the last word."""
    values = {name: value for name, value in _settings(hive).items() if name in _IN_ALL}
    for note in notes:
        values |= note.properties
    scope = entries.task_scope(task_id)
    return list(_caps(_IN_ALL | _PERIODIC, values, "its", notes[-1].path, scope))


def on_origin(hive: Hive, notes: Sequence[Note], *, with_defaults: bool) -> list[Cap]:
    """Over it and all the tasks that it has made. An automation's `max_` caps are for each one."""
    note, values = notes[-1], {name: v for each in notes for name, v in each.properties.items()}
    values = (
        {n: v for n, v in _settings(hive).items() if n in _IN_ALL} | values
        if with_defaults
        else values
    )
    known = _PERIODIC if note.kind is Kind.AUTOMATION else _IN_ALL | _PERIODIC
    own_id = note.properties.get("id", "")
    found = _caps(known, values, f"{note.title}'s", note.path, entries.origin_scope(own_id))
    return [cap._replace(also=entries.task_scope(own_id)) for cap in found]


def on_company(company: Company) -> list[Cap]:
    scope = entries.origin_scope(company.id)
    known: dict[str, tuple[Span, str]] = {MILESTONE: ("max", "cost"), **_PERIODIC}
    return list(_caps(known, company.note.properties, f"{company.title}'s", company.path, scope))


def on_member(company: Company, agent: Note) -> list[Cap]:
    name, own = "member_budgets", company.of_member("member_budgets", agent.path)
    values = {name: own} if own else company.note.properties
    known: dict[str, tuple[Span, str]] = {name if own else "member_daily_budget": ("daily", "cost")}
    scope = entries.origin_scope(entries.member_id(company.id, agent.path))
    return list(
        _caps(known, values, f"{agent.title}'s part of {company.title}'s", company.path, scope)
    )


def threshold(company: Company, task_id: str) -> list[Cap]:
    """What one task may spend until the person approves more."""
    known: dict[str, tuple[Span, str]] = {THRESHOLD: ("max", "cost")}
    whose = f"{company.title}'s", company.path, entries.task_scope(task_id)
    return list(_caps(known, company.note.properties, *whose))


def shares_of(shared: Sequence[Cap], machine: str, machines: int) -> list[Cap]:
    """For a machine that cannot see what the others spend."""
    return [
        cap._replace(
            owner=f"this machine's share, while cut off, of {cap.owner}",
            scope=entries.machine_scope(machine, cap.scope),
            limit=money(cap.limit / machines),
            is_a_share=True,
            also=None,
        )
        for cap in shared
    ]


def are_set_in(note: Note) -> bool:
    return not (_IN_ALL.keys() | _PERIODIC.keys()).isdisjoint(note.properties)


def doubt(hive: Hive, ledger: Ledger, day: date) -> str | None:
    """Why nothing may be spent: a cap or what counts against it cannot be read."""
    for problem in ledger.problems():
        month = re.search(r"/(\d{4}-\d\d)-\d\d [^/]*$", problem.path)
        if month is None or month[1] >= str(day)[:7]:
            return f"No agent starts while the ledger cannot be summed. {problem}"
    note = hive.settings().note
    if note.problems:
        text = hive.vault.text(note).replace("\0", "")
        typed = re.findall(r"(?m)^\W{0,9}([\w -]{1,60})\W{0,2}:", text)
        names = (name for name in map(schemas.property_name, typed) if re.search(_BOUNDS, name))
        if any(name not in note.properties for name in names) or not text:
            return f"No agent starts while the caps cannot be read. {note.problems[0]}"
    return None


def doubt_about(company: Company | None, ledger: Ledger) -> str | None:
    """A milestone budget also counts the earlier months, which `doubt` passes over."""
    if company and MILESTONE in company.note.properties and (problems := ledger.problems()):
        return f"{company.title}'s `{MILESTONE}` cannot be summed, so it waits. {problems[0]}"
    return None


def _settings(hive: Hive) -> Mapping[str, Any]:
    note = hive.vault.index.note(Kind.SETTINGS.value)
    return {**schemas.defaults(Kind.SETTINGS), **(note.properties if note else {})}


def _caps(
    known: Mapping[str, tuple[Span, str]], values: Mapping[str, Any], *whose: str
) -> Iterator[Cap]:
    owner, path, scope = whose
    for name, (span, measure) in known.items():
        if (value := values.get(name)) is not None:
            limit = money(durations.seconds(value) if measure == "seconds" else value)
            yield Cap(name, owner, path, scope, span, measure, limit)
