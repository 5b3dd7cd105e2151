"""The JSON Schema of each kind of note: the single source of its properties."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from hivevault.resources import SCHEMAS
from hivevault.vault.layout import Kind

Rule = Mapping[str, Any]
QUOTES = "\"'“”\u2018\u2019„«»"

# Keywords that hold of a clean value by construction, or that only describe it.
_MET_BY_CLEANING = frozenset(["type", "format", "enum", "items", "default", "description"])


@cache
def schema(kind: Kind) -> Rule | None:
    """None for kinds whose properties mean nothing to hivevault, such as deliverables."""
    file = SCHEMAS / f"{kind.noun}.json"
    return json.loads(file.read_bytes()) if file.exists() else None


@cache
def rules(kind: Kind) -> Mapping[str, Rule]:
    """With those that it shares with other kinds, to which it may add a default."""
    whole = schema(kind) or {}
    found = dict(whole.get("properties", {}))
    for part in whole.get("allOf", ()):
        for name, rule in shared(part["$ref"])["properties"].items():
            found[name] = rule | found.get(name, {})
    return found


@cache
def shared(file_name: str) -> Rule:
    part: Rule = json.loads((SCHEMAS / file_name).read_bytes())
    return part


@cache
def defaults(kind: Kind) -> Mapping[str, Any]:
    return {name: rule["default"] for name, rule in rules(kind).items() if "default" in rule}


@cache
def link_targets(kind: Kind) -> Mapping[str, Kind]:
    """The properties of `kind` that link to another kind of note."""
    targets = {name: rule.get("items", rule).get("x-kind") for name, rule in rules(kind).items()}
    return {name: Kind[noun.upper()] for name, noun in targets.items() if noun}


@lru_cache(maxsize=4096)
def property_name(typed: str) -> str:
    """`Max attempts` and `max-attempts` both mean `max_attempts`."""
    return "_".join(typed.lower().replace("-", " ").split())


def choice(typed: str, rule: Rule) -> str | None:
    """The value of an enum that `typed` spells, or whose title it is."""
    if typed in rule["enum"]:
        return typed
    for value in rule["enum"]:
        title = rule.get("x-titles", {}).get(value, value)
        if property_name(typed) in (property_name(value), property_name(title)):
            return str(value)
    return None


@cache
def has_constraints(kind: Kind, name: str) -> bool:
    """Whether jsonschema has anything left to check. Importing it costs more than a command."""
    rule = rules(kind)[name]
    keywords = {*rule, *rule.get("items", ())} - _MET_BY_CLEANING
    return any(not keyword.startswith("x-") for keyword in keywords)


@lru_cache(maxsize=4096)
def violation(kind: Kind, name: str, clean_value: Any) -> str | None:
    """What the schema holds against a clean value. A list comes as a tuple, to be cached."""
    from jsonschema import Draft202012Validator

    value = list(clean_value) if isinstance(clean_value, tuple) else clean_value
    error = next(Draft202012Validator(rules(kind)[name]).iter_errors(value), None)
    return error.message if error else None


@lru_cache(maxsize=4096)
def misspelling_of(kind: Kind, name: str) -> str | None:
    """The property that `name` nearly is, among those where a slip would drop a check or a cap."""
    from difflib import get_close_matches

    guarded = [known for known, rule in rules(kind).items() if rule.get("x-guard-spelling")]
    return next(iter(get_close_matches(name, guarded, n=1, cutoff=0.82)), None)
