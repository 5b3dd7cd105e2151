"""Days and times in plain words: `weekdays 8am`, `monthly on the 1st`."""

import difflib
import re

from hivevault import wording
from hivevault.vault import zones
from hivevault.vault.problems import Invalid
from hivevault.vault.schedules import clock_times
from hivevault.vault.schedules.forms import Calendar

_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_DAY = {"tues": 2, "weds": 3, "thur": 4, "thurs": 4} | {
    form.lower(): n for n, name in enumerate(_NAMES, 1) for form in (name, name[:3], name + "s")
}
_GROUPS = {"weekday": {1, 2, 3, 4, 5}, "weekend": {6, 7}}
_PLACES = ("first", "second", "third", "fourth", "last")
_SYNONYMS = {
    **dict.fromkeys(["daily", "everyday", "days"], "day"),
    **dict.fromkeys(["yearly", "annually"], "year"),
    **dict.fromkeys(["-", "through", "thru"], "to"),
    **{f"{unit}ly": unit for unit in ("week", "month")},
    **{f"{group}s": group for group in _GROUPS},
}
_FILLERS = {"every", "each", "at", "on", "the", "and", "of", "once", "a", "per", "from", "@"}
_KNOWN = {*_DAY, *_GROUPS, *_PLACES, *_SYNONYMS, *_SYNONYMS.values(), *_FILLERS}
_ORDINAL = r"([0-9]{1,2})(?:st|nd|rd|th)"
_NTH = r"second|third|fourth|(?!1st)\d+(st|nd|rd|th)"
_EXAMPLES = "Write it as 'daily 09:00', 'weekdays 8am', 'every 15m' or cron such as '0 9 * * 1'"
_USUAL_TIME = (9, 0)
_TRAPS = (
    (r"\b(at|on|and)$", "stops short after `{}`", _EXAMPLES),
    (
        r"\b(bi-?(weekly|monthly)|twice|morning|afternoon|evening|night(ly)?)s?\b",
        "has `{}`, which could mean several things",
        "Name the days and times, as in 'Mon and Thu at 9am and 5pm', or use 'every 2 weeks'",
    ),
    (
        rf"\b(\d+|{_NTH}) (months?|years?)\b|\bother\b|\bquarter|\bevery ({_NTH}) (day|week)\b",
        "skips days, weeks or months, and does not say which",
        "Use 'every 2 weeks', or cron, as in '0 9 1 jan,apr,jul,oct *'",
    ),
    (
        r"\b(hourly|(hour|minute|min)s?|seconds|\d+[smh]|between)\b",
        "is neither a plain interval nor days with times",
        "Use 'every 15m' alone, or cron for certain days and hours, as in '*/15 9-17 * * 1-5'",
    ),
    (
        r"\bmonth(ly)? (on )?(the |day )?\d+\b(?![:.]| ?[ap]\.?m)|\bday \d+ of\b|\b\d+ of the\b",
        "has a number that could be a day or an hour",
        "Write it as 'monthly on the 15th at 09:00'",
    ),
)


def parse(text: str) -> Calendar:
    text = re.sub(r"^every 1 (?=(week|month|year)\b)", "", text)
    for pattern, cause, fix in _TRAPS:
        if found := re.search(pattern, text):
            raise Invalid(cause.format(found[0]), fix)
    stretches = [_words(stretch) for stretch in clock_times.around(text)]
    if re.match(r"every \d+ (?![ap]\.?m)", text):
        raise Invalid("skips days, and does not say which", "Name the days, or use 'every 2 days'")
    if ["to"] in stretches[1:-1]:
        raise Invalid("has a range of times", "List each time, or use cron, as in '0 9-17 * * *'")
    if any(stretches[1:-1]):
        raise Invalid(
            "has days between its times",
            "Name the days and then the times. Days with other times need their own automation",
        )
    words = [word for stretch in stretches for word in stretch]
    if not words:
        raise Invalid("does not say on which days", _EXAMPLES)
    days, fields = _days(words)
    times = clock_times.within(text) or [_USUAL_TIME]
    spoken = _listed([f"{hour:02}:{minute:02}" for hour, minute in times])
    return Calendar(f"{days} at {spoken}", tuple(f"{m} {h} {fields}" for h, m in times))


def _words(text: str) -> list[str]:
    words = re.findall(r"-|[^\s,&;-]+", text)
    words = [part for word in words for part in (word.split("/") if word[:3] in _DAY else [word])]
    _refuse_unknown(words)
    return [_SYNONYMS.get(word, word) for word in words if word not in _FILLERS]


def _refuse_unknown(words: list[str]) -> None:
    unknown = [word for word in words if word not in _KNOWN and not re.fullmatch(_ORDINAL, word)]
    if not unknown:
        return
    if any(map(zones.is_meant_by, unknown)):
        raise Invalid("names a time zone", "Give the zone in `timezone`, and leave it out here")
    others = ["hourly", "hours", "minutes", "manual", "market", "noon", "midnight"]
    near = difflib.get_close_matches(unknown[0], [*_KNOWN, *others], n=1, cutoff=0.75)
    raise Invalid(
        f"has {wording.listed([f'`{word}`' for word in unknown], most=3)}, which no schedule uses",
        f"Write {near[0]} for {unknown[0]}" if near else _EXAMPLES,
    )


def _days(words: list[str]) -> tuple[str, str]:
    """How the days are spoken of, and cron's last three fields for them."""
    if words == ["year"]:
        return "Yearly on 1 January", "1 1 *"
    if "month" in words:
        return _days_of_month([word for word in words if word != "month"] or ["1st"])
    named = [word for word in words if word != "week"] or ["monday"]
    days = set(_DAY.values()) if words == ["day"] else _days_of_week(named)
    spoken = {
        (1, 2, 3, 4, 5, 6, 7): "Every day",
        (1, 2, 3, 4, 5): "Weekdays",
        (6, 7): "Weekends",
    }.get(tuple(sorted(days))) or _listed([_NAMES[day - 1] + "s" for day in sorted(days)])
    return spoken, "* * " + ",".join(map(str, sorted(days)))


def _days_of_week(words: list[str]) -> set[int]:
    days: set[int] = set()
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        if word in _DAY:
            days.add(_DAY[word])
        elif word in _GROUPS:
            days |= _GROUPS[word]
        elif word == "to" and before in _DAY and after in _DAY:
            days |= {(_DAY[before] + n) % 7 + 1 for n in range((_DAY[after] - _DAY[before]) % 7)}
        else:
            raise _unclear_days()
    return days


def _days_of_month(words: list[str]) -> tuple[str, str]:
    if words == ["last", "weekday"]:
        return "Monthly on the last weekday", "LW * *"
    if len(words) == 2 and words[1] in _DAY:
        place = {"1st": "first", "2nd": "second", "3rd": "third", "4th": "fourth"}.get(
            words[0], words[0]
        )
        if place in _PLACES:
            which = "L" if place == "last" else f"#{_PLACES.index(place) + 1}"
            day = _DAY[words[1]]
            return f"Monthly on the {place} {_NAMES[day - 1]}", f"* * {day}{which}"
    dates = sorted({_date(word) for word in words if word not in ("day", "last")})
    spoken = [_ordinal(date) for date in dates] + ["last day"] * ("last" in words)
    if not spoken:
        raise _unclear_days()
    caveat = " (in months that have it)" if dates and dates[-1] > 28 else ""
    field = ",".join([*map(str, dates)] + ["L"] * ("last" in words))
    return f"Monthly on the {_listed(spoken)}{caveat}", f"{field} * *"


def _date(word: str) -> int:
    if word in _PLACES:
        return _PLACES.index(word) + 1
    found = re.fullmatch(_ORDINAL, word)
    if not found:
        raise _unclear_days()
    if not 1 <= int(found[1]) <= 31:
        raise Invalid(f"has the {word}, which no month has", "Use the 1st to 31st, or 'last day'")
    return int(found[1])


def _ordinal(date: int) -> str:
    return f"{date}{'th' if 4 <= date <= 20 else {1: 'st', 2: 'nd', 3: 'rd'}.get(date % 10, 'th')}"


def _listed(items: list[str]) -> str:
    return wording.listed(items, most=len(items))


def _unclear_days() -> Invalid:
    return Invalid(
        "does not name its days clearly",
        "Write them as 'daily', 'mon-fri', 'monthly on the 1st' or 'first Monday of the month'",
    )
