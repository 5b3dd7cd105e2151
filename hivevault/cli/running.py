"""`hivevault watch` and `hivevault run`."""

import sys

import click

from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, print_table, say
from hivevault.records.hive import Hive


@click.command()
@with_hive
def watch(hive: Hive) -> None:
    """Do each task as it becomes ready, until stopped."""
    from hivevault.cli.reporting import Reporter
    from hivevault.daemon.loop import Daemon

    with Reporter(greeting=f"watching {hive.root}") as reporter:
        Daemon(hive, reporter, forever=True).serve()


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


def run_once(hive: Hive, *, needs_sandbox: bool = True) -> None:
    from hivevault.cli.reporting import Reporter
    from hivevault.daemon.loop import Daemon

    with Reporter() as reporter:
        daemon = Daemon(hive, reporter, forever=False, needs_sandbox=needs_sandbox)
        daemon.serve()
    if daemon.was_signalled:
        say("Stopped. `hivevault run` carries on from here.", err=True)
        sys.exit(130)
    say(reporter.summary())


def _print_outlook(hive: Hive, as_json: bool) -> None:
    from hivevault.board import explaining, survey

    hive.vault.refresh(*survey.FOLDERS)
    rows = [
        (type(o.step).__name__.lower(), o.task.title, o.task.path, o.step.reason)
        for o in explaining.outlook(survey.Survey(hive), with_done=True)
    ]
    if as_json:
        print_json(
            [dict(zip(("step", "title", "path", "reason"), row, strict=True)) for row in rows]
        )
    elif rows:
        print_table([(step, title, reason) for step, title, _, reason in rows])
    else:
        say("Nothing to do. Set a task's status to ready.")
