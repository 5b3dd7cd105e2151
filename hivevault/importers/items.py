"""Finds the things to do in a note: tasks, next actions, and the cards of a Kanban board."""

import re
from dataclasses import dataclass

from hivevault.importers import fields, prose

_BOX = re.compile(r"\[.\]")
_OPEN_BOX = re.compile(r"\[[^\]xX-]\](?<=[ \t]...)")
_KANBAN = re.compile(r"\nkanban-plugin:")
# Quote marks, indent, heading marks, bullet, box and the rest. `(?:a|)` is quicker than `(?:a)?`.
_LINE = re.compile(
    r"([ \t>]*>|)([ \t]*)(?:(#{1,6})(?:[ \t]+|$)|([-+*]|\d{1,9}[.)])(?:[ \t]+|$)"
    r"(?:\[([^\]\n])\](?:[^\S\n]+|$)|)|)(.*)\n?",
    re.MULTILINE,
)
_PARAGRAPH = re.compile(r"\n(?:[^\W\d_]|#)")
_RULE = re.compile(r"[-*_= \t]*")
_NEXT_ACTIONS = re.compile(
    r"(?i)(?:\[![\w-]+\])?[\W\d_]*+next[ -]action(?:s|\(s\))?(?:[*_ ]*+:[*_]*+(.*)|[\W_]*)"
)
# The plugin translates the word, and keeps no other text between a lane's title and its cards.
_COMPLETE = re.compile(r"\*\*[^*]+\*\*\s*")
_CLOSED = ("x", "X", "-")
# Deeper than any heading, so that every heading ends a section that a plain line began.
_LABEL = 7


@dataclass(slots=True)
class Item:
    line: int
    text: str
    is_open: bool
    details: list[str]
    """The lines that go on below it."""
    due: str | None = None


def may_have_open(text: str) -> bool:
    """Rules out most notes for a fraction of what `items_in` takes."""
    return bool(_OPEN_BOX.search(text)) or _names_next_actions(text) or "kanban-plugin" in text


def items_in(text: str) -> list[Item]:
    properties, body = prose.split(text)
    if _KANBAN.search(properties):
        return [_as_card(card) for card in _cards(body)]
    return _tasks(body, has_sections=_names_next_actions(body))


def _names_next_actions(text: str) -> bool:
    return ("ction" in text or "CTION" in text) and (
        "next action" in (lowered := text.lower()) or "next-action" in lowered
    )


def _tasks(body: str, *, has_sections: bool) -> list[Item]:
    items: list[Item] = []
    above: Item | None = None
    depth = section = before_section = 0
    sentence: Item | None = None
    start, end = (0, len(body)) if has_sections else _around_boxes(body)
    lines = enumerate(_LINE.findall(body, start, end), body.count("\n", 0, start))
    for number, (quote, indent, heading, bullet, box, rest) in lines:
        if not (box or above or has_sections):
            continue
        column = len((quote + indent).expandtabs(4)) if quote or indent else 0
        if box:
            above, depth = Item(number, rest, box not in _CLOSED, []), column
            items.append(above)
        elif not heading and (not rest or _RULE.fullmatch(rest)):
            continue
        elif above and column > depth and not heading and (bullet or len(indent.expandtabs()) > 1):
            above.details.append(f"{bullet} {rest}".strip())
        elif has_sections and (label := _NEXT_ACTIONS.fullmatch(rest)):
            above, action = None, (label[1] or "").strip(" *_")
            if action:
                items.append(Item(number, action, True, []))
            elif not section or section >= (len(heading) or _LABEL):
                items += _if_alone(sentence, items, before_section)
                section, before_section, sentence = len(heading) or _LABEL, len(items), None
        elif bullet and section:
            above, depth = Item(number, rest, not rest.startswith("~~"), []), column
            items.append(above)
        elif section:
            above, has_begun = None, bool(sentence) or len(items) > before_section
            if len(heading) <= section if heading else section == _LABEL and has_begun:
                items += _if_alone(sentence, items, before_section)
                section, sentence = 0, None
            elif not heading and not has_begun:
                sentence = Item(number, rest, True, [])
            elif sentence and not heading and number == sentence.line + len(sentence.details) + 1:
                sentence.details.append(rest)
        else:
            above = None
    return items + _if_alone(sentence, items, before_section)


def _around_boxes(body: str) -> tuple[int, int]:
    """From the line of the first box, up to a paragraph or heading that no box follows."""
    if not (first := _BOX.search(body)):
        return 0, 0
    after = _PARAGRAPH.search(body, body.rfind("]"))
    return body.rfind("\n", 0, first.start()) + 1, after.start() if after else len(body)


def _if_alone(sentence: Item | None, items: list[Item], before_section: int) -> list[Item]:
    """A section's first sentence is its action, unless it only introduces a list."""
    return [sentence] if sentence and len(items) == before_section else []


def _cards(body: str) -> list[Item]:
    cards: list[Item] = []
    card: Item | None = None
    is_complete = is_archive = follows_rule = False
    for number, line in enumerate(_LINE.findall(body)):
        if not any(line):
            continue
        _, indent, heading, bullet, box, rest = line
        if indent and card:
            card.details.append(" ".join(filter(None, [bullet, box and f"[{box}]", rest])))
        elif heading:
            card, is_complete, is_archive = None, False, is_archive or follows_rule
        elif bullet:
            card = Item(number, rest, not (is_complete or is_archive or box in _CLOSED), [])
            cards.append(card)
        elif not card and _COMPLETE.fullmatch(rest):
            is_complete = True
        follows_rule = rest.strip() == "***"
    return cards


def _as_card(card: Item) -> Item:
    """Older boards break a card's lines with <br>."""
    if not (card.details or "@" in card.text or "<br>" in card.text):
        return card
    whole, due = fields.card_moment("\n".join([card.text, *card.details]).replace("<br>", "\n"))
    text, *details = whole.strip().split("\n")
    return Item(card.line, text, card.is_open, [line for line in details if line.strip()], due)
