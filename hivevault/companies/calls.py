"""Calls to providers: reserved before they are made, and settled by what was observed."""

from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from hivevault.board.survey import Survey
from hivevault.companies import controls, preflight
from hivevault.errors import Refusal
from hivevault.governance import booking
from hivevault.governance.amounts import Amounts, spoken
from hivevault.governance.entries import CALL, Entry, agent_scope, member_id
from hivevault.governance.rows import Standing
from hivevault.records.company import Company
from hivevault.vault.links import target_of, wikilink
from hivevault.vault.names import safe_title
from hivevault.vault.note import Note


class Outcome(NamedTuple):
    entry: Entry
    is_repeated: bool

    def as_json(self) -> dict[str, Any]:
        provider, _, operation = self.entry.purpose.partition("/")
        return {
            "status": "observed" if self.entry.is_settled else "reserved",
            "provider": provider,
            "operation": operation or None,
            "requests": self.entry.amounts.requests,
            "cost": float(self.entry.amounts.cost),
            "repeated": self.is_repeated,
        }

    def __str__(self) -> str:
        done = "Observed" if self.entry.is_settled else "Reserved"
        return f"{done}{' before' * self.is_repeated}: {_in_words(self.entry)}."


def reserve(
    company: Company,
    target: str,
    amounts: Amounts,
    key: str,
    survey: Survey,
    member: Note | None = None,
) -> Outcome:
    """Raises Refusal with what denies it, and then nothing is kept of `key`. May raise Changed."""
    company, day = controls.with_own_id(survey.hive, company), date.today()
    entry = _entry(company, target, amounts, key, member)
    with booking.turn(survey.hive) as ledger:
        # Also for a key that was granted before: its call is not to be made now.
        preflight.refuse_if_barred(company, ledger, survey)
        if earlier := ledger.standing(entry.key):
            _refuse_unless_alike(entry, earlier.reservation or earlier.entry)
            return Outcome(earlier.entry, is_repeated=True)
        preflight.admit(company, entry, key, member, ledger, day, survey)
        ledger.append(day, [entry])
    return Outcome(entry, is_repeated=False)


def observe(
    company: Company,
    target: str | None,
    requests: int | None,
    cost: Decimal | None,
    key: str,
    survey: Survey,
    member: Note | None = None,
) -> Outcome:
    """What is None is as it was reserved. A person's report stands whatever the limits say."""
    company = controls.with_own_id(survey.hive, company)
    with booking.turn(survey.hive) as ledger:
        earlier = ledger.standing(booking.key_in(CALL, company.id, key))
        if earlier:
            day, held = earlier.day, earlier.entry
            _refuse_if_another(earlier, target, member)
        elif target and (requests, cost) != (None, None):
            day, held = date.today(), _entry(company, target, Amounts(), key, member)
        else:
            raise Refusal("Nothing is reserved under that key. Give the provider and the amounts.")
        used = Amounts(
            cost=held.amounts.cost if cost is None else cost,
            requests=held.amounts.requests if requests is None else requests,
        )
        entry = held._replace(amounts=used, is_settled=True)
        if held.is_settled:
            # A member's report may not have been taken as it was given.
            _refuse_unless_alike(held if member else entry, held)
            return Outcome(held, is_repeated=True)
        if member:
            if not earlier:
                preflight.refuse_if_barred(company, ledger, survey)
            believed = preflight.believed(company, held, used, member, ledger, day, survey)
            entry = entry._replace(amounts=believed)
        ledger.append(day, [entry])
    return Outcome(entry, is_repeated=False)


def _entry(company: Company, target: str, amounts: Amounts, key: str, member: Note | None) -> Entry:
    origins = (company.id, member_id(company.id, member.path)) if member else (company.id,)
    agent = wikilink(safe_title(member.title)) if member else ""
    key = booking.key_in(CALL, company.id, key)
    return Entry(key, target, agent, "-", amounts, origins=origins)


def _refuse_unless_alike(entry: Entry, earlier: Entry) -> None:
    if (entry.purpose, entry.amounts) != (earlier.purpose, earlier.amounts):
        raise Refusal(f"That key stands for {_in_words(earlier)}. Give a new key for other calls.")


def _refuse_if_another(earlier: Standing, target: str | None, member: Note | None) -> None:
    held = earlier.entry
    if member and agent_scope(target_of(held.agent)) != agent_scope(member.path):
        raise Refusal("That key is someone else's. You can settle only what you reserved.")
    if target not in (None, held.purpose, held.purpose.partition("/")[0]):
        raise Refusal(f"That key stands for {_in_words(held)}. Give a new key for other calls.")


def _in_words(entry: Entry) -> str:
    cost = f", for {spoken('cost', entry.amounts.cost)}" if entry.amounts.cost else ""
    return f"{spoken('requests', entry.amounts.requests)} to {entry.purpose}{cost}"
