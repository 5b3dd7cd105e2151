"""Untrusted JSON in a note: exact when read back, and unable to act in Obsidian."""

import json
import re
from typing import Any

from hivevault.vault import markdown
from hivevault.vault.inert import printable

_MOST_INDENTED = 4000
# Outside its strings JSON has none of these, and inside them any character may be an escape.
_ACTIVE = re.compile(r"[<`~]|\[(?=\[)|&(?=[#\w]+;|lt)|\$(?=\$)|%(?=%)|(?i:(?<=obsidia)n)|[^\n -~]")


def written(value: Any) -> str:
    return markdown.fenced(_ACTIVE.sub(lambda found: _escaped(found[0]), _spelled(value)), "json")


def read(body: str) -> Any:
    """From the first such block that stands outside a quote. Raises ValueError."""
    for fence in markdown.fences(body):
        if fence.info == "json" and not fence.level:
            return json.loads(fence.content)
    raise ValueError("there is no block of JSON")


def plain(body: str) -> str:
    """Its JSON without the escapes, or the whole body where a person has written other text."""
    try:
        return printable(_spelled(read(body)))
    except (ValueError, RecursionError):
        return body


def _spelled(value: Any) -> str:
    """Indenting can make nested data thirty times as long."""
    compact = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    is_short = len(compact) < _MOST_INDENTED
    return json.dumps(value, indent=2, ensure_ascii=False) if is_short else compact


def _escaped(character: str) -> str:
    if character.isascii():
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]
