"""Turns a YAML parser's complaint into the line that is at fault and how to mend it."""

import re

import yaml

from hivevault import wording
from hivevault.vault.problems import Unreadable

_VALUE_START = r"^\s*(?:- +|[\w -]+: +)"
_OPEN_QUOTE = _VALUE_START + r"""(?:"(?:[^"\\]|\\.)*|'[^']*)$"""
_OPEN_BRACKET = _VALUE_START + r"\[[^\]]*$"
_NO_SPACE = r"^[\w-]+:[^ \t\r]"
_QUOTE_IT = "Put the whole value in 'single quotes'"
_MISTAKES = (
    (r"^ *\t", "this line is indented with a tab", "Indent with spaces"),
    (r"^ *[\xa0\u3000]", "this line is indented with a special space", "Indent with plain spaces"),
    (_OPEN_QUOTE, "a quote is opened and not closed", "Close the quote"),
    (
        _VALUE_START + r"\[\[.*\]\].*\[\[",
        "several links stand on one line without quotes",
        'Quote the links, as in ["[[One]]", "[[Two]]"]',
    ),
    (_OPEN_BRACKET, "a bracket is opened and not closed", "Close the bracket"),
    (_VALUE_START + r"([@`%])", "a value that starts with {} needs quotes", "Put it in quotes"),
    (_VALUE_START + r"(\*)[/ ]", "a value that starts with {} needs quotes", _QUOTE_IT),
    (_NO_SPACE, "there is no plain space after the colon", "Add one"),
    (_VALUE_START + r"[\[\"'{>|&*]", "YAML cannot read this value", _QUOTE_IT),
    (_VALUE_START + r".*:( |$)", "a value that holds a colon needs quotes", _QUOTE_IT),
)


def explain(text: str, error: yaml.YAMLError) -> Unreadable:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.encode()[: getattr(error, "position", 0)].count(b"\n") + 1
        return Unreadable(line, "the properties hold a control character", "Remove it")
    lines = [line[:500].rstrip("\r") for line in text.split("\n")]
    noticed = min(error.problem_mark.line, len(lines) - 1)
    if error.context_mark and "simple key" in (error.context or ""):
        noticed = error.context_mark.line
    # The parser stumbles only some lines after these mistakes.
    late = re.compile(f"{_OPEN_QUOTE}|{_OPEN_BRACKET}|{_NO_SPACE}")
    at_fault = next((n for n in range(noticed, -1, -1) if late.search(lines[n])), noticed)
    typed = wording.one_line(lines[at_fault], 80)
    for pattern, cause, fix in _MISTAKES:
        if found := re.search(pattern, lines[at_fault]):
            return Unreadable(at_fault + 1, f"{cause.format(*found.groups())}: {typed}", fix)
    cause = f"the properties are not valid YAML here ({error.problem}): {typed}"
    return Unreadable(at_fault + 1, cause, "Write `name: value`, and list items as `  - item`")
