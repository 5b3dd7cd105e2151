"""The time, as notes record it."""

from datetime import datetime


def timestamp() -> str:
    """Local time with its offset: it reads naturally and still compares across machines."""
    return datetime.now().astimezone().isoformat(timespec="seconds")
