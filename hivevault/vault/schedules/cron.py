"""Five-field cron. cronsim reads it; this says what is wrong where cronsim will not."""

import re
from datetime import datetime

from cronsim import CronSim, CronSimError

from hivevault import wording
from hivevault.vault.problems import Invalid
from hivevault.vault.schedules.forms import Calendar

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@midnight": "0 0 * * *",
}
_FIELDS = (
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("day-of-month", 1, 31, ""),
    ("month", 1, 12, " or jan to dec"),
    ("day-of-week", 0, 7, " or sun to sat"),
)
_ORDER = "Give minute, hour, day of month, month and day of week, as in '0 9 * * mon-fri'"
_ANY_START = datetime(2024, 1, 1)


def looks_like(text: str) -> bool:
    return bool(re.match(r"[@*]|[\d*/,?-]+ [\d*/,?-]+( |$)|[\d*/,?-]\S*( \S+)* \*", text))


def parse(text: str) -> Calendar:
    if text.startswith("@") and text not in _NICKNAMES:
        raise Invalid("is not a cron nickname", f"Use {wording.listed([*_NICKNAMES][:5], 'or')}")
    fields = _NICKNAMES.get(text, text).split()
    if len(fields) != len(_FIELDS):
        fix = "Leave out seconds, a year or a command. " * (len(fields) > len(_FIELDS)) + _ORDER
        raise Invalid(f"has {wording.counted(len(fields), 'field')}, and cron has 5", fix)
    # Sunday is 0 to cronsim, so mon-sun would run backwards.
    fields[4] = re.sub(r"(?<!sun)(?<!0)-sun\b", "-7", fields[4])
    for place, field in enumerate(fields):
        for term in field.split(","):
            _check(place, term)
    expression = " ".join(fields)
    try:
        times = CronSim(expression, _ANY_START)
        next(times)
    except (CronSimError, StopIteration):
        raise Invalid(
            "names a date that never comes", "Choose a day that the month has, or L for its last"
        ) from None
    has_all_days = times.days >= set(range(1, 32)) or all(
        day in times.weekdays or day % 7 in times.weekdays for day in range(1, 8)
    )
    if has_all_days and not times.day_and:
        # Either day field may match, so this is every day; cronsim would explain only the other.
        times = CronSim(f"{fields[0]} {fields[1]} * {fields[3]} *", _ANY_START)
    is_frequent = len(times.hours) == 24 or (
        len(times.minutes) > 1 and bool(re.search("[*/-]", fields[0]))
    )
    return Calendar(times.explain(), (expression,), is_frequent)


def _check(place: int, term: str) -> None:
    name, least, most, names = _FIELDS[place]
    span, _, step = term.partition("/")
    where, allowed = f"in its {name} field", f"{least} to {most}{names}"
    for number in re.findall(r"(?<![#0-9])[0-9]+", span):
        if not least <= int(number) <= most:
            raise Invalid(f"has {number} {where}, which is out of range", f"Use {allowed}")
    if step.isdecimal() and not 1 <= int(step) <= most - least + 1:
        raise Invalid(
            f"has a step of {step} {where}, which runs from {least} to {most}",
            "Use a step that fits, or an interval such as 'every 90m'",
        )
    if _is_read(place, term):
        return
    first, dash, last = span.partition("-")
    if dash and _is_read(place, f"{last}-{first}"):
        raise Invalid(
            f"has the range {span} {where}, which runs backwards",
            f"Split it in two, as in {first}-{most},{least}-{last}",
        )
    raise Invalid(
        f"has {f'`{term}`' if term else 'a stray comma'} {where}, which cron cannot read",
        f"Use * or {allowed}, with commas for lists, - for ranges and / for steps",
    )


def _is_read(place: int, term: str) -> bool:
    if term.count("/") > 1:
        return False
    try:
        CronSim(" ".join(term if n == place else "1" for n in range(len(_FIELDS))), _ANY_START)
    except CronSimError:
        return False
    return True
