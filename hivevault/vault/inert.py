"""Makes untrusted text unable to act in Obsidian, and leaves it readable.

Each trigger is broken by an invisible word joiner, wherever it stands. Escapes would depend on
agreeing with Obsidian's parser about what is code, and Templater ignores them anyway.
"""

import re
from functools import lru_cache

from hivevault import wording
from hivevault.vault import markdown

JOINER = "\u2060"
_MAX_PARSED = wording.MB

# Any other language may be a plugin's: dataview, base, query, tasks, mermaid, button and so on.
_PLAIN_LANGUAGES = (
    r"text|txt|plain|plaintext|console|log|diff|patch|csv|tsv|jsonl?|ya?ml|toml|ini|xml|html|css|"
    r"scss|md|markdown|sh|bash|zsh|shell|powershell|awk|make|makefile|dockerfile|sql|graphql|http|"
    r"py|python|js|javascript|jsx|ts|typescript|tsx|c|cpp|c\+\+|cs|csharp|go|rust|rs|java|kotlin|"
    r"swift|ruby|rb|php|perl|lua|r|scala|haskell|elixir|zig|nix|hcl|tex|latex"
)
_LINE_START = r"(?:[ \t>]|[-+*][ \t]|\d{1,9}[.)][ \t]|\[\^[^\]\n]{1,99}\]:)*+"
_FENCE = rf"(?m)^({_LINE_START}(?:`{{3,}}+(?![^\n]*`)|~{{3,}}+))"
_LOCAL_IMAGE = r"\[[\w ,.-]{0,200}\]\(\w[\w./-]{0,200}\.(?:png|jpe?g|gif|webp|svg)\)"
_SAFE_ADDRESS = r"(?i:https?://|mailto:)|[^:&\\\s<>()]*+(?:\)|\s|$)"

_CONTROLS = re.compile(
    r"\x1b\[[0-9;?]{0,30}[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069"
    r"\ud800-\udfff\ufeff]"
)
_EVERYWHERE = [
    # Templater runs `<%` in any rendered text, so also where it was spelled with an entity.
    (r"(<|(?i:&lt;?|&#0*60;?|&#x0*3c;?))(?=%|\\%|&(?:#|percnt))", rf"\1{JOINER}"),
    (r"(?i)(obsidian)(?=\\?:\S|&#|&colon)", rf"\1{JOINER}"),
    (_FENCE + rf"[ \t]*+(?!(?i:{_PLAIN_LANGUAGES})(?:\s|$)|$)", r"\1text "),
    # Dataview takes any code that starts with `=` or `$=` for a query.
    (_FENCE + r"([^\n]*+\n[\s>]*+)(?=\$?=)", rf"\1\2{JOINER}"),
]
_IN_PROSE = [
    (r"(`[\s>]*+)(?=\$?=|INPUT\[|VIEW\[|BUTTON\[)", rf"\1{JOINER}"),
    (rf"(?m)^(?=[^\n]{{0,80}}?(?: {{4}}|\t))({_LINE_START})(?=\$?=)", rf"\1{JOINER}"),
    (r"<(?=[A-Za-z/!?])", f"<{JOINER}"),
    (rf"!(?=\[)(?!{_LOCAL_IMAGE})", f"!{JOINER}"),
    (rf"\](?=[(:](?![\s>]*+(?:{_SAFE_ADDRESS})))", f"]{JOINER}"),
    (r"%(?=%)", f"%{JOINER}"),
    (rf"(?m)^({_LINE_START})(?<=[ \t])\[ \](?=\s|$)", r"\1☐"),
    (rf"(?m)^({_LINE_START})(?<=[ \t])\[[xX]\](?=\s|$)", r"\1☑"),
    (rf"(?m)^({_LINE_START})(?<=[ \t])\[(?=[^\]\n{JOINER}]\](?:\s|$))", rf"\1[{JOINER}"),
]
# A parser makes brackets of entities and escapes too. Web addresses lead to nothing in the vault.
_LINK_PARTS = (r"\[(?=\\?[\[&])|&(?=#|\w+;)|\](?=:|\((?!https?://))", rf"\g<0>{JOINER}")
_IN_ONE_LINE = [
    # Any link at all, a tag, a block's id, and the `::` of Dataview's inline fields.
    (rf"\](?=\()|[#^](?!{JOINER})|:(?=:)", rf"\g<0>{JOINER}"),
    (rf"^(?!$|[^\W\d_]|`[^`]|\d++(?![.)](?:\s|$))|{JOINER})", JOINER),
]


def printable(text: str) -> str:
    """Without what steers a terminal or reorders what a reader sees."""
    return _CONTROLS.sub("", text)


def without_templater(text: str) -> str:
    """For a person's own text that is copied into a new note, whose tags Templater would run."""
    return text.replace("<%", f"<{JOINER}%")


def inert(text: str) -> str:
    return _defused(text, _IN_PROSE)


def linkless(text: str) -> str:
    """Inert, and with no link into the vault and no embed, either of which could be of any note."""
    # Also in code: a receipt's signature leaves out whatever looks like a wikilink's target.
    return re.sub(r"\[(?=\[)", f"[{JOINER}", _defused(text, [*_IN_PROSE, _LINK_PARTS]))


def as_brief(text: str) -> str:
    """For an agent's words in a task, where a link would grant a note. Code is defused as well."""
    return _apply([*_IN_PROSE, _LINK_PARTS], _apply(_EVERYWHERE, _plain_lines(text)))


@lru_cache(maxsize=512)
def quoted(text: str, most: int = 500) -> str:
    """One line that is only words: no link, tag or field, and not the start of a block."""
    return _apply(_IN_ONE_LINE, inert_line(text, most))


def inert_line(text: str, most: int = 300) -> str:
    return linkless(wording.one_line(text, most))


def inert_note(text: str) -> str:
    """For a whole note. Its properties become visible text: plugins take orders from them."""
    plain = re.sub(r"\r\n?", "\n", printable(text))
    shown = plain
    if found := re.match(r"(?s)\s*---[ \t]*\n(.*?)(?<=\n)---[^\n]*\n?", plain):
        shown = f"{markdown.fenced(found[1], 'yaml')}\n\n{plain[found.end() :]}"
    shown = inert(shown)
    untouched = shown == text.removeprefix("\ufeff").replace("\r\n", "\n")
    return text if untouched else shown


def _defused(text: str, in_prose: list[tuple[str, str]]) -> str:
    text = _apply(_EVERYWHERE, _plain_lines(text))
    defused = _apply(in_prose, text)
    if defused == text:
        return text
    # No rule adds a line, so code that is surely shown as code can be put back to be copied.
    lines, originals = defused.split("\n"), text.split("\n")
    for start, end in _sure_code_blocks(text, originals):
        lines[start:end] = originals[start:end]
    return "\n".join(lines)


def _plain_lines(text: str) -> str:
    return re.sub(r"\r\n?|[\u2028\u2029]", "\n", printable(text))


def _apply(rules: list[tuple[str, str]], text: str) -> str:
    for pattern, replacement in rules:
        text = re.sub(pattern, replacement, text)
    return text


def _sure_code_blocks(text: str, lines: list[str]) -> list[tuple[int, int]]:
    """The contents of the fences, provided they are so plain that no two parsers could differ."""
    if len(text) > _MAX_PARSED or "$$" in text:
        return []
    blocks = []
    for fence in markdown.fences(text):
        start, end = fence.map or (0, 0)
        stands_alone = start == 0 or not lines[start - 1].strip()
        is_closed = end - 1 > start and lines[end - 1] == fence.markup
        if stands_alone and is_closed and lines[start].startswith(fence.markup):
            blocks.append((start + 1, end - 1))
    fence_lines = sum("```" in line or "~~~" in line for line in lines)
    return blocks if fence_lines == 2 * len(blocks) else []
