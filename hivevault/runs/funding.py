"""Pays for an agent's turn: reserves before it, tops up during it, and settles after it."""

import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal

from hivevault.errors import Refusal
from hivevault.governance import caps, reserving
from hivevault.governance.amounts import CAPPED, Amounts, money
from hivevault.governance.entries import Entry, member_id, starter_id
from hivevault.governance.ledger import Ledger
from hivevault.governance.reserving import Claim, Shortfall
from hivevault.records.agent import Agent
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.records.member import members
from hivevault.records.run import Run
from hivevault.runs.casting import account_of
from hivevault.runs.folders import RunFolder
from hivevault.runs.meter import Meter, Reading
from hivevault.runtimes.base import Account
from hivevault.runtimes.model_keys import ANY_PROVIDERS
from hivevault.sync.claims import Claims
from hivevault.vault.layout import Kind
from hivevault.vault.links import target_of, wikilink
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed

_LEAST = Amounts(cost=Decimal("0.000001"), tokens=1, runs=1, seconds=Decimal("0.1"))
_FIRST = Amounts(cost=Decimal(1), tokens=1_000_000, runs=1, seconds=Decimal(900))
_BOUNDLESS = Amounts(Decimal(10**9), Decimal(0), 10**12, 1, Decimal(10**9))
_MARGIN = Decimal("1.5")
_TOP_UP_AT = Decimal("0.75")
_RUNS_THAT_TELL = 5


@dataclass(frozen=True)
class Payer:
    """The task or chat that runs are for."""

    id: str = ""
    notes: Sequence[Note] = ()
    """Its loop, if it has one, and then itself."""
    origins: Sequence[Sequence[Note]] = ()
    """The goals and the automation that it spends for, each after its loop."""
    starters: Sequence[Note] = ()
    """The agents that started it, or those."""
    company: Company | None = None
    is_approved: bool = False
    """Whether the person has let it pass its company's threshold."""

    def entry(self, key: str, purpose: str, agent: Agent, amounts: Amounts) -> Entry:
        ids = tuple(notes[-1].properties["id"] for notes in self.origins)
        ids += tuple(starter_id(note.path) for note in self._other_starters(agent.note))
        ids += (self.company.id, member_id(self.company.id, agent.path)) if self.company else ()
        # Without a label, whose bar would end a cell of the ledger.
        link = wikilink(target_of(agent.mention))
        return Entry(key, purpose, link, self.id or "new", amounts, origins=ids)

    def caps_with(self, hive: Hive, agent: Note, *, is_in_flight: bool = False) -> list[caps.Cap]:
        own = caps.on_task(hive, self.id, self.notes) if self.notes else []
        own += caps.on_origin(hive, self.notes, with_defaults=False) if self.notes else []
        # An agent does not get past the cap of its task by making others.
        made = (self.notes, *self.origins)
        for below, line in zip(made, self.origins, strict=False):
            own += caps.on_origin(hive, line, with_defaults="started_by" in below[-1].properties)
        own += [cap for note in self._other_starters(agent) for cap in caps.on_agent(note)]
        shared = [*caps.on_agent(agent), *caps.on_vault(hive)]
        if self.company:
            own += [] if self.is_approved else caps.threshold(self.company, self.id)
            shared += [*caps.on_company(self.company), *caps.on_member(self.company, agent)]
        claims = Claims.kept_in(hive.local)
        # A moment without the network is no reason to end a run.
        has_grace = is_in_flight and time.time() - claims.seen_at < hive.settings().lease_seconds
        if claims.trouble and not has_grace and (count := sum(m.syncs for m in members(hive))) > 1:
            shared += caps.shares_of(shared, hive.machine.name, count)
        return [*own, *shared]

    def _other_starters(self, agent: Note) -> list[Note]:
        return [note for note in self.starters if note.path != agent.path]


def allowances(
    hive: Hive, ledger: Ledger, payer: Payer, agents: Sequence[Agent], day: date
) -> list[Amounts] | Shortfall:
    return reserving.allowances(ledger, [_claim(hive, payer, agent) for agent in agents], day)


def suppose(hive: Hive, ledger: Ledger, payer: Payer, agent: Agent, day: date) -> None:
    """For a forecast: counts the least that a run of this agent would take."""
    least = _claim(hive, payer, agent).least
    ledger.suppose(payer.entry("", "", agent, least)._replace(is_settled=True), day)


def suppose_reserved(
    hive: Hive, ledger: Ledger, payer: Payer, agents: Sequence[Agent], day: date, *, in_full: bool
) -> list[Entry]:
    """For a claim: counts and gives what a run is going to reserve, or else the least it needs."""
    asked = [_claim(hive, payer, agent) for agent in agents]
    asked = asked if in_full else [replace(claim, wanted=claim.least) for claim in asked]
    granted = reserving.allowances(ledger, asked, day)
    pairs = () if isinstance(granted, Shortfall) else zip(agents, granted, strict=True)
    held = [payer.entry("hold", "", agent, amounts) for agent, amounts in pairs]
    for entry in held:
        ledger.suppose(entry, day)
    return held


def reserve(hive: Hive, payer: Payer, meters: Sequence[Meter], run_title: str) -> None:
    """For all of them or none. Raises Changed if the ledger has, and Refusal."""
    if not meters:
        return
    ledger, day = Ledger(hive), date.today()
    granted = allowances(hive, ledger, payer, [meter.agent for meter in meters], day)
    if isinstance(granted, Shortfall):
        raise Refusal(str(granted))
    for meter, amounts in zip(meters, granted, strict=True):
        meter.held = payer.entry(meter.key, wikilink(run_title), meter.agent, amounts)
        meter.day = day
        hive.attended_runs.take(meter.key.partition("/")[0])
    ledger.append(day, [meter.held for meter in meters if meter.held])


def top_up(
    hive: Hive, payer: Payer, agent: Note, meter: Meter, *, is_shared: bool, lends: bool
) -> None:
    """Reserves more for a run that nears its allowance, or less if a cap has shrunk."""
    used, held = meter.reading.used, meter.held
    if held is None or not used.runs:
        return
    # These two were owed in full when it started.
    owed = {"runs", *(["cost"] if used.cost == money(meter.agent.cost_per_run or 0) else [])}
    doubled = {
        measure: max(2 * spent, getattr(held.amounts, measure))
        for measure in set(CAPPED) - owed
        if (spent := getattr(used, measure)) > getattr(held.amounts, measure) * _TOP_UP_AT
    }
    # A subagent that cannot start needs what its caller has reserved and not spent.
    lendable = ["tokens", *([] if meter.agent.cost_per_run else ["cost"])]
    lent = {name: 2 * getattr(used, name) for name in lendable if lends}
    doubled = {
        name: min(getattr(held.amounts, name), most) for name, most in lent.items()
    } | doubled
    ledger = Ledger(hive)
    bounds = [
        cap for cap in payer.caps_with(hive, agent, is_in_flight=True) if cap.measure not in owed
    ]
    # An agent that has ended frees the rest for its reviewer.
    wanted = used if meter.has_ended and is_shared else held.amounts._replace(**doubled)
    granted, binding = reserving.regrant(ledger, bounds, held, wanted, meter.day)
    if granted != held.amounts:
        ledger.append(meter.day, [held._replace(amounts=granted)])
        meter.held = held._replace(amounts=granted)
    meter.credit = None
    passed = [cap for name, cap in binding.items() if getattr(used, name) > getattr(granted, name)]
    meter.refusal = f"It was stopped at {passed[0]}." if passed else None


def give_credit(hive: Hive, payer: Payer, meter: Meter, runs_in_flight: int) -> None:
    """With no ledger to write to, nothing starts, so the runs in flight can share what is left."""
    if held := meter.held:
        bounds = payer.caps_with(hive, meter.agent.note, is_in_flight=True)
        room, _ = reserving.regrant(Ledger(hive), bounds, held, _BOUNDLESS, meter.day)
        pairs = ((getattr(held.amounts, n), getattr(room, n)) for n in Amounts._fields)
        meter.credit = Amounts._make(
            own + type(own)(max(most - own, 0) / runs_in_flight) for own, most in pairs
        )


@contextmanager
def on_credit(hive: Hive, payer: Payer, meter: Meter, purpose: str) -> Iterator[None]:
    """For a run that leaves no note. It may use what the caps leave, and is charged if it did."""
    meter.held = held = payer.entry(meter.key, purpose, meter.agent, Amounts())
    give_credit(hive, payer, meter, 1)
    meter.refusal = "It was stopped at a cap."
    try:
        yield
    finally:
        used = meter.reading.used
        if used.cost or used.notional or used.tokens:
            _charge(hive, held._replace(amounts=used))


def charge_least(hive: Hive, payer: Payer, agent: Agent, run: Run) -> None:
    """For a run that cannot be metered: one run, and any flat price."""
    amounts = Amounts(cost=money(agent.cost_per_run or 0), runs=1)
    _charge(hive, payer.entry(f"{run.id}/{run.role}", wikilink(run.title), agent, amounts))


def _charge(hive: Hive, entry: Entry) -> None:
    while True:
        with suppress(Changed):
            hive.vault.refresh(Kind.LEDGER)
            return Ledger(hive).append(date.today(), [entry._replace(is_settled=True)])


def settle(hive: Hive, under_way: Container[str]) -> None:
    """Charges what each meter last saved, for all runs but these and other processes'.

    It is the same after a crash. A meter that cannot be read, as after a power cut, is charged all
    that was reserved.
    """
    ledger, due = Ledger(hive), dict[date, list[Entry]]()
    for day, entry in ledger.open_entries():
        run_id, _, role = entry.key.partition("/")
        if run_id not in under_way and hive.attended_runs.take(run_id):
            reading = Reading.saved_in(RunFolder(hive.local, run_id, entry.task_id).meter(role))
            used = reading.used if reading else entry.amounts
            due.setdefault(day, []).append(entry._replace(amounts=used, is_settled=True))
    try:
        for day, entries in due.items():
            ledger.append(day, entries)
    finally:
        hive.attended_runs.keep_only(under_way)


def _claim(hive: Hive, payer: Payer, agent: Agent) -> Claim:
    """It asks for more than its last runs took. A measure that it never spends cannot hold it."""
    last = [run.properties for run in hive.vault.index.last_runs_of(agent.name, _RUNS_THAT_TELL)]
    has_finished_one = any(run["status"] == "finished" for run in last)
    least, wanted = _LEAST._asdict(), _FIRST._asdict()
    fixed = _known_beforehand(agent, account_of(agent, hive.machine))
    # Or a script could never have the first run, which shows that it is free.
    is_on_nothing = payer.company and payer.company.note.properties.get(caps.MILESTONE) == 0
    if is_on_nothing and agent.runtime == "command" and set(agent.env).isdisjoint(ANY_PROVIDERS):
        fixed.setdefault("cost", Decimal(0))
    for measure in ("cost", "tokens", "seconds"):
        most = max((money(run.get(measure, 0)) for run in last), default=Decimal(0))
        is_unspent = agent.runtime == "command" and has_finished_one and measure != "seconds"
        if measure in fixed and (fixed[measure] or not most):
            least[measure] = wanted[measure] = fixed[measure]
        elif is_unspent and not most:
            least[measure] = wanted[measure] = type(least[measure])(0)
        elif has_finished_one:
            wanted[measure] = max(most * _MARGIN, Decimal(wanted[measure]) / 10)
    return Claim(payer.caps_with(hive, agent.note), Amounts(**least), Amounts(**wanted))


def _known_beforehand(agent: Agent, account: Account) -> dict[str, Decimal]:
    if account.billing == "subscription":
        return {"cost": Decimal(0)}
    is_flat = agent.cost_per_run is not None or account.billing == "free"
    return {"cost": money(agent.cost_per_run or 0)} if is_flat else {}
