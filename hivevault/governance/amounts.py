"""What is spent, in each measure that a cap can bound."""

from decimal import ROUND_UP, Decimal
from typing import NamedTuple

from hivevault import wording

MILLIONTHS = 6
CAPPED = ("cost", "tokens", "runs", "seconds")
_OF_A_RUN = ("cost", "notional", "tokens", "runs", "seconds")


class Amounts(NamedTuple):
    cost: Decimal = Decimal(0)
    notional: Decimal = Decimal(0)
    """What a subscription's run would have cost by the token. It is shown and never charged."""
    tokens: int = 0
    runs: int = 0
    seconds: Decimal = Decimal(0)
    requests: int = 0
    """To a provider."""

    def as_json(self) -> dict[str, float]:
        return {name: as_number(getattr(self, name)) for name in _OF_A_RUN}

    def as_text(self) -> list[str]:
        return [plain(getattr(self, name)) for name in _OF_A_RUN]

    def as_integers(self) -> list[int]:
        """Money and time in millionths, so that SQLite adds them exactly."""
        return [int(v.scaleb(MILLIONTHS)) if isinstance(v, Decimal) else v for v in self]

    @classmethod
    def of_integers(cls, *integers: int) -> "Amounts":
        cost, notional, tokens, runs, time, requests = integers
        paid, shown, seconds = (Decimal(v).scaleb(-MILLIONTHS) for v in (cost, notional, time))
        return cls(paid, shown, tokens, runs, seconds, requests)


def money(value: float | Decimal) -> Decimal:
    return round(Decimal(str(value)), MILLIONTHS)


def rounded_up(value: float | Decimal) -> Decimal:
    """So that no price is too small to count."""
    return Decimal(str(abs(value))).quantize(Decimal(1).scaleb(-MILLIONTHS), ROUND_UP)


def as_number(value: int | Decimal) -> float:
    """For JSON."""
    return value if isinstance(value, int) else float(value)


def plain(value: int | Decimal) -> str:
    """With no exponent and no trailing zero."""
    return f"{Decimal(value).normalize():f}"


def spoken(measure: str, value: int | Decimal) -> str:
    if measure == "seconds":
        return wording.duration(float(value))
    if measure in ("cost", "notional"):
        return f"${value:,.2f}" if value == round(value, 2) or value >= 1 else f"${plain(value)}"
    return wording.counted(int(value), measure[:-1])
