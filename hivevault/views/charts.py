"""Mermaid charts. Each is empty where a few figures would read as fast."""

import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from decimal import Decimal

from hivevault import wording
from hivevault.governance.amounts import plain
from hivevault.vault.inert import JOINER
from hivevault.vault.markdown import fenced

_FEWEST_VALUES = 3
_MOST_SLICES = 6
_BAR_STYLE = """\
---
config:
  xyChart: {width: 560, height: 320, titleFontSize: 16}
  themeVariables:
    xyChart: {backgroundColor: transparent, plotColorPalette: "#8b6cef"}
---"""


def bars(title: str, values: Mapping[str, Decimal]) -> str:
    if sum(map(bool, values.values())) < _FEWEST_VALUES:
        return ""
    lines = [
        f"title {_label(title)}",
        f"x-axis [{', '.join(map(_label, values))}]",
        # Otherwise the axis begins at the least value, whose bar then vanishes.
        f"y-axis 0 --> {plain(max(values.values()))}",
        f"bar [{', '.join(map(plain, values.values()))}]",
    ]
    return fenced("\n  ".join([f"{_BAR_STYLE}\nxychart-beta", *lines]), "mermaid")


def days(title: str, last: date, solid: Sequence[Decimal], pale: Sequence[Decimal]) -> str:
    """Stacked, oldest first. So many dates would overlap, so one a week is named."""
    sums = [a + b for a, b in zip(solid, pale, strict=True)]
    if not any(sums):
        return ""
    dates = {ago: last - timedelta(ago) for ago in reversed(range(len(sums)))}
    # Mermaid merges the bars of equal labels, so no two blanks are alike. A last one is clipped.
    labels = (JOINER * (ago + 1) if ago % 7 != 1 else f"{d.day} {d:%b}" for ago, d in dates.items())
    lines = [
        f'title "{title}"',
        'x-axis ["' + '", "'.join(labels) + '"]',
        f"y-axis 0 --> {plain(max(sums))}",
        *(f"bar [{', '.join(map(plain, series))}]" for series in (sums, solid)),
    ]
    style = _BAR_STYLE.replace('"#', '"#cfc2f8, #')
    return fenced("\n  ".join([f"{style}\nxychart-beta", *lines]), "mermaid")


def pie(title: str, values: Mapping[str, Decimal]) -> str:
    ranked = sorted(((v, name) for name, v in values.items() if v), reverse=True)
    if len(ranked) < _FEWEST_VALUES:
        return ""
    if len(ranked) > _MOST_SLICES:
        rest = ranked[_MOST_SLICES - 1 :]
        ranked[_MOST_SLICES - 1 :] = [(Decimal(sum(v for v, _ in rest)), f"{len(rest)} others")]
    slices: dict[str, Decimal] = {}
    for value, name in ranked:  # Mermaid drops a slice whose label it has seen.
        slices[_label(name)] = slices.get(_label(name), 0) + value
    lines = [f"{label}: {plain(round(value, 2) or value)}" for label, value in slices.items()]
    return fenced("\n  ".join(["pie showData", f"title {title}", *lines]), "mermaid")


def _label(text: str) -> str:
    """Mermaid reads markup and directives even between quotes."""
    words = re.sub(r"[^\w,.-]+", " ", text)
    return f'"{wording.one_line(words, 40) or "?"}"'
