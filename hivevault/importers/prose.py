"""Blanks what is not a note's prose: properties, code blocks and comments. Lines keep their place.

markdown-it takes as long over one note as reading a hundred does, so it is asked only where code
is nested or indented. A fence in the first column is one whatever stands around it.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PROPERTIES = re.compile(r"---[ \t]*(?:\n.*)*?\n---[ \t]*(?=\n|\Z)")
_PLAIN_FENCE = re.compile(
    r"\n(?:(`{3,}+)[^`\n]*+(?=\n|\Z)|(~{3,}+).*+)"
    r"(?:(?:\n.*+)*?\n {0,3}(?(1)\1`*|\2~*)[ \t]*(?=\n|\Z)|(?s:.*))"
)
# Indented code cannot interrupt a paragraph: it follows a line with no words, or a heading.
_MAYBE_INDENTED_CODE = re.compile(r"\n(?:[ \t>*+=_\d.)-]*+(?:#.*+|)\n[ >]*?|[ \t>]*>)(?:\t|    )")
_COMMENT = re.compile(r"(?s)(`[^`\n]+`)|%%.*?%%|(?<=\n)%%.*|<!--.*?(?:-->|\Z)")


def split(text: str) -> tuple[str, str]:
    """The properties, and the prose. That starts with a line end, so line 1 has the index 1."""
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    found = _PROPERTIES.match(text)
    properties = found[0] if found else ""
    prose = _without_code("\n" * (properties.count("\n") + 1) + text[len(properties) :])
    if ("%" in prose and "%%" in prose) or ("<" in prose and "<!--" in prose):
        prose = _COMMENT.sub(lambda found: found[1] or _blanked(found), prose)
    return properties, prose


def without_parsed_code(text: str) -> str:
    lines = text.split("\n")
    for token in _parser().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            start, end = token.map
            lines[start:end] = [""] * len(lines[start:end])
    return "\n".join(lines)


def _without_code(text: str) -> str:
    rest = text
    if _has_fence(text) and _has_fence(rest := _PLAIN_FENCE.sub(_blanked, text)):
        return without_parsed_code(text)
    if ("\t" in rest or "    " in rest) and _MAYBE_INDENTED_CODE.search(rest):
        return without_parsed_code(text)
    return rest


def _has_fence(text: str) -> bool:
    # One character is found many times quicker than three.
    return ("`" in text and "```" in text) or ("~" in text and "~~~" in text)


def _blanked(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable(["inline", "reference"])
