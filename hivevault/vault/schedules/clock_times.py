"""Times of day as people type them: `09:00`, `9`, `9:30pm`, `noon`."""

import re

from hivevault.vault.problems import Invalid

_TIME = re.compile(
    r"(?<![\w:.])([0-9]{1,2})(?:[:.]([0-9]{2}))?(?: ?o['\u2019]?clock)?(?: ?([ap])\.?m\b\.?)?"
    r"(?![\w:.])"
)
# `At 9` is the morning to nearly everyone, but `at 5` is as often the afternoon.
_FIRST_MORNING_HOUR = 7


def within(text: str) -> list[tuple[int, int]]:
    """The hours and minutes in `text`, earliest first."""
    found = list(_TIME.finditer(_in_digits(text)))
    some_say_half = any(time[3] for time in found)
    return sorted({_time(time, some_say_half) for time in found})


def around(text: str) -> list[str]:
    """The stretches of `text` before, between and after its times."""
    return _TIME.split(_in_digits(text))[:: _TIME.groups + 1]


def _in_digits(text: str) -> str:
    text = re.sub(r"\b(12 )?(noon|midday)\b", "12:00", text)
    return re.sub(r"\b(12 )?midnight\b", "00:00", text)


def _time(found: re.Match[str], some_say_half: bool) -> tuple[int, int]:
    hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
    if minute > 59 or hour not in (range(1, 13) if half else range(24)):
        raise Invalid(
            f"has {found[0]}, which is not a time of day", "Use 00:00 to 23:59, or a time like 9pm"
        )
    if half:
        return hour % 12 + (12 if half == "p" else 0), minute
    could_be_either = 1 <= hour < 12 and not found[1].startswith("0")
    if could_be_either and (some_say_half or (hour < _FIRST_MORNING_HOUR and not found[2])):
        raise Invalid(
            f"does not say whether {found[0]} is before or after noon",
            f"Write {hour:02}:{minute:02} or {hour + 12}:{minute:02}, or add am or pm",
        )
    return hour, minute
