"""What a call to a provider must pass: the freeze, every limit and budget, and the threshold."""

from datetime import date
from decimal import Decimal

from hivevault.board import employment, holds
from hivevault.board.survey import Survey
from hivevault.companies import limits, matters
from hivevault.errors import Refusal
from hivevault.governance import caps, proposals, shares
from hivevault.governance.amounts import Amounts, money, plain, spoken
from hivevault.governance.caps import Cap
from hivevault.governance.entries import Entry, calls_scope
from hivevault.governance.ledger import Ledger
from hivevault.governance.proposals import Ask
from hivevault.records.company import Company
from hivevault.records.member import members
from hivevault.vault.inert import quoted
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

_PERIODS = {"daily": "day", "monthly": "month"}


def refuse_if_barred(company: Company, ledger: Ledger, survey: Survey) -> None:
    reason = (
        employment.why_it_cannot_spend(company, survey)
        or (survey.is_stopped and holds.STOPPED.reason)
        or caps.doubt(survey.hive, ledger, survey.today)
        or caps.doubt_about(company, ledger)
    )
    if reason:
        raise Refusal(reason)
    if ledger.is_crowded(survey.today):
        raise Refusal("Today's ledger has no room for more calls. Reserve many under one key.")


def admit(
    company: Company,
    entry: Entry,
    key: str,
    member: Note | None,
    ledger: Ledger,
    day: date,
    survey: Survey,
) -> None:
    """The person is asked only for what nothing else denies."""
    for cap in _bounds(company, entry, member, ledger, day, survey):
        used, needed = sum(cap.use(ledger, day)), getattr(entry.amounts, cap.measure)
        if used + needed > cap.limit:
            said = spoken(cap.measure, needed), spoken(cap.measure, Decimal(used))
            period = needed <= cap.limit and _PERIODS.get(cap.span)
            advice = f"Wait for the next {period}, or raise" if period else "Raise"
            raise Refusal(
                f"Denied by {cap}: it asks for {said[0]}, with {said[1]} used or reserved. "
                f"{advice} that in {cap.path}."
            )
    if company.approve_above is not None and entry.amounts.cost > money(company.approve_above):
        _refuse_unless_approved(company, _ask(company, entry, key), survey)


def believed(
    company: Company,
    held: Entry,
    reported: Amounts,
    member: Note,
    ledger: Ledger,
    day: date,
    survey: Survey,
) -> Amounts:
    """An agent's word frees nothing, and takes no more than the agent could have reserved."""
    most = reported._asdict()
    if employment.why_it_cannot_spend(company, survey) or survey.is_stopped:
        return held.amounts
    if company.approve_above is not None:
        most["cost"] = min(most["cost"], money(company.approve_above))
    for cap in _bounds(company, held._replace(amounts=reported), member, ledger, day, survey):
        room = cap.limit - sum(cap.use(ledger, day))
        most[cap.measure] = min(most[cap.measure], getattr(held.amounts, cap.measure) + room)
    return Amounts(
        cost=max(held.amounts.cost, most["cost"]),
        requests=max(held.amounts.requests, int(most["requests"])),
    )


def _bounds(
    company: Company, entry: Entry, member: Note | None, ledger: Ledger, day: date, survey: Survey
) -> list[Cap]:
    """A budget that is used up does not hold back a call that costs nothing."""
    hive = survey.hive
    budgets = [*caps.on_member(company, member), *caps.on_agent(member)] if member else []
    budgets += [*caps.on_company(company), *caps.on_vault(hive)]
    # Each with the scope of the calls under it.
    found = {cap: cap.scope for cap in limits.on(company, entry.purpose)}
    found |= {
        c: calls_scope(c.scope) for c in budgets if c.measure == "cost" and entry.amounts.cost
    }
    others, own = [other.name for other in survey.fleet.others], hive.machine.name
    if not (others and found):
        return list(found)
    if not any(each.syncs and each.name == own for each in members(hive)):
        raise Refusal("This machine has no share of the limits. Run `hivevault sync` on it.")
    needed = [cap for cap in found if getattr(entry.amounts, cap.measure)]
    return [*found, *(shares.of(cap, found[cap], own, others, ledger, day) for cap in needed)]


def _ask(company: Company, entry: Entry, key: str) -> Ask:
    cost, requests = entry.amounts.cost, entry.amounts.requests
    action = {"key": entry.key, "to": entry.purpose, "requests": requests, "cost": plain(cost)}
    text = (
        f"For {company.link}: let {entry.agent or 'a command'} reserve {spoken('cost', cost)} for "
        f"{spoken('requests', requests)} to {quoted(entry.purpose)}, which is above its "
        f"`approve_above`. This holds once, for the key {quoted(key)}, when it is asked for again."
    )
    return Ask("spend", f"Spend on {entry.purpose}", action | {"by": entry.agent}, text)


def _refuse_unless_approved(company: Company, ask: Ask, survey: Survey) -> None:
    """A tick is enough, as no command needs the daemon."""
    survey.hive.vault.refresh(Kind.PROPOSAL)
    for asked in proposals.of_task(survey.hive, company.id):
        decision = asked.decision if asked.status == "pending" else asked.status
        if asked.fingerprint == ask.fingerprint and decision in ("approve", "applied"):
            return
        if asked.fingerprint == ask.fingerprint and decision in ("reject", "rejected"):
            raise Refusal(f"Denied: the person rejected it in {asked.path}.")
    path = matters.propose(survey.hive, company, matters.Matter(ask)).path
    raise Refusal(
        f"Denied: it costs more than {company.title}'s `approve_above`. "
        f"Ask again with the same key once {path} is approved."
    )
