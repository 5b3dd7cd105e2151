"""Finds in an outcome's words what is to be measured, and how much of it is wanted."""

import re
from typing import Literal, NamedTuple

_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_WORDS = {"dollar": "USD", "euro": "EUR"}
_CODES = "usd|eur|gbp|jpy|inr|cad|aud|chf|usdc"
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6}
_QUANTITY = re.compile(
    rf"(?i)(?<![\w.,/:#-])(?:(?:us)?(?P<sign>[$€£¥₹]) ?|(?P<code>{_CODES}) ?)?"
    r"(?P<digits>\d{1,3}(?:[, ]\d{3}){1,3}|\d{1,12})(?P<fraction>\.\d{1,2})?(?![.,/:]?\d)"
    r"(?: ?(?P<scale>k|m|thousand|million)\b)?"
    rf"(?: ?(?P<unit>[%$€£]|(?:percent|dollars?|euros?|{_CODES})\b)|(?![\w-]))"
)
# A price, a limit or a date is no target.
_BEFORE_OTHERS = re.compile(
    r"(?i)\b(at|for|under|below|within|from|than|most|spend\w*|budget(?: of| is)?|costs?|"
    r"charg\w+|pay\w*|version|(jan|febr)uary|march|april|may|june|july|august|"
    r"(septem|octo|novem|decem)ber):? $"
)
_AFTER_OTHERS = re.compile(r"(?i) *(minutes?|hours?|days?|weeks?|months?|years?|each|budget)\b")
_LESS = re.compile(r"(?i)\b(cut|reduce|lower|decrease|shrink|save)\b[^.,;]*$")
_NOUN = re.compile(
    r"(?i)(?: (?!(?:a|an|the|and|or|by|in|on|of|to|for|from|with|within|at|about|per|each|every|"
    r"this|next|that|who|which|before)\b)[^\W\d_][\w-]*){1,3}"
)


class Measure(NamedTuple):
    metric: str
    target: float | None = None
    currency: str | None = None
    direction: Literal["increase", "decrease"] = "increase"


def measure_in(outcome: str, usual_metric: str) -> Measure:
    """By the first quantity that can be a target."""
    text = " ".join(outcome.split())
    for found in _QUANTITY.finditer(text):
        before, after = text[: found.start()], text[found.end() :]
        is_more = before.lower().endswith("more than ")
        is_year = re.search(r"(?i)\b(in|by|of|before|until|q\d) $", before) and re.fullmatch(
            r"20\d\d", found[0]
        )
        is_other = (_BEFORE_OTHERS.search(before) and not is_more) or _AFTER_OTHERS.match(after)
        if not (is_other or is_year) and (amount := _amount(found)):
            return _measure(amount, found, before, after, usual_metric)
    return Measure(usual_metric)


def _amount(found: re.Match[str]) -> float:
    number = float(re.sub("[, ]", "", found["digits"]) + (found["fraction"] or ""))
    return round(number * _SCALES.get((found["scale"] or "").lower(), 1), 2)


def _measure(amount: float, found: re.Match[str], before: str, after: str, usual: str) -> Measure:
    unit = (found["sign"] or found["code"] or found["unit"] or "").lower().removesuffix("s")
    is_percent = unit in ("%", "percent")
    currency = None if is_percent else _SIGNS.get(unit) or _WORDS.get(unit) or unit.upper() or None
    noun = _NOUN.match(after)
    counted = "percent" if is_percent else currency or (noun[0].strip() if noun else usual)
    if not _LESS.search(before):
        return Measure("revenue" if currency else counted, amount, currency)
    # A company's progress only counts upward, so a level to get down to cannot be its target.
    if before.lower().endswith(" to "):
        return Measure(counted, direction="decrease")
    return Measure(f"{counted} saved", amount)
