"""Gives each typed value its clean form, or says why it has none."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import Any

from hivevault import wording
from hivevault.vault import durations, links
from hivevault.vault.names import fold
from hivevault.vault.schemas import Rule, choice
from hivevault.vault.yaml12 import Tagged, resolved

_QUOTE_IT = "Put it in 'single quotes'"
_QUOTES = "\"'“”\u2018\u2019„«»"
# Day-first and month-first numbers cannot be told apart, so they are left to the person.
_CLEAR_DATES = ("%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y")
_TICKS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Invalid(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.cause, self.fix = cause, fix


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
    if chosen := choice(text.strip(_QUOTES), rule):
        return chosen
    raise Invalid("is not a known value", f"Use {wording.listed(rule['enum'], 'or')}")


def _link(text: str, rule: Rule) -> str | None:
    if "[[" in text:
        text = text.strip(_QUOTES)
    target = links.target_of(text)
    if "[[" in target or "]]" in target:
        raise Invalid("is not one whole link", 'Write it as "[[Name]]"')
    return f"[[{target}]]" if target else None


def _anchor(text: str, rule: Rule) -> str | None:
    """A link that keeps its heading or block."""
    link = _link(re.sub(r"#[^|\]]*", "", text), rule)
    place = re.search(r"#[^|\]]+", text)
    return f"{link[:-2]}{place[0].strip(_QUOTES).strip()}]]" if link and place else link


def _boolean(text: str, rule: Rule) -> bool:
    if text.lower() not in _TICKS:
        raise Invalid("is not a checkbox value", "Use true or false")
    return _TICKS[text.lower()]


def _integer(text: str, rule: Rule) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,18}(\.0*)?", text):
        raise Invalid("is not a whole number", "Use digits only")
    return int(text.partition(".")[0])


def _number(text: str, rule: Rule) -> float:
    if not re.fullmatch(r"[-+]?([0-9]{1,18}(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", text):
        raise Invalid("is not a number", "Use digits and a decimal point")
    return float(text)


def _count(text: str, rule: Rule) -> int:
    """A lone `1.500` is a thousand and a half to some, so it is left to the person."""
    text = re.sub(r"(?<=\d)[,_ ](?=\d{3}(?!\d))", "", text.lower())
    found = re.fullmatch(
        r"([0-9]{1,15})|([0-9]{1,6}(?:\.[0-9]{1,3})?) ?(k|m|b|million|billion)", text
    )
    if not found:
        raise Invalid("is not a count", "Write it as 500000, 500k or 2M")
    return int(found[1] or round(float(found[2]) * 1000 ** ("kmb".index(found[3][0]) + 1)))


def _money(text: str, rule: Rule) -> float:
    text = re.sub(r"(?i)^(?:us)?\$ ?|^usd ?| ?(?:usd|\$)$", "", text)
    if not re.fullmatch(r"[0-9]{1,12}(\.[0-9]*)?([eE]-[0-9]{1,2})?|\.[0-9]+", text):
        raise Invalid("is not an amount", "Give US dollars in digits, with a point as in 0.25")
    return float(text)


def _budget(text: str, rule: Rule) -> str:
    if named := choice(text.strip(_QUOTES), {"enum": rule["x-names"]}):
        return named
    try:
        return f"{_money(text, rule):f}".rstrip("0").rstrip(".")
    except Invalid:
        names = ", ".join(rule["x-names"])
        raise Invalid("is not a budget", f"Use {names}, or US dollars as in 25") from None


def _quantity(text: str, rule: Rule) -> float:
    plain = re.sub(r"^[$€£] ?| ?%$", "", text)
    return _number(plain, rule) if re.fullmatch(r"[-+\d.eE]+", plain) else _count(plain, rule)


def _currency(text: str, rule: Rule) -> str:
    if not re.fullmatch(r"[A-Za-z]{3}|[A-Z]{4,5}", text):
        raise Invalid("is not a currency's code", "Write it as USD or EUR")
    return text.upper()


def provider_name(text: str) -> str:
    """`provider` or `provider/operation`, in a form that is inert wherever it is written."""
    name = "/".join(" ".join(part.split()) for part in fold(text).split("/", 1))
    if not re.fullmatch(r"\w[\w .-]{0,79}(/(?:[\w ./-]|:(?=\w)){1,120})?", name) or (
        "obsidian:" in name
    ):
        fix = "Use letters, digits and . _ -, as in maps, or maps/search for one operation"
        raise Invalid("does not name a provider", fix)
    return name


def signed_sum(text: str) -> str:
    if not re.fullmatch(r"[-+]?([0-9]{1,12}(\.[0-9]{1,6})?|\.[0-9]{1,6})", text):
        raise Invalid("is not an amount", "Write it as 1200.50 or -30, with up to six decimals")
    return text


def _allowance(text: str, rule: Rule) -> str:
    found = re.fullmatch(
        r"(.+?) ?(requests?|calls?)? ?(?:\b(?:a|per|each) |/ ?)?(day|daily|month|monthly)",
        " ".join(text.lower().split()),
    )
    if not found or not (found[2] or re.search(r"\$|usd", found[1])):
        fix = "Write each as `maps: 100 requests a day` or `maps/search: $5 a month`"
        raise Invalid("has an entry that is not a limit", fix)
    most = f"{_count(found[1], rule)} requests" if found[2] else f"${_dollars(found[1], rule)}"
    return f"{most} a {'day' if found[3][0] == 'd' else 'month'}"


def _takings(text: str, rule: Rule) -> str:
    """As `120 EUR: its source`. The currency and the source may be left out."""
    amount, _, source = text.partition(":")
    for sign, code in (("$", "USD"), ("€", "EUR"), ("£", "GBP")):
        amount = f"{amount.replace(sign, '')} {code}" if sign in amount else amount
    number, *codes = amount.split() or [""]
    is_a_word = any(len(code) > 3 and not code.isupper() for code in codes)
    if len(codes := list(dict.fromkeys(map(str.upper, codes)))) > 1 or is_a_word:
        raise Invalid("has an entry that is not revenue", "Write each as `120 EUR: its source`")
    amount = " ".join([signed_sum(number), *(_currency(code, rule) for code in codes)])
    return ": ".join(filter(None, [amount, source.strip()]))


def _dollars(text: str, rule: Rule) -> str:
    return f"{_money(text, rule):f}".rstrip("0").rstrip(".")


def _pair(text: str, rule: Rule) -> str:
    name, _, value = (part.strip() for part in text.rpartition(":"))
    if not (name and value):
        raise Invalid("has an entry that is not a name and a value", "Write each as `Name: value`")
    if rule.get("x-value") == "money":
        value = _dollars(value, rule)
    elif rule.get("x-value") == "allowance":
        name, value = provider_name(name), _allowance(value, rule)
    return f"{name}: {value}"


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

    return zones.proper_name(text.strip(_QUOTES))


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
    name = text.strip(_QUOTES).lower()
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
    "integer": _integer,
    "number": _number,
    "count": _count,
    "money": _money,
    "budget": _budget,
    "quantity": _quantity,
    "currency": _currency,
    "pair": _pair,
    "takings": _takings,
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
