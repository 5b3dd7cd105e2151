"""The shapes that sections share. They are narrow, for a phone, and take inert text."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from hivevault.governance.amounts import spoken
from hivevault.vault import markdown
from hivevault.views.listings import MOST_LISTED, paragraphs

_CELLS = 10


class Section(NamedTuple):
    heading: str
    text: str

    @classmethod
    def of(cls, heading: str, *parts: str, if_empty: str = "") -> "Section":
        return cls(heading, paragraphs(*parts) or if_empty)


def bullets(lines: Iterable[str], total: int = 0, most: int = MOST_LISTED) -> str:
    """`total` is how many there are, where not all are given."""
    given = [line.removeprefix("- ") for line in lines]
    shown = given[:most]
    more = max(total, len(given)) - len(shown)
    return "\n".join(f"- {line}" for line in shown + [f"and {more:,} more"] * bool(more))


def titled(title: str, text: str) -> str:
    return text and f"**{title}**\n\n{text}"


def folded(title: str, text: str) -> str:
    return text and markdown.callout("abstract", title, text, folded=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """All columns but the first hold figures."""
    lines = [" | ".join(cell.replace("|", "\\|") for cell in row) for row in rows]
    rule = " | ".join(["---", *["--:"] * (len(headings) - 1)])
    return (
        "\n".join(f"| {line} |" for line in [" | ".join(headings), rule, *lines]) if lines else ""
    )


def bar(used: Decimal | float, whole: Decimal | float, reserved: Decimal | float = 0) -> str:
    """Full only when all is taken, and empty only when nothing is."""

    def cells(part: float) -> int:
        if part >= float(whole):
            return _CELLS
        return min(max(round(_CELLS * part / float(whole)), 1), _CELLS - 1) if part > 0 else 0

    solid, taken = cells(float(used)), cells(float(Decimal(used) + Decimal(reserved)))
    solid -= bool(reserved and solid == taken and used < whole and solid > 1)
    return f"`{'█' * solid}{'▒' * (taken - solid)}{'·' * (_CELLS - taken)}`"


def amount(measure: str, value: Decimal) -> str:
    """Without the noun, for the part of a whole that has it."""
    return spoken(measure, value) if measure in ("cost", "seconds") else f"{int(value):,}"


def figure(value: Decimal | float) -> str:
    return f"{value:,.2f}".removesuffix(".00")
