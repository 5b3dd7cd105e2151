"""The clean forms of numbers, money and the entries that hold them."""

import re
from collections.abc import Callable
from typing import Any

from hivevault.vault.names import fold
from hivevault.vault.problems import Invalid
from hivevault.vault.schemas import QUOTES, Rule, choice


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
    if named := choice(text.strip(QUOTES), {"enum": rule["x-names"]}):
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


CLEANERS: dict[str, Callable[[str, Rule], Any]] = {
    "integer": _integer,
    "number": _number,
    "count": _count,
    "money": _money,
    "budget": _budget,
    "quantity": _quantity,
    "currency": _currency,
    "pair": _pair,
    "takings": _takings,
}
