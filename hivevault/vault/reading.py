"""From a note's bytes to its clean properties and its problems."""

import re
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.vault import document, schemas, values
from hivevault.vault.layout import Kind
from hivevault.vault.problems import Problem, Unreadable
from hivevault.vault.yaml12 import Entry

# Syncthing; then Obsidian Sync, Dropbox, ownCloud and Nextcloud.
_CONFLICT_COPY = re.compile(r"\.sync-conflict-\d{8}-|\([^/]*[Cc]onflicted copy [^/]*\)[^/]*$")
_PLACEHOLDER = re.compile(r"""["'\[]*(\{\{.*\}\}|<%.*%>)["'\]]*""")


class Reading(NamedTuple):
    properties: dict[str, Any]
    problems: list[Problem]
    body: str


def read(path: str, kind: Kind, data: bytes) -> Reading:
    if kind is Kind.RECOVERED:
        cause = "this text was saved in the instant that hivevault rewrote its note"
        problem = Problem(path, 1, cause, "Copy what is missing into that note, then delete this")
        return Reading({}, [problem], data.decode(errors="replace"))
    if schemas.schema(kind) is None:
        return Reading({}, [], data.decode(errors="replace"))
    try:
        text = document.decode(data)
        _refuse_conflict_markers(text)
        parsed = document.parse(text)
    except Unreadable as error:
        return Reading({}, [error.at(path)], data.decode(errors="replace"))
    properties, problems = _clean_properties(path, kind, parsed)
    if "onflict" in path and _CONFLICT_COPY.search(path):
        fix = "Move what you need into the original, then delete this copy"
        problems.insert(0, Problem(path, 1, "this is a sync conflict copy", fix))
    return Reading(properties, problems, parsed.body)


def _refuse_conflict_markers(text: str) -> None:
    if "<<<<<<<" not in text or not re.search(r"(?m)^>{7}( |\r?$)", text):
        return
    from hivevault.vault.markdown import fenced_lines

    fenced = fenced_lines(text)
    for number, line in enumerate(text.split("\n")):
        if re.match(r"<{7}( |\r?$)", line) and number not in fenced:
            fix = "Keep one version and delete the <<<<<<<, ======= and >>>>>>> lines"
            raise Unreadable(number + 1, "the note has git conflict markers", fix)


def _clean_properties(
    path: str, kind: Kind, parsed: document.Document
) -> tuple[dict[str, Any], list[Problem]]:
    rules = schemas.rules(kind)
    properties: dict[str, Any] = {}
    problems = []
    seen: dict[str, Entry] = {}
    for entry in parsed.entries:
        name = schemas.property_name(entry.key)
        if name not in rules:
            name = entry.key
        try:
            if name in seen:
                properties.pop(name, None)
                raise values.Invalid(f"is repeated (first on line {seen[name].line})", "Keep one")
            seen[name] = entry
            value = _clean(kind, name, entry) if name in rules else _unknown(kind, entry)
        except values.Invalid as error:
            problems.append(_problem(path, parsed.yaml, entry, error))
        else:
            if value is not None:
                properties[name] = value
    for name in (schemas.schema(kind) or {}).get("required", ()):
        if name not in properties and not problems:
            problems.append(Problem(path, 1, f"`{name}` is missing", rules[name]["description"]))
    return properties, problems


def _clean(kind: Kind, name: str, entry: Entry) -> Any:
    value = values.clean(entry.value, schemas.rules(kind)[name])
    if value is not None and schemas.has_constraints(kind, name):
        hashable = tuple(value) if isinstance(value, list) else value
        if violation := schemas.violation(kind, name, hashable):
            raise values.Invalid(f"is not allowed: {wording.one_line(violation)}", "Change it")
    return value


def _unknown(kind: Kind, entry: Entry) -> Any:
    value = values.unknown(entry.value)
    meant = schemas.misspelling_of(kind, schemas.property_name(entry.key))
    if meant and value is not None:
        raise values.Invalid(f"would be ignored, but looks like `{meant}`", f"Rename it to {meant}")
    return value


def _problem(path: str, yaml: str, entry: Entry, error: values.Invalid) -> Problem:
    typed = wording.one_line(yaml[entry.events[0].end_mark.index : entry.end].lstrip(" :"), 80)
    cause, fix = error.cause, error.fix
    if _PLACEHOLDER.fullmatch(typed):
        cause, fix = "is a template placeholder that was left in", "Replace it with a value"
    return Problem(path, entry.line, f"`{entry.key}: {typed}` {cause}", fix)
