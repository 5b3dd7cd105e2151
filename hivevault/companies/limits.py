"""A company's limits on calls to providers, and how far each is used."""

from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from hivevault.board.survey import Survey
from hivevault.companies import controls
from hivevault.errors import Refusal
from hivevault.governance import entries
from hivevault.governance.amounts import plain, spoken
from hivevault.governance.caps import Cap
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault import figures
from hivevault.vault.problems import Invalid

Span = Literal["daily", "monthly"]
Measure = Literal["requests", "cost"]


class Limit(NamedTuple):
    target: str
    """`provider` or `provider/operation`."""
    span: Span
    measure: Measure
    most: Decimal

    @classmethod
    def in_text(cls, clean: str) -> "Limit":
        target, _, allowance = clean.rpartition(": ")
        most, *_, period = allowance.split()
        span: Span = "daily" if period == "day" else "monthly"
        return cls(target, span, "cost" if most[0] == "$" else "requests", Decimal(most.strip("$")))

    def as_cap(self, company: Company) -> Cap:
        name = f"{self.span}_{'spend' if self.measure == 'cost' else 'requests'}"
        scope = entries.scope_in(entries.book_of(entries.CALL, company.id), self.target)
        owner = f"{company.title}'s {self.target} limit"
        return Cap(name, owner, company.path, scope, self.span, self.measure, self.most)

    def __str__(self) -> str:
        most = f"${plain(self.most)}" if self.measure == "cost" else spoken("requests", self.most)
        return f"{self.target}: {most} a {'day' if self.span == 'daily' else 'month'}"


class Usage(NamedTuple):
    provider: str
    operation: str | None
    span: Span
    measure: Measure
    limit: Decimal
    observed: Decimal
    reserved: Decimal

    def as_json(self) -> dict[str, Any]:
        number = float if self.measure == "cost" else int
        return {n: number(v) if isinstance(v, Decimal) else v for n, v in self._asdict().items()}


class Day(NamedTuple):
    """Observed and reserved together, over all providers."""

    day: date
    requests: int
    cost: Decimal


def target_of(provider: str, operation: str | None) -> str:
    if "/" in provider:
        raise Refusal("A provider's name has no /. Give the operation by itself.")
    try:
        return figures.provider_name(typed := f"{provider}/{operation}" if operation else provider)
    except Invalid as error:
        raise Refusal(f"{typed[:80]!r} {error.cause}. {error.fix}.") from None


def of(company: Company) -> list[Limit]:
    return list(map(Limit.in_text, company.note.properties.get("limits", ())))


def on(company: Company, target: str) -> list[Cap]:
    binding = (target, target.partition("/")[0])
    return [limit.as_cap(company) for limit in of(company) if limit.target in binding]


def usage(company: Company, survey: Survey) -> list[Usage]:
    found = []
    for limit in of(company):
        provider, _, operation = limit.target.partition("/")
        used = limit.as_cap(company).use(survey.ledger, survey.today)
        found.append(Usage(provider, operation or None, *limit[1:], *used))
    return found


def days(company: Company, survey: Survey, last_day: date, count: int = 30) -> list[Day]:
    """Oldest first."""
    scope, found = entries.calls_scope(entries.origin_scope(company.id)), []
    for day in (last_day - timedelta(ago) for ago in reversed(range(count))):
        spent, reserved = survey.ledger.total(scope, str(day))
        found.append(Day(day, spent.requests + reserved.requests, spent.cost + reserved.cost))
    return found


def put(
    hive: Hive, company: Company, target: str, most: Mapping[tuple[Span, Measure], Decimal]
) -> Company:
    """Its other limits stay."""
    new = [Limit(target, *kind, value) for kind, value in most.items()]
    kept = [old for old in of(company) if old[:3] not in [limit[:3] for limit in new]]
    return controls.change(hive, company, limits=list(map(str, sorted([*kept, *new]))))


def remove(hive: Hive, company: Company, target: str) -> Company:
    kept = [str(limit) for limit in of(company) if limit.target != target]
    if len(kept) == len(of(company)) and not company.note.problems:
        raise Refusal(f"{company.title} has no limit on {target}. See `hivevault limit list`.")
    return controls.change(hive, company, limits=kept or None)
