"""Finds in an outcome's words what is to be measured, and how much of it is wanted."""

import re
from typing import Literal, NamedTuple

_SIGNS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR"}
_SIGNS |= {"us$": "USD", "ca$": "CAD", "c$": "CAD", "au$": "AUD", "a$": "AUD"}
_WORDS = {"dollar": "USD", "euro": "EUR"}
_CODES = "usd|eur|gbp|jpy|inr|cad|aud|chf|usdc"
_SCALES = {"k": 10**3, "thousand": 10**3, "m": 10**6, "million": 10**6, "billion": 10**9}
_QUANTITY = re.compile(
    rf"(?i)(?<![\w.,/:#-])(?:(?P<sign>(?:us|ca?|au?)\$|[$€£¥₹]) ?|(?P<code>{_CODES}) ?)?"
    r"(?P<digits>\d{1,3}(?:[, ]\d{3}){1,3}|\d{1,12})(?P<fraction>\.\d{1,2})?(?![.,/:]?\d)"
    r"(?: ?(?P<scale>k|m|thousand|[mb]illion)\b)?"
    rf"(?: ?(?P<unit>[%$€£]|(?:percent|dollars?|euros?|{_CODES})\b)|(?![\w-]))"
)
_MONTHS = "(jan|febr)uary|march|april|may|june|july|august|(septem|octo|novem|decem)ber"
# A price, a limit, a date or what describes a thing is no target.
_BEFORE_OTHERS = re.compile(
    r"(?i)\b(at|for|under|below|within|from|than|most|spend\w*( up to)?|budget( of| is| to)?|"
    rf"costs?( of| to)?|charg\w+|pay\w*|version|an?|the|top|{_MONTHS}):? $"
)
_AFTER_OTHERS = re.compile(
    rf"(?i) *(minutes?|hours?|days?|weeks?|months?|years?|each|budget|{_MONTHS})\b"
)
_AIM = re.compile(
    r"(?i)\b(earn|make|reach|get|get to|gain|win|hit|raise|aim for)"
    r"( (our|my|the) first| at least| over| more than)? $"
)
_CEILING = re.compile(r"(?i)\b(no|not|never|without|spend\w*|pay\w*) more than $")
_LIST_NUMBER = re.compile(r"(?m)^ *\d+[.)] ")
_LESS = re.compile(r"(?i)\b(cut|reduce|lower|decrease|shrink|save)\b[^.,;]*$")
_NOUN = re.compile(
    r"(?i)(?: (?!(?:a|an|the|and|or|by|in|on|of|to|for|from|with|within|without|at|about|per|"
    r"each|every|this|next|that|who|which|before)\b)[^\W\d_][\w-]*){1,3}"
)


class Measure(NamedTuple):
    metric: str
    target: float | None = None
    currency: str | None = None
    direction: Literal["increase", "decrease"] = "increase"


def measure_in(outcome: str, usual_metric: str) -> Measure:
    """By the first quantity that is aimed at in so many words, or else that can be a target."""
    text, first = " ".join(_LIST_NUMBER.sub("", outcome).split()), None
    for found in _QUANTITY.finditer(text):
        before, after = text[: found.start()], text[found.end() :]
        is_aim = _AIM.search(before)
        is_more = before.lower().endswith("more than ") and not _CEILING.search(before)
        is_year = re.search(r"(?i)\b(in|by|of|before|until|q\d) $", before) and re.fullmatch(
            r"20\d\d", found[0]
        )
        is_other = _BEFORE_OTHERS.search(before) and not (is_more or is_aim)
        if not (is_other or is_year or _AFTER_OTHERS.match(after)) and (amount := _amount(found)):
            measure = _measure(amount, found, before, after, usual_metric)
            if is_aim:
                return measure
            first = first or measure
    return first or Measure(usual_metric)


def _amount(found: re.Match[str]) -> float:
    number = float(re.sub("[, ]", "", found["digits"]) + (found["fraction"] or ""))
    return round(number * _SCALES.get((found["scale"] or "").lower(), 1), 2)


def _measure(amount: float, found: re.Match[str], before: str, after: str, usual: str) -> Measure:
    unit = (found["sign"] or found["code"] or found["unit"] or "").lower().removesuffix("s")
    is_percent = unit in ("%", "percent")
    currency = None if is_percent else _SIGNS.get(unit) or _WORDS.get(unit) or unit.upper() or None
    noun = _NOUN.match(after)
    counted = "percent" if is_percent else currency or (noun[0].strip() if noun else usual)
    is_earned = _AIM.search(before) and not before.lower().endswith(" to ")
    if is_earned or not _LESS.search(before):
        return Measure("revenue" if currency else counted, amount, currency)
    # A company's progress only counts upward, so a level to get down to cannot be its target.
    if before.lower().endswith(" to "):
        return Measure(counted, direction="decrease")
    return Measure(f"{counted} saved", amount)
