"""`hivevault check` and `hivevault verify`. Both exit 1 when they find something."""

import sys
from pathlib import Path

import click

from hivevault import wording
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, say
from hivevault.records.hive import Hive


@click.command()
@json_option
@with_hive
def check(hive: Hive, as_json: bool) -> None:
    """Validate every note, and say how to mend each problem."""
    from hivevault.board.inspection import all_problems

    problems, notes = all_problems(hive)
    if as_json:
        print_json([problem._asdict() for problem in problems])
    else:
        found = wording.counted(len(problems), "problem") if problems else "No problems"
        say("\n".join([*map(str, problems), f"{found} in {wording.counted(notes, 'note')}."]))
    sys.exit(1 if problems else 0)


@click.command()
@click.argument("note", required=False)
@click.option(
    "--key", "keys", multiple=True, help="For a proof pack: the key that must have signed it."
)
@json_option
def verify(note: str | None, keys: tuple[str, ...], as_json: bool) -> None:
    """Check receipts again: signature, signer, contract and output.

    NOTE is a task, a receipt, or the path of a proof pack, which needs no vault. Without it,
    every receipt is checked.
    """
    from hivevault.cli.proving import verify_pack
    from hivevault.evaluation.proof_pack import is_pack

    if note and is_pack(Path(note)):
        verify_pack(Path(note), keys, as_json)
    elif keys:
        raise click.UsageError("--key goes with the path of a proof pack.")
    else:
        _verify_in_vault(note=note, as_json=as_json)


@with_hive
def _verify_in_vault(hive: Hive, note: str | None, as_json: bool) -> None:
    from hivevault.board.auditing import audit

    audits = audit(hive, note)
    failed = [found for found in audits if found.faults]
    if as_json:
        print_json(
            [
                {"title": a.note.title, "path": a.note.path, "ok": not a.faults}
                | {"verdict": a.verdict, "current": a.is_current, "faults": a.faults}
                for a in audits
            ]
        )
        sys.exit(1 if failed else 0)
    for found in audits:
        if found.faults:
            say("\n".join([f"FAILED  {found.note.path}", *(f"        {f}" for f in found.faults)]))
        elif note:
            earlier = "" if found.is_current else ", earlier"
            say(f"ok      {found.note.path}: {found.verdict}{earlier}")
    if failed:
        say(
            f"{len(failed):,} of {len(audits):,} failed. Where something was changed, undo that "
            "(git has the history), or move the task to ready to have it done again."
        )
        sys.exit(1)
    say(f"{wording.counted(len(audits), 'receipt')} verified.")
