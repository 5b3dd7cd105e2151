"""What a company sells, and what it has taken."""

from hivevault.companies import revenue
from hivevault.vault.inert import quoted
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bullets, figure, table
from hivevault.views.listings import MOST_LISTED


def sales(facts: Facts) -> Section | None:
    company, totals = facts.company, revenue.totals(facts.company, facts.survey)
    if not (totals or company.currency or company.pairs("products")):
        return None
    sums = ", ".join(f"{figure(amount)} {code}" for code, amount in sorted(totals.items()))
    latest = (
        f"{day}: {figure(amount)} {code}{source and ', '}{quoted(source)}"
        for day, amount, code, source in revenue.recent(company, facts.survey, MOST_LISTED)
    )
    why = "No revenue is recorded. Add some to `new_revenue` in its note, as `120 EUR: its source`."
    return Section.of("Sales", sums and f"**Revenue**: {sums}", bullets(latest), if_empty=why)


def products(facts: Facts) -> Section | None:
    prices = facts.company.pairs("products").items()
    rows = [(quoted(name), f"{float(price):,.2f}") for name, price in prices]
    heading = f"Price ({facts.company.currency or 'USD'})"
    return Section("Products", table(["Product", heading], rows)) if rows else None
