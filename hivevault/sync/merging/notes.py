"""Merges two versions of one note."""

from hivevault.records.proposal import APPROVE, OPTION, REJECT
from hivevault.sync.merging.conflict import Conflict
from hivevault.sync.merging.properties import merge_properties
from hivevault.vault import document, generated_part, markdown
from hivevault.vault.layout import HIVE, Kind, kind_of
from hivevault.vault.line_merge import merge_text
from hivevault.vault.problems import Unreadable


def merge_note(path: str, base: str | None, ours: str, theirs: str) -> tuple[str, Conflict]:
    """`base` is None where no earlier version is known."""
    conflict = Conflict(path)
    try:
        text = _by_property(conflict, base, ours, theirs)
    except Unreadable:
        # It has a problem as it is, and is not run until a person has mended that.
        conflict = Conflict(path)
        was, our, their = (text.removeprefix(document.BOM) for text in (base or "", ours, theirs))
        text, conflict.passages = merge_text(None if base is None else was, their, our)
    return document.BOM * ours.startswith(document.BOM) + text, conflict


def _by_property(conflict: Conflict, base: str | None, ours: str, theirs: str) -> str:
    kind = kind_of(conflict.path) if conflict.path.startswith(f"{HIVE}/") else None
    our, their = _parsed(ours), _parsed(theirs)
    try:
        was = _parsed(base or "")
    except Unreadable:
        was, base = _parsed(""), None
    yaml, conflict.values = merge_properties(kind, was, our, their)
    bodies = _with_one_generated_part(was.body, our.body, their.body)
    body, conflict.passages = merge_text(None if base is None else bodies[0], bodies[2], bodies[1])
    if kind is Kind.PROPOSAL:
        decisions = [_decisions(text) for text in (our.body, their.body, body)]
        conflict.is_decided_both_ways = [len(d) for d in decisions] == [1, 1, 2]
    text = f"---\n{yaml}---\n{body}" if yaml or (our.closing and their.closing) else body
    text = text.replace("\r\n", "\n").replace("\n", "\r\n" if "\r\n" in ours else "\n")
    document.parse(text)
    return text


def _parsed(text: str) -> document.Document:
    parsed = document.parse(text)
    if len({entry.key for entry in parsed.entries}) < len(parsed.entries):
        raise Unreadable(1, "a property is repeated", "Keep one")
    return parsed


def _with_one_generated_part(*bodies: str) -> list[str]:
    """It is written anew afterwards, so either will do, unless a person has typed in it."""
    parts = [generated_part.find(body) for body in bodies]
    was, our, their = (
        body[p.start : p.end] if p else "" for body, p in zip(bodies, parts, strict=True)
    )
    if not (parts[1] and parts[2]) or was in (our, their):
        return list(bodies)
    if not (parts[1].is_intact or parts[2].is_intact):
        return list(bodies)
    chosen = their if parts[1].is_intact else our
    return [
        body[: part.start] + chosen + body[part.end :] if part else body
        for body, part in zip(bodies, parts, strict=True)
    ]


def _decisions(body: str) -> set[bool]:
    labels = markdown.ticked_boxes(body)
    return {x.startswith(REJECT) for x in labels if x.startswith((APPROVE, REJECT, OPTION))}
