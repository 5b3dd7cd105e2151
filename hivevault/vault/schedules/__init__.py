"""Schedules as people type them: cron, intervals, plain words and the market's hours."""

import re
import unicodedata
from functools import lru_cache

from hivevault.vault.problems import Invalid
from hivevault.vault.schedules import cron, intervals, words
from hivevault.vault.schedules.forms import Manual, Schedule

_LONGEST = 400
_WRAPPING = " `\"'“”\u2018\u2019„«»"


@lru_cache(maxsize=2048)
def parse(typed: str) -> Schedule:
    """What `typed` means. Raises `Invalid` where it means nothing, or could mean two things."""
    if len(typed) > _LONGEST:
        raise Invalid("is too long for a schedule", f"Keep it to {_LONGEST} characters")
    text = re.sub("[\u2010-\u2015\u2212]", "-", unicodedata.normalize("NFKC", typed).lower())
    text = " ".join(text.split()).strip(_WRAPPING).rstrip(".")
    if text in ("manual", "manually"):
        return Manual("Only when run by hand")
    if cron.looks_like(text):
        return cron.parse(text)
    if "market" in text:
        return intervals.market(text)
    return intervals.interval(text) or words.parse(text)
