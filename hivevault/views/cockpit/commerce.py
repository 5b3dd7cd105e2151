"""What a company sells, and what it has taken."""

from hivevault.vault.inert import quoted
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, table


def products(facts: Facts) -> Section | None:
    prices = facts.company.pairs("products").items()
    rows = [(quoted(name), f"{float(price):,.2f}") for name, price in prices]
    heading = f"Price ({facts.company.currency or 'USD'})"
    return Section("Products", table(["Product", heading], rows)) if rows else None
