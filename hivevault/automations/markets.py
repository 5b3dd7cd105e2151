"""When the New York Stock Exchange is open."""

from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from hivevault.vault.schedules.forms import MarketBell, MarketHours

_NEW_YORK = ZoneInfo("America/New_York")
_OPEN, _CLOSE, _EARLY_CLOSE = time(9, 30), time(16), time(13)
_SATURDAY = 5


def next_bell(bell: MarketBell, moment: int) -> int:
    since = moment - bell.seconds_after
    rung = (closes if bell.at_close else opens for opens, closes in _trading_days(since))
    return next(at for at in rung if at > since) + bell.seconds_after


def next_while_open(hours: MarketHours, moment: int) -> int:
    """Counted from each day's open. At the close the market is no longer open."""
    return next(
        slot
        for opens, closes in _trading_days(moment)
        if (slot := max(opens, moment + hours.seconds - (moment - opens) % hours.seconds)) < closes
    )


def _trading_days(moment: int) -> Iterator[tuple[int, int]]:
    """Each open and close, from the day of `moment` on."""
    day = datetime.fromtimestamp(moment, _NEW_YORK).date()
    while True:
        if day.weekday() < _SATURDAY and day not in _listed(day.year, "public"):
            is_short = day in _listed(day.year, "half_day")
            yield _at(day, _OPEN), _at(day, _EARLY_CLOSE if is_short else _CLOSE)
        day += timedelta(days=1)


def _at(day: date, clock: time) -> int:
    return int(datetime.combine(day, clock, _NEW_YORK).timestamp())


@cache
def _listed(year: int, category: str) -> frozenset[date]:
    import holidays

    return frozenset(holidays.financial_holidays("XNYS", years=year, categories=category))
