"""Takes the fields of the Tasks and Kanban plugins off an item's text."""

import re
from datetime import date
from functools import lru_cache

_PRIORITIES = {
    **dict.fromkeys(["🔺", "highest"], "urgent"),
    **dict.fromkeys(["⏫", "high"], "high"),
    **dict.fromkeys(["🔼", "medium"], "normal"),
    **dict.fromkeys(["🔽", "low", "⏬", "lowest"], "low"),
}
_DAY = r"\d{4}-\d\d-\d\d"
_NAMES = (
    "due|priority|scheduled|start|created|completion|cancelled|repeat|id|dependsOn|onCompletion"
)
# Each pattern opens with a character and then looks behind, as `re` can skip ahead to a character.
_FIELD = re.compile(
    r"[#(\[\u231a-\U0001ffff](?:"
    rf"(?<=[📅📆🗓])\ufe0f? *(?P<due>{_DAY})"
    r"|(?<=(?P<priority>[🔺⏫🔼🔽⏬]))\ufe0f?"
    rf"|(?<=[⏳⌛🛫\u2795✅❌])\ufe0f? *{_DAY}"
    r"|(?<=[🔁🆔⛔🏁])\ufe0f?[A-Za-z0-9 ,!_-]+"
    rf"|(?<=[\[(]) *(?P<name>{_NAMES}) *::(?P<value>[^\[\]()]*)[\])],?"
    r"|(?<=#)(?<!\S#)(?P<tag>[^\s#]+))"
)
_BLOCK = re.compile(r"\^(?<!\S\^)([A-Za-z0-9-]+)$")
_CARD_DAY = re.compile(rf"@(?<!\S@)(?:\{{({_DAY})\}}|\[\[(?:[^\[\]]*/)?({_DAY})\]\])")
_CARD_TIME = re.compile(r"@(?<!\S@)@\{([01]\d|2[0-3]):([0-5]\d)\}")


def of_task(line: str) -> tuple[str, str | None, str | None, str | None]:
    """Its words, due date and priority, and the `^id` that Obsidian can link to.

    Fields count only at the end of the line, where tags may stand between them.
    """
    line = line.strip()
    due = priority = block = None
    if "^" in line and (found := _BLOCK.search(line)):
        line, block = line[: found.start()].rstrip(), found[1]
    if line.isascii() and "::" not in line:
        return line, None, None, block
    kept = ""
    for found in [*_FIELD.finditer(line)][::-1]:
        if found.end() < len(line):
            break
        line = line[: found.start()].rstrip()
        day, mark, name, value, tag = found.groups()
        if name == "due":
            day = value.strip()
        elif name == "priority":
            mark = value.strip().lower()
        if tag or (day and not _is_day(day)) or (mark and mark not in _PRIORITIES):
            kept = f" {found[0]}{kept}"
        else:
            due, priority = due or day or None, priority or _PRIORITIES.get(mark)
    return (line + kept).strip(), due, priority, block


def card_moment(card: str) -> tuple[str, str | None]:
    """A card without its date and time, which may stand anywhere in it, and when it is due."""
    found = _CARD_DAY.search(card)
    if not found or not _is_day(day := found[1] or found[2]):
        return card, None
    card = card[: found.start()].rstrip(" ") + card[found.end() :]
    if found := _CARD_TIME.search(card):
        card = card[: found.start()].rstrip(" ") + card[found.end() :]
        return card, f"{day}T{found[1]}:{found[2]}:00"
    return card, day


@lru_cache(maxsize=4096)
def _is_day(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
