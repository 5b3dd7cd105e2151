"""Places wall-clock readings in real time, across the changes of a zone's clocks.

A reading is counted like a timestamp: seconds since the wall clock showed 1970.
"""

from bisect import bisect_left
from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from hivevault.vault.schedules.forms import DAY

NextReading = Callable[[int], int]
_EPOCH = datetime(1970, 1, 1)


def as_datetime(reading: int) -> datetime:
    return _EPOCH + timedelta(seconds=reading)


def as_reading(shown: datetime) -> int:
    return int((shown.replace(tzinfo=None) - _EPOCH).total_seconds())


def once_each(next_reading: NextReading, zone: ZoneInfo, moment: int) -> int:
    """The next slot, where a repeated time counts once and a skipped one comes as the gap ends."""
    reading = next_reading(moment + _offset(zone, moment))
    while (slot := _first_reached(zone, reading)) <= moment:
        reading = next_reading(reading)
    return slot


def whenever_shown(next_reading: NextReading, zone: ZoneInfo, moment: int) -> int:
    """The next slot, where a repeated time counts twice and a skipped one not at all."""
    while True:
        offset = _offset(zone, moment + 1)
        slot = next_reading(moment + offset) - offset
        # No zone changes twice in a day, so within one, equal offsets mean no change.
        horizon = min(slot, moment + DAY)
        if _offset(zone, horizon) != offset:
            moment = _change(zone, moment + 1, horizon) - 1
        elif slot == horizon:
            return slot
        else:
            moment = max(horizon, slot - DAY)


def _first_reached(zone: ZoneInfo, reading: int) -> int:
    shown = as_datetime(reading).replace(tzinfo=zone)
    by_old_offset, by_new_offset = int(shown.timestamp()), int(shown.replace(fold=1).timestamp())
    is_skipped = by_new_offset < by_old_offset
    return _change(zone, by_new_offset, by_old_offset) if is_skipped else by_old_offset


def _change(zone: ZoneInfo, start: int, end: int) -> int:
    """The first second of the new offset."""
    old = _offset(zone, start)
    return start + bisect_left(range(start, end), True, key=lambda at: _offset(zone, at) != old)


def _offset(zone: ZoneInfo, moment: int) -> int:
    return as_reading(datetime.fromtimestamp(moment, zone)) - moment
