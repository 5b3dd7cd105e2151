"""`hivevault stop` and `hivevault resume`."""

import time

import click

from hivevault import wording
from hivevault.board import landing, pausing
from hivevault.board.fleet import Fleet
from hivevault.cli.opening import with_hive, works_while_away
from hivevault.cli.output import say
from hivevault.daemon import lock
from hivevault.errors import Refusal
from hivevault.governance import pauses, stopping
from hivevault.host import strays
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.sharing import by_hand
from hivevault.sync.link import Link
from hivevault.vault.layout import HIVE, Kind

_PATIENCE = 5


@click.command()
@with_hive
@works_while_away
def stop(hive: Hive) -> None:
    """End every run now, and start none until `hivevault resume`."""
    known = _own_runs(hive)
    stopping.switch(hive, stopped=True)
    hive.vault.refresh(Kind.RUN)
    running = {run.path for run in (*known, *_own_runs(hive))}
    deadline = time.monotonic() + _PATIENCE
    while time.monotonic() < deadline and any(lock.may_go_on(hive, r.id) for r in _own_runs(hive)):
        time.sleep(0.05)
        hive.vault.refresh(*running)
    # What a crash left behind, or what a process that hangs has not ended.
    landing.end_abandoned_runs(hive, lambda run: True)
    strays.end_abandoned(hive.machine.home)
    ended = f"Ended {wording.counted(len(running), 'run')}. " if running else ""
    say(f"{ended}Nothing starts until `hivevault resume`. No attempt is lost.")
    _tell_the_other_machines(hive)


@click.command()
@with_hive
def resume(hive: Hive) -> None:
    """Go on after `hivevault stop`, and end every pause of an account or an agent."""
    hive.vault.refresh(HIVE, is_sure=True)
    was_stopped = stopping.is_stopped(hive)
    stopping.switch(hive, stopped=False)
    held = list(pauses.holding(hive, time.time()).values())
    # A limit that is known to last would only be met again.
    lifted = [pause for pause in held if not was_stopped or pause.needs_person or not pause.until]
    for pause in lifted:
        pauses.lift(hive, pause)
    for proposal in pausing.pending(hive):
        pausing.close(hive, proposal)
    lines = ["Work goes on."] if was_stopped else []
    lines += [f"{p.subject} is no longer paused." if p in lifted else str(p) for p in held]
    say("\n".join(lines) or "Nothing was stopped or paused.")
    if lines and not lock.is_held(hive.root):
        say("Nothing is watching this vault. Start `hivevault watch` or `hivevault run`.", err=True)
    if was_stopped:
        _tell_the_other_machines(hive)


def _own_runs(hive: Hive) -> list[Run]:
    """Work under a claim is done by a process that is not ours to end."""
    return [run for run in landing.runs_under_way(hive) if not run.outside]


def _tell_the_other_machines(hive: Hive) -> None:
    """A daemon may be hanging, or there may be none."""
    hive.vault.refresh(Kind.MACHINE)
    if not hive.vault.is_stale and Link.kept_in(hive.local) and Fleet(hive).others:
        say("Telling the other machines.")
        try:
            by_hand.sync(hive)
        except Refusal as refusal:
            raise Refusal(f"The other machines have not been told. {refusal}") from None
