"""Time zones by their IANA names."""

import difflib
import re
from functools import cache
from importlib import resources

from hivevault import wording
from hivevault.vault.problems import Invalid

# A few of these are IANA names too, but of fixed offsets: EST never has summer time.
_ABBREVIATIONS = {
    short: places.split()
    for shorts, places in {
        "est edt et eastern": "America/New_York",
        "cst cdt ct central": "America/Chicago Asia/Shanghai",
        "mst mdt mt mountain": "America/Denver America/Phoenix",
        "pst pdt pt pacific": "America/Los_Angeles",
        "hst": "Pacific/Honolulu",
        "gmt bst": "Europe/London UTC",
        "wet west": "Europe/Lisbon",
        "cet cest met": "Europe/Berlin Europe/Paris",
        "eet eest": "Europe/Athens",
        "ist": "Asia/Kolkata Europe/Dublin Asia/Jerusalem",
        "jst": "Asia/Tokyo",
        "aest aedt": "Australia/Sydney Australia/Brisbane",
    }.items()
    for short in shorts.split()
}
_EXAMPLE = "Name a region and a city, as in Europe/Berlin, or UTC"


def proper_name(typed: str) -> str:
    key = "_".join(re.sub(r"\s*/\s*", "/", typed).lower().split())
    if places := _ABBREVIATIONS.get(key):
        raise Invalid(
            "is an abbreviation, which does not say where it is or when its clocks change",
            f"Name the place, as in {wording.listed(places, 'or')}",
        )
    if name := _names().get(key):
        return name
    if re.fullmatch(r"(utc|gmt)?_?[-+\u2212]_?[\d:.]+", key):
        raise Invalid("is an offset, which does not say when the clocks change", _EXAMPLE)
    near = _near(key)
    raise Invalid("is not a known time zone", f"Use {near} if you meant it" if near else _EXAMPLE)


def is_meant_by(word: str) -> bool:
    return word in _ABBREVIATIONS or word in _names()


def _near(key: str) -> str | None:
    places = {known: name for known, name in _names().items() if "/" in known or known == "utc"}
    cities = {known.rpartition("/")[2]: name for known, name in places.items()}
    for typed, names in ((key.rpartition("/")[2], cities), (key, places)):
        if near := difflib.get_close_matches(typed, names, n=1, cutoff=0.8):
            return names[near[0]]
    return None


@cache
def _names() -> dict[str, str]:
    """From tzdata's list: `zoneinfo`'s own opens every file, and differs between machines."""
    names = resources.files("tzdata").joinpath("zones").read_text().split()
    return {name.lower(): name for name in names if name != "Factory"}
