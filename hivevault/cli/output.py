"""Printing: JSON for programs, plain columns for people."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from hivevault import wording

_MOST_MENTIONED = 10
STALE = "hivevault.stale"
"""In the context's `meta` while the answers come from the index of a vault that is away."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def typed_text(context: click.Context, parameter: click.Parameter, typed: str) -> str:
    """For an argument that becomes text in a note. Except in a title, - reads standard input."""
    try:
        is_piped = typed == "-" and parameter.name != "title"
        return (sys.stdin.buffer.read() if is_piped else os.fsencode(typed)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.BadParameter("It is not UTF-8 text.") from None


def printable(text: str) -> str:
    """Titles and answers must not be able to steer the terminal."""
    if text.replace("\n", "").isprintable():
        return text
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", "", text)


def plain(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def say(text: str = "", *, err: bool = False) -> None:
    click.echo(printable(text), err=err)


def print_json(value: Any) -> None:
    if STALE in click.get_current_context().meta:
        is_listing = isinstance(value, list)
        value = [v | {"stale": True} for v in value] if is_listing else value | {"stale": True}
    click.echo(json.dumps(value, ensure_ascii=False))


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Pads every column but the last."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
    template = indent + "".join(f"{{:<{min(width, 60)}}}  " for width in widths) + "{}"
    say("\n".join(template.format(*row).rstrip() for row in rows))


def mention(problems: Iterable[object]) -> None:
    """Broken notes go to standard error, and the command carries on."""
    lines = sorted(set(map(str, problems)))
    for line in lines[:_MOST_MENTIONED]:
        say(line, err=True)
    if more := lines[_MOST_MENTIONED:]:
        say(f"{wording.counted(len(more), 'more problem')}: see `hivevault check`.", err=True)
