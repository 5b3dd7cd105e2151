"""`hivevault company revenue`."""

from decimal import Decimal

import click

from hivevault.board.survey import Survey
from hivevault.cli.company_argument import name_argument
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, say, typed_text
from hivevault.companies import controls, revenue
from hivevault.governance.amounts import plain
from hivevault.records.hive import Hive
from hivevault.vault import figures
from hivevault.vault.layout import Kind
from hivevault.vault.names import new_id
from hivevault.vault.problems import Invalid


def _amount(context: click.Context, parameter: click.Parameter, typed: str) -> Decimal:
    try:
        return Decimal(figures.signed_sum(typed))
    except Invalid as error:
        raise click.BadParameter(f"{typed!r} {error.cause}. {error.fix}.") from None


# A refund, such as -30, would be taken for an option.
@click.command("revenue", context_settings={"ignore_unknown_options": True})
@name_argument
@click.argument("amount", callback=_amount)
@click.option("--currency", help="Otherwise the company's, or else USD.")
@click.option("--source", default="", callback=typed_text, help="Who paid, or for what.")
@click.option("--key", default=lambda: new_id("v"), help="One key counts once.")
@json_option
@with_hive
def record_revenue(
    hive: Hive,
    name: str,
    amount: Decimal,
    currency: str | None,
    source: str,
    key: str,
    as_json: bool,
) -> None:
    """Record what it has earned. A refund is negative."""
    hive.vault.refresh(Kind.COMPANY, Kind.DISPATCH)
    company, look = controls.with_own_id(hive, controls.named(hive, name)), Survey(hive)
    is_new = revenue.record(company, amount, currency, source, key, look)
    totals = revenue.totals(company, look)
    if as_json:
        print_json({"repeated": not is_new, "revenue": {c: float(n) for c, n in totals.items()}})
        return
    earned = ", ".join(f"{plain(total)} {code}" for code, total in totals.items())
    say(f"Recorded{'' if is_new else ' before'}. {company.title} has earned {earned}.")
