"""A company's calls to providers, against its limits, up to the last day that it made one."""

from datetime import date, timedelta
from decimal import Decimal

from hivevault import wording
from hivevault.companies import limits
from hivevault.companies.limits import Limit
from hivevault.governance.amounts import spoken
from hivevault.governance.entries import CALL, book_of, calls_scope, origin_scope
from hivevault.governance.ledger import Total
from hivevault.vault.inert import quoted
from hivevault.views import charts
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, amount, bar, bullets, folded
from hivevault.views.listings import MOST_LISTED

_DAYS = 30
_MOST_LIMITS = 40
_NONE = "It has no limit on calls to providers. `hivevault limit set` makes one."


def section(facts: Facts) -> Section:
    ledger, scope = facts.survey.ledger, calls_scope(origin_scope(facts.company.id))
    day, own = facts.last_day_in(scope, must_be_settled=False), limits.of(facts.company)
    bars = bullets((_saturation(limit, day, facts) for limit in own), most=_MOST_LIMITS)
    if day is None:
        return Section.of("Limits", bars, bars and "No call has been made yet.", if_empty=_NONE)
    periods = {str(day): str(day), f"{day:%B %Y}": str(day)[:7]}
    days = [ledger.total(scope, str(day - timedelta(ago))) for ago in reversed(range(_DAYS))]
    latest = (
        f"{each.day}: {quoted(entry.purpose)}, {spoken('requests', entry.amounts.requests)} "
        + ("observed" if entry.is_settled else "reserved")
        for each in ledger.latest_in(book_of(CALL, facts.company.id), MOST_LISTED)
        if (entry := each.entry)
    )
    return Section.of(
        "Limits",
        bullets(f"{name}: {_in_words(ledger.total(scope, p))}" for name, p in periods.items()),
        f"{wording.counted(len(own), 'limit')}. `█` is observed, `▒` reserved." if own else _NONE,
        bars,
        _chart("Requests", "requests", days, day),
        folded("Spend by day", _chart("Dollars", "cost", days, day)),
        folded("Latest calls", bullets(latest)),
    )


def _saturation(limit: Limit, day: date | None, facts: Facts) -> str:
    cap = limit.as_cap(facts.company)
    observed, reserved = cap.use(facts.survey.ledger, day) if day else (Decimal(0), Decimal(0))
    span = "a day" if limit.span == "daily" else "a month"
    parts = [
        f"{amount(limit.measure, value)} {name}"
        for name, value in (("observed", observed), ("reserved", reserved))
        if value
    ]
    used = f"{' and '.join(parts) or 'none used'}, of {spoken(limit.measure, limit.most)} {span}"
    return f"{bar(observed, limit.most, reserved)} **{quoted(limit.target)}**: {used}"


def _in_words(total: Total) -> str:
    return "; ".join(
        f"{spoken('requests', part.requests)} and {spoken('cost', part.cost)} {name}"
        for name, part in zip(("observed", "reserved"), total, strict=True)
        if any(part)
    )


def _chart(title: str, measure: str, days: list[Total], last: date) -> str:
    observed, reserved = ([Decimal(getattr(day[n], measure)) for day in days] for n in (0, 1))
    return charts.days(f"{title}: observed, and pale if reserved", last, observed, reserved)
