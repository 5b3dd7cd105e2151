"""`hivevault limit`."""

import re
from decimal import Decimal
from typing import Any

import click

from hivevault.board.survey import Survey
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say
from hivevault.companies import calls, controls, limits
from hivevault.governance.amounts import Amounts, rounded_up, spoken
from hivevault.records.company import Company
from hivevault.records.hive import Hive
from hivevault.vault import schemas
from hivevault.vault.layout import Kind


def _dollars(typed: str) -> Decimal:
    if not re.fullmatch(r"\$?([0-9]{1,9}(\.[0-9]{0,18})?|\.[0-9]{1,18})", typed):
        raise click.BadParameter("Give US dollars in digits, with a point as in 0.25.")
    return rounded_up(Decimal(typed.lstrip("$")))


_COUNT = click.IntRange(0, 10**12)
_company = click.option("--company", required=True, help="Whose it is.")
_provider = click.option("--provider", required=True, help="Any name, such as maps.")
_operation = click.option("--operation", help="One of that provider's, such as search.")
_key = click.option("--key", required=True, help="Names these calls. One key is charged once.")


@click.group()
def limit() -> None:
    """Limit a company's calls to providers, and reserve them."""


@limit.command("set")
@_company
@_provider
@_operation
@click.option("--daily-requests", type=_COUNT, metavar="N")
@click.option("--monthly-requests", type=_COUNT, metavar="N")
@click.option("--daily-spend", type=_dollars, metavar="USD")
@click.option("--monthly-spend", type=_dollars, metavar="USD")
@json_option
@with_hive
def set_limit(
    hive: Hive, company: str, provider: str, operation: str | None, as_json: bool, **given: Any
) -> None:
    """Set limits on a provider, or on one operation. Those not given stay."""
    kinds: dict[tuple[limits.Span, limits.Measure], Any] = {
        ("daily", "requests"): given["daily_requests"],
        ("monthly", "requests"): given["monthly_requests"],
        ("daily", "cost"): given["daily_spend"],
        ("monthly", "cost"): given["monthly_spend"],
    }
    if not (most := {kind: Decimal(value) for kind, value in kinds.items() if value is not None}):
        raise click.UsageError("Give at least one limit, such as --daily-requests 100.")
    found, look = _opened(hive, company)
    _show([limits.put(hive, found, limits.target_of(provider, operation), most)], look, as_json)


@limit.command("list")
@click.option("--company", help="Only this one's.")
@json_option
@with_hive
def list_limits(hive: Hive, company: str | None, as_json: bool) -> None:
    """List the limits, and how far each is used."""
    hive.vault.refresh(Kind.COMPANY, Kind.LEDGER)
    look = Survey(hive)
    _show([controls.named(hive, company)] if company else look.companies.all, look, as_json)


@limit.command()
@_company
@_provider
@_operation
@json_option
@with_hive
def remove(hive: Hive, company: str, provider: str, operation: str | None, as_json: bool) -> None:
    """Remove the limits on a provider, or on one operation. What was used stays."""
    found, look = _opened(hive, company)
    _show([limits.remove(hive, found, limits.target_of(provider, operation))], look, as_json)


@limit.command()
@_company
@_provider
@_operation
@click.option("--requests", type=_COUNT, metavar="N", default=1, show_default=True)
@click.option("--cost", type=_dollars, metavar="USD", default="0", help="As expected, in all.")
@_key
@json_option
@with_hive
def reserve(
    hive: Hive,
    company: str,
    provider: str,
    operation: str | None,
    requests: int,
    cost: Decimal,
    key: str,
    as_json: bool,
) -> None:
    """Ask before calling a provider. Exits 1 if it is denied."""
    (found, look), target = _opened(hive, company), limits.target_of(provider, operation)
    _tell(calls.reserve(found, target, Amounts(cost, requests=requests), key, look), as_json)


@limit.command()
@_company
@click.option("--provider", help="Needed where nothing was reserved.")
@_operation
@click.option("--requests", type=_COUNT, metavar="N", help="Otherwise as reserved.")
@click.option("--cost", type=_dollars, metavar="USD", help="Otherwise as reserved.")
@_key
@json_option
@with_hive
def observe(
    hive: Hive,
    company: str,
    provider: str | None,
    operation: str | None,
    requests: int | None,
    cost: Decimal | None,
    key: str,
    as_json: bool,
) -> None:
    """Record what was really used, in place of its reservation."""
    if operation and not provider:
        raise click.UsageError("--operation goes with --provider.")
    found, look = _opened(hive, company)
    target = limits.target_of(provider, operation) if provider else None
    _tell(calls.observe(found, target, requests, cost, key, look), as_json)


def _opened(hive: Hive, name: str) -> tuple[Company, Survey]:
    linked = schemas.link_targets(Kind.COMPANY).values()
    hive.vault.refresh(Kind.COMPANY, Kind.MACHINE, *set(linked))
    return controls.named(hive, name), Survey(hive)


def _tell(outcome: calls.Outcome, as_json: bool) -> None:
    if as_json:
        print_json(outcome.as_json())
    else:
        say(str(outcome))


def _show(companies: list[Company], look: Survey, as_json: bool) -> None:
    look.hive.vault.refresh(Kind.LEDGER)
    listed = [(each.title, usage) for each in companies for usage in limits.usage(each, look)]
    if as_json:
        print_json([{"company": title, **usage.as_json()} for title, usage in listed])
    elif listed:
        print_table([(title, *_cells(usage)) for title, usage in listed])
    else:
        say("No limits. Set one with `hivevault limit set`.", err=True)
    mention(problem for each in companies for problem in each.note.problems)


def _cells(usage: limits.Usage) -> tuple[str, str, str]:
    most, observed, reserved = (spoken(usage.measure, value) for value in usage[-3:])
    target = "/".join(filter(None, usage[:2]))
    return target, f"{most} {usage.span}", f"{observed} observed, {reserved} reserved"
