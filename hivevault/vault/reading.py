"""From a note's bytes to its clean properties and its problems."""

import re
from functools import lru_cache
from typing import Any

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.vault import document, schemas, values
from hivevault.vault.layout import Kind
from hivevault.vault.note import Reading
from hivevault.vault.problems import Invalid, Problem, Unreadable
from hivevault.vault.yaml12 import Entry, Plain

# Syncthing; then Obsidian Sync, Dropbox, ownCloud and Nextcloud.
_CONFLICT_COPY = re.compile(
    r"(?i)(\.sync-conflict-\d{8}-| ?\((?:[^()/]|\([^()/]*\))*conflicted copy\b)[^/]*$"
)
_MARKER = re.compile(r"([<|>])\1{6}(?: .*)?\s*|(=){7}\s*")
# Git on a phone adds no line end before a marker, where a note has none at its end.
_LAST_MARKER = re.compile(r"(?<=[^>\n])(?=>{7} \S+\s*\Z)")
_PLACEHOLDER = re.compile(r"""["'\[]*(\{\{.*\}\}|<%.*%>)["'\]]*""")
HAS_MARKERS = "the note has git conflict markers"
OFFER = "Approve the merge that `hivevault watch` or `run` offers in Proposals/"


def read(path: str, kind: Kind, data: bytes) -> Reading:
    if kind is Kind.RECOVERED:
        cause = "this text was saved in the instant that hivevault rewrote its note"
        problem = Problem(path, 1, cause, "Copy what is missing into that note, then delete this")
        return Reading({}, [problem], data.decode(errors="replace"), {})
    if kind is Kind.DELIVERABLE:
        return Reading({}, [], data.decode(errors="replace"), {})
    reading = _read(path, kind, data)
    if original_of(path):
        fix = "move what you need into the original and delete this copy"
        fix = fix.capitalize() if kind is Kind.RECEIPT else f"{OFFER}, or {fix}"
        reading.problems.insert(0, Problem(path, 1, "this is a sync conflict copy", fix))
    return reading


def cleaned(kind: Kind, name: str, typed: str) -> Any:
    """For a property that is given outside a note, as on the command line."""
    try:
        return _clean_value(kind, name, typed)
    except Invalid as error:
        raise Refusal(f"{wording.one_line(typed, 80)!r} {error.cause}. {error.fix}.") from None


def from_an_agent(name: str, entries: list[str]) -> list[str] | None:
    """A list for a task's property. It must stay exact, and so cannot be made inert."""
    for entry in entries:
        if "<%" in entry or "\n" in entry:
            raise Refusal(f"{wording.one_line(entry, 80)!r} must be one line, without <%.")
    clean = [value for entry in entries for value in cleaned(Kind.TASK, name, entry) or ()]
    return clean or None


def original_of(path: str) -> str | None:
    """Where its name says that it is a conflict copy."""
    found = "onflict" in path and _CONFLICT_COPY.search(path)
    return f"{path[: found.start()]}.md" if found else None


def first_conflict_marker(text: str) -> int | None:
    """Its line."""
    if "<<<<<<<" not in text or not re.search(r"(?m)^>{7}( |\r?$)", _LAST_MARKER.sub("\n", text)):
        return None
    from hivevault.vault.markdown import fenced_lines

    fenced = fenced_lines(text)
    for number, line in enumerate(text.removeprefix(document.BOM).split("\n")):
        if re.match(r"<{7}( |\r?$)", line) and number not in fenced:
            return number + 1
    return None


def conflict_sides(text: str) -> tuple[str, str | None, str] | None:
    """Ours, the base if it is shown, and theirs. None unless the markers are complete and plain."""
    above, opener, last = _LAST_MARKER.sub("\n", text).rpartition("<<<<<<<")
    if not re.search(r"(?m)^={7}\s*$", last):
        last = re.sub(r"(?m)(?<=[^=\n])(?=={7}\r?$)", "\n", last)
    bom = document.BOM * text.startswith(document.BOM)
    sides, seen = {sign: [bom] for sign in "<|="}, [">"]
    for line in re.findall(r".*\n|.+", (above + opener + last).removeprefix(bom)):
        marker = _MARKER.fullmatch(line)
        if marker and (seen[-1] != ">" or line[0] == "<"):
            seen.append(line[0])
        else:
            for sign in sides if seen[-1] == ">" else seen[-1]:
                sides[sign].append(line)
    if not re.fullmatch(r">(<\|?=>)+", "".join(seen)):
        return None
    ours, base, theirs = map("".join, sides.values())
    return ours, base if seen.count("|") == seen.count("<") else None, theirs


def _read(path: str, kind: Kind, data: bytes) -> Reading:
    text = data.decode(errors="replace")
    try:
        if line := first_conflict_marker(text):
            fix = "keep one version and delete the <<<<<<<, ======= and >>>>>>> lines"
            is_offered = kind is not Kind.RECEIPT and conflict_sides(text)
            fix = f"{OFFER}, or {fix}" if is_offered else fix.capitalize()
            raise Unreadable(line, HAS_MARKERS, fix)
        if schemas.schema(kind) is None:
            return Reading({}, [], text, {})
        parsed = document.parse(document.decode(data) if "\ufffd" in text else text)
    except Unreadable as error:
        return Reading({}, [error.at(path)], text, {})
    reading = _clean_properties(path, kind, parsed)
    if kind is Kind.PROPOSAL:
        from hivevault.vault.markdown import ticked_boxes

        reading.properties["ticked"] = ticked_boxes(parsed.body)
    return reading


def _clean_properties(path: str, kind: Kind, parsed: document.Document) -> Reading:
    rules = schemas.rules(kind)
    properties: dict[str, Any] = {}
    problems = []
    lines: dict[str, int] = {}
    for entry in parsed.entries:
        name = schemas.property_name(entry.key)
        if name not in rules:
            name = entry.key
        try:
            if name in lines:
                properties.pop(name, None)
                raise Invalid(f"is repeated (first on line {lines[name]})", "Keep one")
            lines[name] = entry.line
            if name == "status" and entry.events[1].anchor:
                raise Invalid("is tied to another property", "Take away the YAML anchor")
            value = _clean(kind, name, entry) if name in rules else _unknown(kind, entry)
        except Invalid as error:
            problems.append(_problem(path, parsed.yaml, entry, error))
        else:
            if value is not None:
                properties[name] = value
    for name in (schemas.schema(kind) or {}).get("required", ()):
        if name not in properties and not problems:
            problems.append(Problem(path, 1, f"`{name}` is missing", "Restore the note from git"))
    return Reading(properties, problems, parsed.body, lines)


def _clean(kind: Kind, name: str, entry: Entry) -> Any:
    is_short = type(entry.value) in (Plain, str) and len(entry.value) < 100
    return (_clean_cached if is_short else _clean_value)(kind, name, entry.value)


def _clean_value(kind: Kind, name: str, typed: Any) -> Any:
    value = values.clean(typed, schemas.rules(kind)[name])
    if value is not None and schemas.has_constraints(kind, name):
        hashable = tuple(value) if isinstance(value, list) else value
        if violation := schemas.violation(kind, name, hashable):
            meaning = schemas.rules(kind)[name]["description"]
            cause = wording.one_line(violation.partition(" does not match")[0])
            raise Invalid(f"is not allowed: {cause}", f"It means: {meaning}")
    return value


# Most values, such as a status or an assignee, recur in thousands of notes.
_clean_cached = lru_cache(maxsize=256)(_clean_value)


def _unknown(kind: Kind, entry: Entry) -> Any:
    value = values.unknown(entry.value)
    meant = schemas.misspelling_of(kind, schemas.property_name(entry.key))
    if meant and value is not None:
        raise Invalid(f"would be ignored, but looks like `{meant}`", f"Rename it to {meant}")
    lookalikes = (schemas.schema(kind) or {}).get("x-no-such-cap")
    if lookalikes and value is not None and re.search(lookalikes, schemas.property_name(entry.key)):
        known = [
            name
            for name in ("budget", "daily_budget", "monthly_budget", "milestone_budget", "max_cost")
            if name in schemas.rules(kind)
        ]
        raise Invalid(
            "would be ignored, but looks like a cap",
            f"Use {wording.listed(known, 'or')}, or rename it",
        )
    return value


def _problem(path: str, yaml: str, entry: Entry, error: Invalid) -> Problem:
    typed = wording.one_line(yaml[entry.events[0].end_mark.index : entry.end].lstrip(" :"), 80)
    cause, fix = error.cause, error.fix
    if schemas.property_name(entry.key) == "env":
        typed = "…"  # What is wrong with it may be that it holds a key.
    if _PLACEHOLDER.fullmatch(typed):
        cause, fix = "is a template placeholder that was left in", "Replace it with a value"
    return Problem(path, entry.line, f"`{entry.key}: {typed}` {cause}", fix)
