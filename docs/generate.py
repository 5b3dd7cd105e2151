"""Writes docs/properties.md from the schemas. Run it with `make docs`."""

from pathlib import Path

from hivevault.vault import schemas
from hivevault.vault.layout import Kind

PAGE = Path(__file__).with_name("properties.md")
_FORMS = {"moment": "date or date and time", "time-span": "duration", "variable": "name"}
_TYPES = {"string": "text", "integer": "whole number", "number": "number", "boolean": "checkbox"}


def _values(rule: schemas.Rule) -> str:
    if "items" in rule:
        return f"list: {_values(rule['items'])}"
    if "enum" in rule:
        return ", ".join(f"`{value}`" for value in rule["enum"])
    form = rule.get("format") or _TYPES[rule["type"]]
    bounds = rule.get("x-range") or [rule[end] for end in ("minimum", "maximum") if end in rule]
    return _FORMS.get(form, form) + (", {} to {}".format(*bounds) if len(bounds) == 2 else "")


def _table(schema: schemas.Rule, rules: schemas.Rule, heading: str = "Default") -> list[str]:
    lines = ["", f"## {schema['title']}", "", schema["description"], ""]
    lines += [f"| Property | Value | {heading} | Meaning |", "|---|---|---|---|"]
    for name, rule in rules.items():
        default = f"`{str(rule['default']).lower()}`" if "default" in rule else ""
        lines.append(f"| `{name}` | {_values(rule)} | {default} | {rule['description']} |")
    return lines


def page() -> str:
    lines = ["# Properties", "", "Generated from `schemas/` by `make docs`."]
    for schema in filter(None, map(schemas.schema, Kind)):
        lines += _table(schema, {n: r for n, r in schema["properties"].items() if "type" in r})
    for schema in map(schemas.shared, ("work.json", "started.json")):
        lines += _table(schema, schema["properties"])
    for part in schemas.schema(Kind.SETTINGS)["allOf"]:
        schema = schemas.shared(part["$ref"])
        in_settings = {name: schemas.rules(Kind.SETTINGS)[name] for name in schema["properties"]}
        lines += _table(schema, in_settings, "Default in the settings")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
