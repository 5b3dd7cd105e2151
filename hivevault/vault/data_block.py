"""Untrusted JSON in a note: exact when read back, and unable to act in Obsidian."""

import json
import re
from typing import Any

from hivevault.vault import markdown
from hivevault.vault.inert import printable

# Outside its strings JSON has none of these, and inside them any character may be an escape.
_ACTIVE = re.compile(r"[<`~]|\[(?=\[)|&(?=[#\w]+;|lt)|\$(?=\$)|%(?=%)|(?i:(?<=obsidia)n)|[^\n -~]")


def written(value: Any) -> str:
    text = json.dumps(value, indent=2, ensure_ascii=False)
    return markdown.fenced(_ACTIVE.sub(lambda found: _escaped(found[0]), text), "json")


def read(body: str) -> Any:
    """From the first such block that stands outside a quote. Raises ValueError."""
    for fence in markdown.fences(body):
        if fence.info == "json" and not fence.level:
            return json.loads(fence.content)
    raise ValueError("there is no block of JSON")


def plain(body: str) -> str:
    """Its JSON without the escapes, or the whole body where a person has written other text."""
    try:
        return printable(json.dumps(read(body), indent=2, ensure_ascii=False))
    except (ValueError, RecursionError):
        return body


def _escaped(character: str) -> str:
    if character.isascii():
        return f"\\u{ord(character):04x}"
    return character if character.isprintable() else json.dumps(character)[1:-1]
