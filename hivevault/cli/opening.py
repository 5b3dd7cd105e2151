"""Opens the vault that a command is about."""

import sqlite3
from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault import database
from hivevault.vault.layout import find_vault
from hivevault.vault.writing import Changed

_TRIES = 20


def with_hive(command: Callable[..., None]) -> Callable[..., None]:
    """Passes the hive first. Starts again if a note changes mid-read or the index is damaged."""

    @wraps(command)
    def opened(**arguments: Any) -> None:
        root, machine = find_vault(click.get_current_context().find_root().obj), Machine.here()
        for _ in range(_TRIES):
            try:
                with Hive(root, machine) as hive:
                    return command(hive, **arguments)
            except Changed:
                continue
            except sqlite3.DatabaseError as error:
                if not database.is_damage(error):
                    raise
                database.discard(Hive.index_file_for(root, machine))
        raise Refusal("The notes keep changing while they are read. Try again in a moment.")

    return opened
