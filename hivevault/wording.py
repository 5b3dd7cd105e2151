"""Small turns of phrase shared by notes and the terminal."""

from collections.abc import Sequence

KB = 1024
MB = 1024 * KB
GB = 1024 * MB


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(items: Sequence[str], joint: str = "and", most: int = 8) -> str:
    """`a, b and c`, ending in a count where there are more than `most`."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return f"{', '.join(shown[:-1])} {joint} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def size(byte_count: int) -> str:
    for unit, name in ((GB, "GB"), (MB, "MB"), (KB, "KB")):
        if byte_count >= unit:
            return f"{round(byte_count / unit, 1):g} {name}"
    return counted(byte_count, "byte")


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{round(seconds, 2 if seconds < 1 else 1):g}s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if minutes else "")


def one_line(text: str, most: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


def clipped(text: str, most: int) -> str:
    """Keep both ends: an error is usually announced at the start and explained at the end."""
    if len(text) <= most:
        return text
    head, tail = text[: most // 4], text[-(most - most // 4) :]
    return f"{head}\n[… {counted(len(text) - most, 'character')} left out …]\n{tail}"
