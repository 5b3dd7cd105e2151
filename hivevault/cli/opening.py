"""Opens the vault that a command is about."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from hivevault.cli.output import STALE, say
from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault import database
from hivevault.vault.absence import Away, away
from hivevault.vault.layout import find_vault, is_vault
from hivevault.vault.writing import Changed

_TRIES = 20
_working_while_away: set[Callable[..., None]] = set()


def works_while_away(command: Callable[..., None]) -> Callable[..., None]:
    """For a command that can make do with the index. It goes below `with_hive`."""
    _working_while_away.add(command)
    return command


def with_hive(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the hive first. Starts again if a note changes mid-read or the index is damaged."""

    @wraps(command)
    def opened(**arguments: Any) -> None:
        context, machine = click.get_current_context(), Machine.here()
        named = context.find_root().obj
        root = find_vault(named, lambda folder: Hive.index_file_for(folder, machine).exists())
        for _ in range(_TRIES):
            try:
                if not (is_vault(root) or STALE in context.meta):
                    raise away(str(root))
                with Hive(root, machine, is_stale=STALE in context.meta) as hive:
                    return command(hive, **arguments)
            except Away as absence:
                if command not in _working_while_away:
                    raise
                say(f"{absence} This is the board as it last was, and may be stale.", err=True)
                context.meta[STALE] = True
            except Changed:
                continue
            except sqlite3.DatabaseError as error:
                if not database.is_damage(error):
                    raise
                database.discard(Hive.index_file_for(root, machine))
        raise Refusal("The notes keep changing while they are read. Try again in a moment.")

    return opened


def say_if_nobody_watches(hive: Hive, *statuses: str | None) -> None:
    from hivevault.daemon import lock

    if {"ready", "working"} & set(statuses) and not lock.is_held(hive.root):
        say("Nothing is watching this vault. Start `hivevault watch` or `hivevault run`.", err=True)
