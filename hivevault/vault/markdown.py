"""Markdown structure, for reading people's notes and for writing ours."""

import re
import textwrap
from collections import Counter
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from hivevault.vault import links
from hivevault.vault.names import fold

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token


class Section(NamedTuple):
    level: int
    title: str
    line: int
    text: str
    """Up to the next heading that counts."""
    text_line: int


class Item(NamedTuple):
    text: str
    """Without its marker, and with all that is nested in it."""
    line: int
    end: int


def sections(text: str, deepest: int = 6) -> list[Section]:
    """Not those in a quote, a list, code or a %% comment %%. Lines count from 0."""
    lines = without_comments(text).split("\n")
    tokens = _parser(inline=False).parse("\n".join(lines))
    found = [
        (int(tag.tag[1]), inner.content.strip("*_ "), tag.map[0], tag.map[1])
        for tag, inner in pairwise(tokens)
        if tag.type == "heading_open" and tag.map and not tag.level and int(tag.tag[1]) <= deepest
    ]
    ends = [*(heading[2] for heading in found[1:]), len(lines)]
    return [
        Section(level, title, line, "\n".join(lines[below:end]), below)
        for (level, title, line, below), end in zip(found, ends, strict=False)
    ]


def list_items(text: str) -> list[Item]:
    """Those of the outermost lists."""
    lines, items = text.split("\n"), []
    for token in _parser(inline=False).parse(text):
        if token.type == "list_item_open" and token.level == 1 and token.map:
            first, *rest = lines[slice(*token.map)]
            opening = re.sub(r"^\s*(?:[-+*]|\d+[.)])\s*", "", first)
            nested = textwrap.dedent("\n".join(rest))
            items.append(Item(f"{opening}\n{nested}".strip(), *token.map))
    return items


def opening_list(text: str) -> list[Item]:
    """The items that `text` begins with, up to the first blank line or the end of their list."""
    lines, items = text.split("\n"), list[Item]()
    position = len(lines) - len(text.lstrip().split("\n"))
    for item in list_items(text):
        if item.line != position or (items and not lines[position - 1].strip()):
            break
        items.append(item)
        position = item.end
    return items


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    return re.sub(r"(?s)%%.*?%%", lambda found: "\n" * found[0].count("\n"), text)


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


def added_lines(before: str, after: str) -> str:
    """A line that was only moved, ticked or indented is not new."""

    def bare(line: str) -> str:
        return unticked(line.strip())

    known, added = Counter(map(bare, before.split("\n"))), []
    for line in after.split("\n"):
        known[bare(line)] -= 1
        added += [line] if known[bare(line)] < 0 and line.strip() else []
    return "\n".join(added)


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
