"""What a schedule comes to, however it was typed."""

from dataclasses import dataclass

HOUR = 3600
DAY = 24 * HOUR


@dataclass(frozen=True)
class Schedule:
    meaning: str


@dataclass(frozen=True)
class Manual(Schedule):
    pass


@dataclass(frozen=True)
class Calendar(Schedule):
    """The wall-clock times that match any of some cron expressions."""

    expressions: tuple[str, ...]
    is_frequent: bool = False


@dataclass(frozen=True)
class Interval(Schedule):
    seconds: int
    past_midnight: int = 0


@dataclass(frozen=True)
class MarketBell(Schedule):
    at_close: bool
    seconds_after: int


@dataclass(frozen=True)
class MarketHours(Schedule):
    seconds: int
