"""When a schedule is due. Slots follow from the schedule and zone alone, so machines agree."""

import math
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim

from hivevault.automations import markets, wall_clock
from hivevault.errors import Refusal
from hivevault.vault import schedules
from hivevault.vault.schedules.forms import DAY, HOUR, Calendar, Interval, MarketBell, MarketHours

# A Monday, so that `every 2 weeks` falls on one. Changing it moves people's slots.
_ORIGIN = wall_clock.as_reading(datetime(2024, 1, 1))
# Short of the last year that `datetime` can hold, by more than cronsim looks ahead.
_END = wall_clock.as_reading(datetime(9900, 1, 1))


def local_zone() -> str:
    import tzlocal

    try:
        name = tzlocal.get_localzone_name()
    except (ZoneInfoNotFoundError, ValueError):
        name = None
    if name:
        return name
    if time.timezone == 0 and not time.daylight:  # As in a container with no zone set.
        return "UTC"
    raise Refusal(
        "This machine does not name its time zone. "
        "Set `timezone` in the automation, as in Europe/Berlin."
    )


class Timing:
    def __init__(self, schedule: str, zone: str) -> None:
        self._schedule = schedules.parse(schedule)
        self._zone = ZoneInfo(zone)
        self.meaning = self._schedule.meaning

    def after(self, moment: float) -> Iterator[datetime]:
        """The slots strictly after `moment`, in order."""
        last = math.floor(_bounded(moment))
        while (slot := self._next(last)) is not None:
            yield datetime.fromtimestamp(slot, self._zone)
            last = slot

    def latest(self, since: float, until: float) -> datetime | None:
        """The last slot from `since` to `until`, both included."""
        found, low, high = None, math.ceil(_bounded(since)), math.floor(_bounded(until))
        probe = low
        while low <= high:
            slot = self._next(probe - 1)
            if slot is not None and slot <= high:
                found, low = slot, slot + 1
            else:
                high = probe - 1
            probe = (low + high) // 2
        return None if found is None else datetime.fromtimestamp(found, self._zone)

    def _next(self, moment: int) -> int | None:
        match self._schedule if moment < _END else None:
            case Calendar(expressions=expressions, is_frequent=is_frequent):
                next_reading = partial(_next_match, expressions)
            case Interval(seconds=seconds) as interval:
                next_reading, is_frequent = partial(_next_step, interval), seconds <= HOUR
                if DAY % seconds and seconds % DAY:  # It has no round times to keep to.
                    return next_reading(moment)
            case MarketBell() as bell:
                return markets.next_bell(bell, moment)
            case MarketHours() as hours:
                return markets.next_while_open(hours, moment)
            case _:
                return None
        place = wall_clock.whenever_shown if is_frequent else wall_clock.once_each
        return place(next_reading, self._zone, moment)


def _bounded(moment: float) -> float:
    return min(max(moment, -DAY), _END)


def _next_match(expressions: tuple[str, ...], reading: int) -> int:
    # cronsim is given no zone: asked within a repeated hour, it answers with a time that is past.
    shown = wall_clock.as_datetime(reading)
    return wall_clock.as_reading(min(next(CronSim(each, shown)) for each in expressions))


def _next_step(interval: Interval, reading: int) -> int:
    since_last = (reading - _ORIGIN - interval.past_midnight) % interval.seconds
    return reading - since_last + interval.seconds
