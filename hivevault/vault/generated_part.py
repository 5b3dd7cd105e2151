"""The part of a note that hivevault writes, between two markers."""

import re
from typing import NamedTuple

from hivevault.vault.scanning import digest_of

OPENING = re.compile(r"(?m)^%% hivevault writes from here: (\w+) %%(.*)\n?")
_CLOSING = re.compile(r"(?m)^%% to here %%")


class Part(NamedTuple):
    start: int
    end: int
    mark: str
    beside: str
    """What was typed after the opening marker, on its line."""
    text: str
    is_closed: bool

    @property
    def has_our_words(self) -> bool:
        return self.mark.startswith(_mark_of_words(self.text))

    @property
    def is_intact(self) -> bool:
        return self.is_closed and self.has_our_words and not self.beside


def marked(text: str) -> tuple[str, str]:
    mark = _mark_of_words(text) + digest_of(text.encode())[:6]
    return mark, f"%% hivevault writes from here: {mark} %%\n{text}%% to here %%"


def find(body: str, ours: str = "") -> Part | None:
    """`ours` has lines that are known to be generated, for where the closing marker has gone."""
    if not (opening := OPENING.search(body)):
        return None
    mark, beside, inside = opening[1], opening[2].strip(), opening.end()
    if closing := _CLOSING.search(body, inside):
        text = body[inside : closing.start()]
        return Part(opening.start(), closing.end(), mark, beside, text, True)
    text = _unclosed(body[inside:], mark, ours)
    end = inside + len(text) if text else opening.end(2)
    return Part(opening.start(), end, mark, beside, text, False)


def _unclosed(rest: str, mark: str, ours: str) -> str:
    """As far as the mark vouches for it, or else up to the last line that is known as ours."""
    known, read, end = set(map(words, ours.split("\n"))), "", 0
    for line in re.finditer(r".+", rest):
        if more := words(line[0]):
            read += more
            if mark.startswith(_mark_of_words(read)):
                return rest[: line.end()]
            if more in known:
                end = line.end()
    return rest[:end]


def _mark_of_words(text: str) -> str:
    return "h" + digest_of(words(text).encode())[:8]


def words(text: str) -> str:
    """Obsidian pads tables and trims lines, which is no edit."""
    return "".join(text.split()).replace("-", "")
