"""`hivevault spend`."""

from datetime import date
from typing import Any

import click

from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say
from hivevault.governance import caps, entries
from hivevault.governance.amounts import Amounts, spoken
from hivevault.governance.ledger import Ledger
from hivevault.records.company import Companies, Company
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.links import name_in
from hivevault.vault.note import Note


@click.command()
@json_option
@with_hive
def spend(hive: Hive, as_json: bool) -> None:
    """Show what was spent today and this month, by agent, by company and against each cap."""
    hive.vault.refresh(Kind.AGENT, Kind.COMPANY, Kind.LEDGER)
    ledger, today = Ledger(hive), date.today()
    agents = sorted(hive.vault.index.of_kind(Kind.AGENT))
    titles = {entries.agent_scope(note.path): note.title for note in agents}
    periods = {"today": str(today), "month": str(today)[:7]}
    totals = {name: ledger.total(entries.VAULT_SCOPE, period) for name, period in periods.items()}
    by_agent = {
        name: {
            titles.get(s, s.partition(" ")[2]): a
            for s, a in ledger.spent_by("agent", period).items()
            if a.runs or a.cost
        }
        for name, period in periods.items()
    }
    bounds = [*caps.on_vault(hive), *(cap for note in agents for cap in caps.on_agent(note))]
    companies, named = Companies(hive).all, {name_in(note.path): note for note in agents}
    bounds += [cap for company in companies for cap in _caps_of(company, named)]
    by_company = {
        name: {c.title: ledger.total(entries.origin_scope(c.id), period).spent for c in companies}
        for name, period in periods.items()
    }
    uses = [(cap, *cap.use(ledger, today)) for cap in bounds]
    mention(filter(None, [caps.doubt(hive, ledger, today)]))
    mention(problem for note in agents for problem in note.problems)
    mention(problem for company in companies for problem in company.note.problems)
    if as_json:
        answer: dict[str, Any] = {
            name: total.spent.as_json()
            | {"agents": {t: a.as_json() for t, a in by_agent[name].items()}}
            | {"companies": {t: a.as_json() for t, a in by_company[name].items()}}
            for name, total in totals.items()
        }
        answer["caps"] = [
            {
                "name": c.name,
                "owner": c.owner.removesuffix("'s"),
                "path": c.path,
                "limit": float(c.limit),
                "spent": float(s),
                "reserved": float(r),
            }
            for c, s, r in uses
        ]
        print_json(answer)
        return
    rows = [("", "charged", "notional", "tokens", "runs", "time")]
    for name, total in totals.items():
        rows.append(_row("Today" if name == "today" else "This month", total.spent))
        rows += [_row(f"  {title}", amounts) for title, amounts in by_agent[name].items()]
        rows += [_row(f"  {title} (company)", spent) for title, spent in by_company[name].items()]
    print_table(rows)
    say("\nCaps")
    print_table(
        [
            (
                f"{cap.owner} {cap.name}",
                f"{spoken(cap.measure, spent)} of {spoken(cap.measure, cap.limit)}"
                + (f", and {spoken(cap.measure, reserved)} reserved" if reserved else ""),
            )
            for cap, spent, reserved in uses
        ],
        "  ",
    )


def _caps_of(company: Company, agents: dict[str, Note]) -> list[caps.Cap]:
    crew = (agents[name] for name in company.members if name in agents)
    return [*caps.on_company(company), *(c for note in crew for c in caps.on_member(company, note))]


def _row(label: str, amounts: Amounts) -> tuple[str, str, str, str, str, str]:
    paid, shown = spoken("cost", amounts.cost), spoken("cost", amounts.notional)
    counts = f"{amounts.tokens:,}", f"{amounts.runs:,}"
    return label, paid, shown, *counts, spoken("seconds", amounts.seconds)
