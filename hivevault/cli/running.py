"""`hivevault watch` and `hivevault run`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hivevault.cli.locating import vault_even_if_gone
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, print_table, say
from hivevault.errors import cause_of
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive

if TYPE_CHECKING:
    from hivevault.daemon.observers import Observer


@click.command()
@click.option(
    "--log",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Print to this file instead, and keep it small.",
)
@click.pass_obj
def watch(named_vault: Path | None, log: Path | None) -> None:
    """Do each task as it becomes ready, until stopped."""
    from hivevault.cli.reporting import Reporter
    from hivevault.daemon.alerter import Alerter
    from hivevault.daemon.observers import LogTrimmer
    from hivevault.host.bounded_log import BoundedLog

    logging = [LogTrimmer(BoundedLog(log))] if log else []
    root = vault_even_if_gone(named_vault)
    with (
        Reporter(greeting=f"watching {root}") as reporter,
        Alerter(root, Machine.here(), reporter.tell) as alerter,
    ):
        try:
            _watch(observers=[reporter, alerter, *logging])
        except Exception as error:
            # Where another daemon has the vault, the work goes on.
            if not _is_watched(root):
                alerter.tell_of_death(cause_of(error))
            raise


@with_hive
def _watch(hive: Hive, observers: "list[Observer]") -> None:
    _serve(hive, *observers, forever=True)


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@json_option
@with_hive
def run(hive: Hive, dry_run: bool, as_json: bool) -> None:
    """Do all that can be done now, then exit."""
    if dry_run:
        _print_outlook(hive, as_json)
    elif as_json:
        raise click.UsageError("--json goes with --dry-run. Afterwards, see `status --json`.")
    else:
        run_once(hive)


def run_once(hive: Hive, *, is_demo: bool = False) -> None:
    """The demo needs no sandbox and sends no alert."""
    from hivevault.cli.reporting import Reporter
    from hivevault.daemon.alerter import Alerter

    with Reporter() as reporter:
        if is_demo:
            was_signalled = _serve(hive, reporter, forever=False, needs_sandbox=False)
        else:
            with Alerter(hive.root, hive.machine, reporter.tell) as alerter:
                was_signalled = _serve(hive, reporter, alerter, forever=False)
    if was_signalled:
        say("Stopped. `hivevault run` carries on from here.", err=True)
        sys.exit(130)
    say(reporter.summary())


def _serve(hive: Hive, *observers: "Observer", forever: bool, needs_sandbox: bool = True) -> bool:
    """Says whether a signal ended it."""
    from hivevault.daemon.loop import Daemon
    from hivevault.daemon.observers import Observers, Vigil
    from hivevault.host import strays

    strays.end_abandoned(hive.machine.home)
    with Vigil() as vigil:
        observer = Observers(vigil, *observers)
        daemon = Daemon(hive, observer, forever=forever, needs_sandbox=needs_sandbox)
        daemon.serve()
    return daemon.was_signalled


def _is_watched(root: Path) -> bool:
    from hivevault.daemon import lock

    try:
        return lock.is_held(root)
    except OSError:
        return False


def _print_outlook(hive: Hive, as_json: bool) -> None:
    from hivevault.board import explaining, survey
    from hivevault.board.steps import Rest
    from hivevault.daemon import deciders
    from hivevault.vault.layout import Kind

    hive.vault.refresh(*survey.FOLDERS, Kind.EVENT)
    look, index, decide = survey.Survey(hive), hive.vault.index, deciders.by_kind()
    sources = [
        *index.of_kind(Kind.AUTOMATION),
        *index.of_kind(Kind.COMPANY),
        *index.with_status(Kind.BLUEPRINT, "ready"),
        *index.with_status(Kind.EVENT, "pending"),
    ]
    steps = [(note, decide[note.kind](note, look)) for note in sorted(sources)]
    steps = [(note, step) for note, step in steps if not isinstance(step, Rest)]
    steps += [(o.task.note, o.step) for o in explaining.forecast(look, deciders.of_task)]
    rows = [(type(s).__name__.lower(), note.title, note.path, s.reason) for note, s in steps]
    if as_json:
        print_json(
            [dict(zip(("step", "title", "path", "reason"), row, strict=True)) for row in rows]
        )
    elif rows:
        print_table([(step, title, reason) for step, title, _, reason in rows])
    else:
        say("Nothing to do. Set a task's status to ready.")
