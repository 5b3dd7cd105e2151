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


def page() -> str:
    lines = ["# Properties", "", "Generated from `schemas/` by `make docs`."]
    for kind in Kind:
        if schema := schemas.schema(kind):
            lines += ["", f"## {schema['title']}", "", schema["description"], ""]
            lines += ["| Property | Value | Default | Meaning |", "|---|---|---|---|"]
            for name, rule in schema["properties"].items():
                default = f"`{str(rule['default']).lower()}`" if "default" in rule else ""
                lines.append(f"| `{name}` | {_values(rule)} | {default} | {rule['description']} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
