"""Markdown structure, for reading people's notes and for writing ours."""

import re
from functools import cache
from typing import TYPE_CHECKING

from hivevault.vault import links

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


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False})
    return parser if inline else parser.disable("inline")
