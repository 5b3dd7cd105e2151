"""Tells Obsidian's property editor which of our properties are lists, numbers, dates or boxes."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hivevault.errors import Refusal
from hivevault.vault import document, indexing, scanning, schemas, values
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.problems import Unreadable

TYPES_FILE = ".obsidian/types.json"
# Nobody edits a record, and names such as `rating` and `started` are better left to the person.
_EDITED_KINDS = (
    *(Kind.SETTINGS, Kind.TASK, Kind.AGENT, Kind.PROJECT, Kind.LOOP),
    *(Kind.BOARD, Kind.CHAT, Kind.PIN, Kind.AUTOMATION, Kind.FLOW, Kind.COMPANY),
    *(Kind.BLUEPRINT, Kind.LAB),
)
_BY_SCHEMA_TYPE = {
    "string": "text",
    "array": "multitext",
    "integer": "number",
    "number": "number",
    "boolean": "checkbox",
}
_BY_VALUE_TYPE = {list: "multitext", int: "number", float: "number", bool: "checkbox"}


def add_types(root: Path) -> bool:
    """Says whether any was missing. Raises Refusal, with the file as it was, if it cannot."""
    file = (root / TYPES_FILE).resolve()
    try:
        content = json.loads(file.read_bytes()) if file.exists() else {}
        known = content.setdefault("types", {}) if isinstance(content, dict) else None
        if not isinstance(known, dict):
            raise ValueError
        typed = {name.lower() for name in known}
        missing = {name: type_ for name, type_ in _our_types().items() if name not in typed}
        for name, type_ in _types_in_use(root) if missing else ():
            if missing.get(name, type_) != type_:
                del missing[name]
        if missing:
            known.update(sorted(missing.items()))
            _replace(file, json.dumps(content, ensure_ascii=False, indent=2))
        return bool(missing)
    except (ValueError, RecursionError):
        cause = "it is not the JSON that Obsidian writes. Mend or delete it"
    except OSError as error:
        cause = f"{error.strerror}. Mend that"
    raise Refusal(f"{TYPES_FILE} is left as it is: {cause}, then run `hivevault init` again.")


def _our_types() -> dict[str, str]:
    """A type belongs to a name in the whole vault, so a name with two meanings gets none."""
    meanings = defaultdict(set)
    for kind in Kind:
        for name, rule in schemas.rules(kind).items():
            is_date = rule.get("format") == "moment"
            meanings[name].add("date" if is_date else _BY_SCHEMA_TYPE[rule["type"]])
    edited = {name for kind in _EDITED_KINDS for name in schemas.rules(kind)}
    return {name: meanings[name].pop() for name in edited if len(meanings[name]) == 1}


def _types_in_use(root: Path) -> Iterator[tuple[str, str]]:
    """In the person's own notes, where a type of ours would mark `priority: 1` as a mistake."""
    tops = (name for name in os.listdir(root) if name != HIVE and not name.startswith("."))
    for path in (path for top in tops for path in scanning.scan(str(root), top)):
        with suppress(Unreadable, FileNotFoundError):
            data, _ = indexing.load(str(root), path)
            for entry in document.parse(document.decode(data)).entries:
                if (value := values.unknown(entry.value)) is not None:
                    yield entry.key.lower(), _type_of(value)


def _type_of(value: Any) -> str:
    if isinstance(value, str) and (found := re.match(r"\d{4}-\d\d-\d\d($|T\d)", value)):
        return "datetime" if found[1] else "date"
    return _BY_VALUE_TYPE.get(type(value), "text")


def _replace(file: Path, text: str) -> None:
    file.parent.mkdir(exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_text(text, "utf-8", "backslashreplace")
        if file.exists():
            shutil.copymode(file, draft)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
