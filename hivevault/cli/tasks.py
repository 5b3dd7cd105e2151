"""`hivevault task`: the board."""

import os
import sys

import click

from hivevault.board import cards
from hivevault.board.inspection import LINKED_KINDS
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind


def _status(context: click.Context, parameter: click.Parameter, typed: str | None) -> str | None:
    try:
        return None if typed is None else cards.status_named(typed)
    except Refusal as refusal:
        raise click.BadParameter(str(refusal)) from None


def _text(context: click.Context, parameter: click.Parameter, typed: str) -> str:
    try:
        is_piped = typed == "-" and parameter.name == "body"
        return (sys.stdin.buffer.read() if is_piped else os.fsencode(typed)).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise click.BadParameter("It is not UTF-8 text.") from None


@click.group()
def task() -> None:
    """Add, list, show and move tasks."""


@task.command()
@click.argument("title", callback=_text)
@click.option("--body", default="", callback=_text, help="The brief; - reads standard input.")
@click.option("--status", default="ideas", callback=_status, help="ready has it done.")
@json_option
@with_hive
def add(hive: Hive, title: str, body: str, status: str, as_json: bool) -> None:
    """Write a new task note and print its path."""
    hive.vault.refresh(Kind.TASK)
    note = cards.add(hive, title, body, status)
    if as_json:
        print_json(cards.Card(note, []).as_json())
    else:
        say(note.path)
    mention(cards.unreadable(hive))
    _say_if_nobody_watches(hive, status)


@task.command("list")
@click.option("--status", callback=_status, help="Only this column.")
@json_option
@with_hive
def list_tasks(hive: Hive, status: str | None, as_json: bool) -> None:
    """List tasks by column and priority."""
    hive.vault.refresh(*LINKED_KINDS)
    listed = cards.list_cards(hive, status)
    if as_json:
        print_json([card.as_json() for card in listed])
    elif listed:
        print_table([_row(card) for card in listed])
    else:
        say("No such tasks. Add one with `hivevault task add TITLE`.", err=True)
    mention(cards.unreadable(hive) + [problem for card in listed for problem in card.problems])


@task.command()
@click.argument("note")
@json_option
@with_hive
def show(hive: Hive, note: str, as_json: bool) -> None:
    """Print one task, named by its title, id or path."""
    hive.vault.refresh(*LINKED_KINDS)
    card = cards.card_named(hive, note)
    body = hive.vault.body(card.note)
    if as_json:
        print_json({**card.as_json(), "body": body})
    else:
        properties = {"path": card.note.path, "status": card.status or "?", **card.note.properties}
        say(card.note.title + ("  (has a problem)" if card.problems else ""))
        print_table([(name, _plain(value)) for name, value in properties.items()], indent="  ")
        if body.strip():
            say("\n" + body.strip("\n"))
    mention(cards.unreadable(hive) + card.problems)


@task.command()
@click.argument("notes", nargs=-1, required=True, metavar="NOTE...")
@click.argument("status", callback=_status)
@with_hive
def move(hive: Hive, notes: tuple[str, ...], status: str) -> None:
    """Move tasks to ideas, ready, working, needs-you, done or archived."""
    hive.vault.refresh(*LINKED_KINDS)
    moves = cards.move(hive, list(notes), status)
    for was, now in moves:
        remark = "" if now.status == status else ", to be checked first: it has no passing result"
        say(f"{now.note.title}: {was.status} → {now.status}{remark}")
    mention(cards.unreadable(hive))
    _say_if_nobody_watches(hive, *(now.status for _, now in moves))


def _row(card: cards.Card) -> tuple[str, str, str, str]:
    properties = card.note.properties
    priority, assignee = properties.get("priority", ""), properties.get("assignee", "")[2:-2]
    title = card.note.title + ("  (has a problem)" if card.problems else "")
    return card.status or "?", priority, assignee.rpartition("/")[2], title


def _plain(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _say_if_nobody_watches(hive: Hive, *statuses: str | None) -> None:
    from hivevault.daemon import lock

    if {"ready", "working"} & set(statuses) and not lock.is_held(hive.root):
        say("Nothing is watching this vault. Start `hivevault watch` or `hivevault run`.", err=True)
