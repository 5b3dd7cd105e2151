"""Gives each typed value its clean form, or says why it has none."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from hivevault import wording
from hivevault.vault import durations, figures, links
from hivevault.vault.problems import Invalid
from hivevault.vault.schemas import QUOTES, Rule, choice
from hivevault.vault.yaml12 import Tagged, resolved

_QUOTE_IT = "Put it in 'single quotes'"
# Day-first and month-first numbers cannot be told apart, so they are left to the person.
_CLEAR_DATES = ("%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")
_TICKS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def clean(value: Any, rule: Rule) -> Any:
    """The clean form of `value` under a property's schema; None where it is empty."""
    if rule["type"] == "array":
        items = (_one(item, rule["items"]) for item in _items(value, rule["items"]))
        return [item for item in items if item is not None] or None
    if type(value) is list:
        value = [item for item in value if item is not None]
        if len(value) > 1:
            raise Invalid("has several values", "Keep one")
        value = value[0] if value else None
    return _one(value, rule)


def _items(value: Any, rule: Rule) -> list[Any]:
    if type(value) is list:
        return value
    if rule.get("format") == "link" and isinstance(value, str) and value.count("[[") > 1:
        return [found[0] for found in re.finditer(links.WIKILINK, value)]
    return [value]


def _one(value: Any, rule: Rule) -> Any:
    form = rule.get("format") or ("enum" if "enum" in rule else rule["type"])
    if form in ("link", "anchor"):
        value = _unnested(value)
    # YAML's reading of `- a: b`.
    if form in ("pair", "takings") and type(value) is dict and len(value) == 1:
        value = ": ".join(str(_unnested(part)) for part in next(iter(value.items())))
    if value is None:
        return None
    if not isinstance(value, str):
        if form == "link":
            raise Invalid("is not a link", 'Links are expected, as in "[[Name]]"')
        raise Invalid("is read by YAML as a list or mapping, not as text", _QUOTE_IT)
    if type(value) is Tagged:
        raise Invalid("starts with !, which YAML drops", _QUOTE_IT)
    text = value.strip()
    return _CLEANERS[form](text, rule) if text else None


def _unnested(value: Any) -> Any:
    """YAML reads an unquoted [[One, two]] as a list inside a list."""
    while type(value) is list and len(value) == 1:
        value = value[0]
    if type(value) is list and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return value


def _choice(text: str, rule: Rule) -> str:
    if chosen := choice(text.strip(QUOTES), rule):
        return chosen
    raise Invalid("is not a known value", f"Use {wording.listed(rule['enum'], 'or')}")


def _link(text: str, rule: Rule) -> str | None:
    if "[[" in text:
        text = text.strip(QUOTES)
    target = links.target_of(text)
    if "[[" in target or "]]" in target:
        raise Invalid("is not one whole link", 'Write it as "[[Name]]"')
    return f"[[{target}]]" if target else None


def _anchor(text: str, rule: Rule) -> str | None:
    """A link that keeps its heading or block."""
    link = _link(re.sub(r"#[^|\]]*", "", text), rule)
    place = re.search(r"#[^|\]]+", text)
    return f"{link[:-2]}{place[0].strip(QUOTES).strip()}]]" if link and place else link


def _boolean(text: str, rule: Rule) -> bool:
    if text.lower() not in _TICKS:
        raise Invalid("is not a checkbox value", "Use true or false")
    return _TICKS[text.lower()]


def _date(text: str, rule: Rule) -> str:
    fix = "Write it as 2027-01-15 or 2027-01-15T09:30"
    text = links.target_of(text)
    for spelling in _CLEAR_DATES if text[4:5] != "-" else ():
        with suppress(ValueError):
            return datetime.strptime(text, spelling).date().isoformat()
    if not re.match(r"\d{4}-\d\d-\d\d($|[Tt ])", text):
        raise Invalid("is not a date", fix)
    try:
        return (date if len(text) == 10 else datetime).fromisoformat(text.upper()).isoformat()
    except ValueError:
        raise Invalid("is not a date in the calendar", fix) from None


def _duration(text: str, rule: Rule) -> str:
    canonical = durations.canonical(text)
    if canonical is None:
        raise Invalid("is not a duration", "Give it a unit, as in 90s, 30m or 2h")
    least, most = rule["x-range"]
    if not durations.seconds(least) <= durations.seconds(canonical) <= durations.seconds(most):
        raise Invalid("is out of range", f"Use {least} to {most}")
    return canonical


def _schedule(text: str, rule: Rule) -> str:
    from hivevault.vault import schedules

    schedules.parse(text)
    return text


def _time_zone(text: str, rule: Rule) -> str:
    from hivevault.vault import zones

    return zones.proper_name(text.strip(QUOTES))


def _path(text: str, rule: Rule) -> str:
    parts = [part for part in links.unlinked(text).split("/") if part not in ("", ".")]
    if text.startswith(("/", "~")) or ".." in parts or re.search(r"[\x00-\x1f\\]", text):
        raise Invalid(f"is not a path inside the {rule['x-inside']}", "Write it as folder/name")
    if re.search(r"\*|\.\w+, ", text):
        raise Invalid("is not one file or folder", "List each by its exact name, one a line")
    path = "/".join(parts) or "."
    if path.partition("/")[0].lower() in rule.get("x-reserved", ()):
        raise Invalid("is a place that hivevault fills itself", "Name another file or folder")
    return path


def _text(text: str, rule: Rule) -> str:
    if "\0" in text:
        raise Invalid("holds a NUL character", "Remove it")
    return text


def _event_name(text: str, rule: Rule) -> str:
    name = text.strip(QUOTES).lower()
    if len(name) > 80 or not re.fullmatch(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*", name):
        fix = "Use up to 80 letters, digits, _ and -, with dots between, as in company.lead.created"
        raise Invalid("is not an event's name", fix)
    return name


def _identifier(text: str, rule: Rule) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", text):
        raise Invalid("is not an id", "Delete the line; hivevault writes ids itself")
    return text


def _variable(text: str, rule: Rule) -> str:
    if not re.fullmatch(r"\$?[A-Za-z_][A-Za-z0-9_]*", text):
        raise Invalid("is not a variable's name", "List one name a line, and never a value")
    return text.removeprefix("$")


def _ref_prefix(text: str, rule: Rule) -> str:
    if not re.fullmatch(
        r"refs/(?!(heads|tags)/?$|pull\b|remotes\b)\w[\w-]*(/\w[\w-]*)*/?", text, re.ASCII
    ):
        raise Invalid("is no place for refs", "Write it as refs/name or refs/heads/name")
    return text.rstrip("/")


def unknown(value: Any) -> Any:
    """The clean form of a property that is not ours to judge."""
    return None if value in (None, "", []) else resolved(value)


_CLEANERS: dict[str, Callable[[str, Rule], Any]] = {
    "string": _text,
    "enum": _choice,
    "link": _link,
    "anchor": _anchor,
    "boolean": _boolean,
    **figures.CLEANERS,
    "moment": _date,
    "time-span": _duration,
    "event-name": _event_name,
    "schedule": _schedule,
    "time-zone": _time_zone,
    "path": _path,
    "id": _identifier,
    "variable": _variable,
    "ref-prefix": _ref_prefix,
}
