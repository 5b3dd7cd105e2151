"""`hivevault logs`."""

import codecs
import time
from pathlib import Path

import click

from hivevault.board.landing import runs_under_way
from hivevault.cli.opening import with_hive
from hivevault.cli.output import printable, say
from hivevault.daemon import lock
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.run import ROLES, Run
from hivevault.runs.folders import RunFolder
from hivevault.vault.layout import Kind


@click.command()
@click.argument("note", required=False)
@click.option("--follow", "-f", is_flag=True, help="Keep printing until the run has ended.")
@with_hive
def logs(hive: Hive, note: str | None, follow: bool) -> None:
    """Print what a run's agent and checks said.

    NOTE is a task, a chat or a run. Without it, the run that began last on this machine.
    """
    hive.vault.refresh(Kind.TASK, Kind.CHAT, Kind.SUBAGENT, Kind.RUN)
    run = _run_of(hive, note, follow)
    log = RunFolder(hive.local, run.id, run.task_id).log
    if run.machine != hive.machine.name:
        raise Refusal(f"That run's log is on {run.machine}. Its note is {run.path}.")
    if not log.exists() and run.status != "running":
        raise Refusal(f"That run has no log, or it has been cleared away. Its note is {run.path}.")
    say(f"{run.title} ({run.status})", err=True)
    _print(hive, run, log, follow)


def _run_of(hive: Hive, name: str | None, follow: bool) -> Run:
    index = hive.vault.index
    if name is None:
        notes = [run.note for run in runs_under_way(hive)] or index.of_kind(Kind.RUN)
        runs = [run for n in notes if not n.problems and (run := Run.of(n)).role in ROLES]
        runs = [run for run in runs if run.machine == hive.machine.name] or runs
        if not runs:
            raise Refusal("Nothing has run yet. Set a task's status to ready.")
        return max(runs, key=lambda run: (run.started, run.note.saved_at))
    note = hive.vault.find(name, Kind.TASK, Kind.CHAT, Kind.SUBAGENT, Kind.RUN)
    if note.kind is Kind.RUN and not note.problems:
        # A review shares the log of the run that it judged.
        run = Run.of(note)
        judged = hive.runs_of(run.task_id, ROLES) if run.role == "review" else []
        return next((r for r in judged if r.number == run.number), run)
    while follow and note.properties.get("status") == "ready" and lock.is_held(hive.root):
        time.sleep(0.2)
        hive.vault.refresh(note.path)
        note = index.note(note.path) or hive.vault.find(name, Kind.TASK)
    hive.vault.refresh(Kind.RUN)
    if runs := hive.runs_of(note.properties.get("id"), ROLES):
        return runs[-1]
    raise Refusal(f"{note.title} has not run yet. See `hivevault why`.")


def _print(hive: Hive, run: Run, log: Path, follow: bool) -> None:
    decoder, position = codecs.getincrementaldecoder("utf-8")("replace"), 0
    while True:
        hive.vault.refresh(run.path)
        note = hive.vault.index.note(run.path)
        is_running = note and note.properties.get("status") == "running"
        is_running = is_running and lock.may_go_on(hive, run.id)
        if log.exists():
            with log.open("rb") as stream:
                stream.seek(position)
                while chunk := stream.read(1 << 20):
                    click.echo(printable(decoder.decode(chunk)), nl=False)
                position = stream.tell()
        if not (follow and is_running):
            break
        time.sleep(0.1)
    if note and (reason := note.properties.get("reason")):
        say(f"\n{note.properties.get('verdict') or note.properties['status']}: {reason}", err=True)
