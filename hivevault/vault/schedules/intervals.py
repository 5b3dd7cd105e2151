"""Schedules that are made of a length of time: `every 15m`, `30m before market close`."""

import re

from hivevault import wording
from hivevault.vault import durations
from hivevault.vault.problems import Invalid
from hivevault.vault.schedules import clock_times
from hivevault.vault.schedules.forms import DAY, HOUR, Interval, MarketBell, MarketHours

_UNITS = (("day", DAY), ("hour", HOUR), ("minute", 60), ("second", 1))
_EVERY = r"(?:(?:every|each|once every|once an?|once per) )?"
_BELL = r"(?:(.+) (before|after) |(?:at|on|every) )?(?:the )?market(?:'s)? (open|close)s?"
_HOURS = rf"(?:{_EVERY}(.+) (?:during|in) |during )?(?:the )?market hours"


def interval(text: str) -> Interval | None:
    if re.match(rf"{_EVERY}(day|week|1 week)\b", text):
        return None  # These are `daily` and `weekly`.
    length, _, at = re.sub(f"^{_EVERY}", "", text).partition(" at ")
    if length.isdecimal():
        raise Invalid("has a number with no unit", "Write it as 'every 15m' or 'daily 09:00'")
    seconds = _seconds(length)
    if seconds is None:
        return None
    if seconds > 366 * DAY:
        raise Invalid("is an interval of over a year", "Use 366d or less")
    if seconds % DAY:
        if at:
            raise Invalid(
                "gives a time to an interval that is not whole days",
                "Leave the time out, or use cron, as in '15 */2 * * *'",
            )
        return Interval(_every(seconds), seconds)
    times = clock_times.within(at)
    if at and (len(times) != 1 or "".join(clock_times.around(at)).strip()):
        raise Invalid("needs one time after `at`", "Write it as 'every 2 days at 09:00'")
    hour, minute = times[0] if times else (0, 0)
    meaning = f"{_every(seconds)} at {hour:02}:{minute:02}"
    return Interval(meaning, seconds, hour * HOUR + minute * 60)


def market(text: str) -> MarketBell | MarketHours:
    text = text.replace("\u2019", "'")
    if found := re.fullmatch(_BELL, text):
        length, side, bell = found.groups()
        if not length:
            return MarketBell(f"At the NYSE's {bell}", bell == "close", 0)
        if seconds := _under_a_day(length):
            meaning = f"{_spelled(seconds)} {side} the NYSE's {bell}"
            return MarketBell(meaning, bell == "close", seconds if side == "after" else -seconds)
    elif (found := re.fullmatch(_HOURS, text)) and (seconds := _under_a_day(found[1] or "1h")):
        return MarketHours(f"{_every(seconds)} while the NYSE is open", seconds)
    raise Invalid(
        "is not a known market schedule",
        "Write it as 'market open', '30m before market close' or 'every 15m during market hours'",
    )


def _under_a_day(length: str) -> int | None:
    seconds = _seconds(length)
    if seconds and seconds >= DAY:
        raise Invalid("counts a day or more from the market's open or close", "Use less than 24h")
    return seconds


def _seconds(length: str) -> int | None:
    for spoken, short in (
        (r"^hourly$", "1h"),
        (r"^half(?: an)?[ -]hour$", "30m"),
        (r"^(?:an? |one )?(second|minute|hour)$", r"1 \1"),
        (r"^other (minute|hour|day|week)$", r"2 \1"),
        (r",? and |, ", " "),
        (r"(?<![\d.])([0-9]{1,4}) ?w(?:eeks?)?\b", lambda weeks: f"{int(weeks[1]) * 7}d"),
    ):
        length = re.sub(spoken, short, length)
    canonical = durations.canonical(length)
    if canonical is None:
        return None
    seconds = round(durations.seconds(canonical), 3)
    if seconds < 1:
        raise Invalid("is an interval under 1s", "Use 1s or more")
    if seconds % 1:
        raise Invalid("is not a whole number of seconds", "Round it")
    return int(seconds)


def _every(seconds: int) -> str:
    return "Every " + re.sub(r"^1 (?=\w+$)", "", _spelled(seconds))


def _spelled(seconds: int) -> str:
    parts = []
    for unit, size in _UNITS:
        count, seconds = divmod(seconds, size)
        parts += [wording.counted(count, unit)] if count else []
    return " ".join(parts)
