"""What a company has earned. It stands in the ledger, carries no fee, and is never spend."""

from collections import Counter
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from hivevault.board.news import News
from hivevault.board.steps import Step, Write
from hivevault.board.survey import Survey
from hivevault.companies import controls, dispatches
from hivevault.errors import Refusal
from hivevault.governance import booking
from hivevault.governance.amounts import Amounts, plain
from hivevault.governance.entries import REVENUE, Entry, book_of
from hivevault.governance.ledger import ALL_TIME
from hivevault.governance.rows import Standing
from hivevault.records.company import Company
from hivevault.vault import figures, values
from hivevault.vault.inert import quoted
from hivevault.vault.layout import Kind
from hivevault.vault.names import id_from, new_id
from hivevault.vault.problems import Invalid
from hivevault.vault.writing import Changed

_LOOKED_AT = 5
_CURRENCY = {"type": "string", "format": "currency"}


class Earning(NamedTuple):
    day: date
    amount: Decimal
    currency: str
    source: str
    """Inert, and fit for a cell of a table."""


def totals(company: Company, survey: Survey) -> dict[str, Decimal]:
    sums = survey.ledger.spent_by(book_of(REVENUE, company.id), ALL_TIME)
    return {scope.rpartition(" ")[2]: Decimal(plain(each.cost)) for scope, each in sums.items()}


def recent(company: Company, survey: Survey, most: int) -> list[Earning]:
    """The latest first."""
    return [
        Earning(day, entry.amounts.cost, entry.currency, entry.purpose)
        for day, _, entry, _ in survey.ledger.latest_in(book_of(REVENUE, company.id), most)
    ]


def record(
    company: Company, amount: Decimal, currency: str | None, source: str, key: str, survey: Survey
) -> bool:
    """It is on the disk when this returns. False if `key` was counted before.

    With no `currency` it is in the company's, or else in US dollars.
    """
    company = controls.with_own_id(survey.hive, company)
    if company.note.problems and not currency:
        raise Refusal(f"{company.note.problems[0]} Until then, name the currency.")
    try:
        earned = Amounts(Decimal(figures.signed_sum(plain(amount))))
        code = values.clean(currency or company.currency or "USD", _CURRENCY)
    except Invalid as error:
        raise Refusal(f"{plain(amount)} {currency or ''} {error.cause}. {error.fix}.") from None
    said = quoted(source.replace("|", "/").replace("\\", "/"), 200).strip()
    key = booking.key_in(REVENUE, company.id, key)
    entry = Entry(key, said, "", company.id, earned, is_settled=True, currency=code)
    while True:
        with suppress(Changed), booking.turn(survey.hive) as ledger:
            if (earlier := ledger.standing(key)) is None:
                ledger.append(date.today(), [entry])
            elif (earlier.entry.amounts, earlier.entry.currency) != (earned, code):
                was = f"{plain(earlier.entry.amounts.cost)} {earlier.entry.currency}"
                raise Refusal(f"That key is recorded already, with {was}. Give a new key.")
            if earlier is None or _is_from_here(earlier, survey):
                ledger.flush(earlier.day if earlier else date.today())
                survey.forget_spending()
                # A cell of the ledger may hold only the start of the source.
                whole = entry._replace(purpose=source)
                _dispatch(company, earlier.entry if earlier else whole, survey)
            return earlier is None


def next_step(company: Company, survey: Survey) -> Step | None:
    """Takes in what a person wrote in its note, and finishes what a crash cut short."""
    hive, properties = survey.hive, company.note.properties
    if "new_revenue_id" in properties:
        return Write(partial(_take_in, company, survey), "Its new revenue is to be recorded.")
    if "new_revenue" in properties:
        mark = partial(controls.change, hive, company, new_revenue_id=new_id("v"))
        return Write.of(mark, "Its new revenue is to be recorded.")
    for each in survey.ledger.latest_in(book_of(REVENUE, company.id), _LOOKED_AT):
        made = hive.vault.index.with_id(Kind.DISPATCH, dispatches.id_of(company, each.entry.key))
        if not made and _is_from_here(each, survey):
            note = partial(_dispatch, company, each.entry, survey)
            return Write.of(note, "Its revenue is to be noted among its dispatches.")
    return None


def _take_in(company: Company, survey: Survey) -> News:
    properties, seen = company.note.properties, Counter[str]()
    for line in properties.get("new_revenue", ()):
        seen[line] += 1
        money, _, source = line.partition(": ")
        amount, _, currency = money.partition(" ")
        key = id_from("v", f"{properties['new_revenue_id']} {seen[line]} {line}")
        record(company, Decimal(amount), currency, source, key, survey)
    controls.change(survey.hive, company, new_revenue=None, new_revenue_id=None)
    return News("decided", company.title, "Its new revenue is in the ledger.")


def _is_from_here(standing: Standing, survey: Survey) -> bool:
    """Two machines would write two versions of its dispatch."""
    return standing.machine == survey.hive.machine.name


def _dispatch(company: Company, entry: Entry, survey: Survey) -> None:
    """The new note also wakes the company's decider."""
    amount = plain(entry.amounts.cost)
    snapshot = {"amount": amount, "currency": entry.currency, "source": entry.purpose}
    dispatches.record(company, "revenue", entry.key, snapshot, survey, status="recorded")
