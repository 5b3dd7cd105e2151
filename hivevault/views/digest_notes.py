"""The digests that have been written."""

import math
import os
import re
from datetime import date
from typing import NamedTuple

from hivevault.records.hive import Hive
from hivevault.vault import document, durations, indexing
from hivevault.vault.layout import DIGESTS
from hivevault.vault.problems import Unreadable

_NAME = re.compile(r"(\d{4}-\d\d-\d\d)\.md")


class Previous(NamedTuple):
    until: float
    machine: str | None


def path_of(day: date | str) -> str:
    return f"{DIGESTS}/{day}.md"


def days(hive: Hive) -> list[str]:
    try:
        names = os.listdir(hive.root / DIGESTS)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(found[1] for found in map(_NAME.fullmatch, names) if found)


def before(hive: Hive, today: date) -> Previous | None:
    """The latest digest of an earlier day that still says where it ended."""
    for day in reversed([day for day in days(hive) if day < str(today)]):
        try:
            text = document.decode(indexing.load(str(hive.root), path_of(day))[0])
            values = {e.key: e.value for e in document.parse(text).entries}
        except (FileNotFoundError, Unreadable):
            continue
        until, machine = durations.moment(str(values.get("until"))), values.get("machine")
        if until < math.inf:
            return Previous(until, str(machine) if machine else None)
    return None
