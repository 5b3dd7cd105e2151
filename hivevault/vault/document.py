"""A note's text, split into properties and body."""

import re
from typing import Any, NamedTuple

from frontmatter.default_handlers import YAMLHandler

from hivevault.vault import yaml12
from hivevault.vault.problems import Unreadable

BOM = "\ufeff"
_LATE_PROPERTIES = re.compile(r"\s+---[ \t]*\r?\n[\w-]+:|\s*[—\u2013][-—\u2013]*\r?\n[\w-]+:")
_DOUBLED = re.compile(r"[\w-]+:.*\n(?:.+\n)*?---")


class Document(NamedTuple):
    """`opening + yaml + closing + body` is the file, character for character."""

    opening: str
    yaml: str
    closing: str
    body: str
    entries: list[yaml12.Entry]


class _ObsidianHandler(YAMLHandler):
    # Unlike the default: exactly three dashes, and no blank line of the body is swallowed.
    FM_BOUNDARY = re.compile(r"^---[ \t]*(?=\r?$)", re.MULTILINE)

    def load(self, fm: str, **kwargs: object) -> Any:
        return yaml12.parse(fm)


_HANDLER = _ObsidianHandler()


def decode(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(line, "the note is not UTF-8 text", "Save it as UTF-8") from None


def split(text: str) -> tuple[str, str, str, str]:
    bom = BOM if text.startswith(BOM) else ""
    text = text[len(bom) :]
    if not _HANDLER.detect(text):
        if _LATE_PROPERTIES.match(text) or text.startswith(("---\r", "-\0-\0", "\0-\0-")):
            cause = "Obsidian does not see these properties: the first line is not just ---"
            raise Unreadable(1, cause, "Start with ---, and save as UTF-8 with ordinary line ends")
        return bom, "", "", text
    opening = _HANDLER.FM_BOUNDARY.match(text)
    closing = _HANDLER.FM_BOUNDARY.search(text, 3)
    if not opening or not closing:
        raise Unreadable(1, "the properties are never closed", "End them with a line of ---")
    body_start = text.find("\n", closing.end()) + 1 or len(text)
    if closing.start() - opening.end() < 3 and _DOUBLED.match(text, body_start):
        raise Unreadable(2, "the properties start with --- twice", "Delete one of those lines")
    # The YAML keeps the first line's end, so that its line numbers are the file's.
    yaml = text[opening.end() : closing.start()]
    return bom + opening[0], yaml, text[closing.start() : body_start], text[body_start:]


def parse(text: str) -> Document:
    opening, yaml, closing, body = split(text)
    return Document(opening, yaml, closing, body, _HANDLER.load(yaml) if yaml else [])
