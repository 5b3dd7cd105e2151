"""Markdown structure, for reading people's notes and for writing ours."""

import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING

from hivevault.vault import links
from hivevault.vault.names import fold

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


def fences(text: str) -> "list[Token]":
    if "```" not in text and "~~~" not in text:
        return []
    return [token for token in _parser(inline=False).parse(text) if token.type == "fence"]


def fenced_lines(text: str) -> set[int]:
    return {line for fence in fences(text) if fence.map for line in range(*fence.map)}


def link_targets(text: str) -> list[str]:
    """What a note links to or embeds in the vault, leaving out code and %% comments %%."""
    if "[[" not in text and "](" not in text:
        return []
    targets = []
    for block in _parser(inline=True).parse(re.sub(r"(?s)%%.*?%%", "", text)):
        prose = ""
        for token in block.children or ():
            prose += token.content if token.type == "text" else "\n"
            address = str(token.attrs.get("href") or token.attrs.get("src") or "")
            if address and not re.match(r"[A-Za-z][\w+.-]*:|//", address):
                targets.append(links.target_of(f"[]({address})"))
        targets += [links.target_of(found[0]) for found in re.finditer(links.WIKILINK, prose)]
    return [target for target in dict.fromkeys(targets) if target]


@lru_cache(maxsize=128)
def has_place(text: str, place: str) -> bool:
    """Whether a link can lead to `Heading`, `Heading#Subheading` or `^block` in a note."""
    tokens = _parser(inline=False).parse(re.sub(r"(?s)\A---\n.*?(?<=\n)---", "", text))
    if place.startswith("^"):
        mark = re.compile(rf"(?im)(^|\s){re.escape(place)}\s*$")
        return any(mark.search(token.content) for token in tokens if token.type == "inline")
    headings = (
        _gist(inner.content) for tag, inner in pairwise(tokens) if tag.type == "heading_open"
    )
    # Each part is looked for after the one before it.
    return all(_gist(part) in headings for part in place.split("#"))


def ticked_boxes(text: str) -> list[str]:
    """The labels of ticked boxes, outside quotes and code. As in Obsidian, any mark is a tick."""
    tokens = _parser(inline=False).parse(text) if re.search(r"\[[^ \]]\]", text) else []
    items = (token.content for token in tokens if token.type == "inline" and token.level == 3)
    return [found[1].strip() for item in items if (found := re.match(r"\[[^ \]]\] +(.+)", item))]


def unticked(text: str) -> str:
    return re.sub(r"(?m)^([-*+] )\[.\]", r"\1[ ]", text)


def fenced(text: str, info: str = "text") -> str:
    """A code block that nothing in `text` can close."""
    fence = "`" * max(3, _longest_backticks(text) + 1)
    return f"{fence}{info}\n{text.rstrip()}\n{fence}"


def code(text: str) -> str:
    """Inline code that nothing in `text` can close."""
    ticks, line = "`" * (_longest_backticks(text) + 1), " ".join(text.split())
    return f"{ticks} {line} {ticks}" if "`" in text else f"`{line}`"


def callout(kind: str, title: str, text: str = "", *, folded: bool = False) -> str:
    """Whatever `text` leaves open ends with the callout."""
    lines = [f"[!{kind}]{'-' if folded else ''} {title}"]
    lines += re.split(r"\r\n?|\n", text.strip("\n")) if text.strip() else []
    return "\n".join(f"> {line}" if line else ">" for line in lines)


def _gist(heading: str) -> list[str]:
    """Obsidian drops from a heading's link the signs that a link cannot hold."""
    return re.findall(r"\w+", fold(heading))


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False})
    return parser if inline else parser.disable("inline")
