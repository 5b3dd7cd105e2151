"""Waits for one note's next steps to be taken: by the daemon, or else by this process."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress

import click

from hivevault.board import survey
from hivevault.board.news import News
from hivevault.board.steps import Step
from hivevault.cli.output import say
from hivevault.daemon import deciders, lock
from hivevault.daemon.loop import Daemon
from hivevault.daemon.observers import Observers
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.vault.writing import Changed

_PATIENCE = 30


class _Complaints(Observers):
    def __init__(self, hear: Callable[[str], None]) -> None:
        super().__init__()
        self._hear = hear

    def tell(self, news: News) -> None:
        if news.kind == "problem":
            self._hear(news.text)


def states_of(hive: Hive, path: str, kind: Kind) -> Iterator[tuple[Note, Step]]:
    """The note and its next step, again and again, until the caller has seen enough."""
    hive.vault.refresh(*survey.FOLDERS)
    report_at = time.monotonic() + _PATIENCE
    while True:
        if not lock.is_held(hive.root):
            _serve(hive, path)
        hive.vault.refresh(path, Kind.SETTINGS, Kind.LEDGER)
        with suppress(Changed):
            note = hive.vault.find(path, kind)
            step = deciders.by_kind()[kind](note, survey.Survey(hive))
            yield note, step
            if time.monotonic() > report_at:
                say(f"Still waiting. {step.reason} Ctrl-C leaves it in {path}.", err=True)
                report_at += 4 * _PATIENCE
        time.sleep(0.05)


def _serve(hive: Hive, path: str) -> None:
    problems: list[str] = []
    daemon = Daemon(hive, _Complaints(problems.append), forever=False, only=path)
    daemon.serve()
    if daemon.was_signalled:
        raise click.Abort
    if problems:
        raise Refusal(problems[0])
