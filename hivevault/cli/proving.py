"""`hivevault proof`, and `verify` on a proof pack."""

import sys
from pathlib import Path

import click

from hivevault import wording
from hivevault.cli.opening import with_hive
from hivevault.cli.output import print_json, say
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive

_output_option = click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="A new folder or .zip."
)


@click.command()
@click.argument("notes", nargs=-1, metavar="[NOTE]...")
@click.option("--company", help="All of this company's tasks, done or not.")
@_output_option
@with_hive
def proof(hive: Hive, notes: tuple[str, ...], company: str | None, output: Path) -> None:
    """Export tasks' receipts, outputs and keys as a proof pack. Without NOTE, all that are done."""
    if company is not None and notes:
        raise click.UsageError("Name either tasks or --company.")
    _export(hive, notes, company, output)


@click.command("proof")
@click.argument("name", metavar="COMPANY")
@_output_option
@with_hive
def company_proof(hive: Hive, name: str, output: Path) -> None:
    """Export the receipts and outputs of all its tasks as a proof pack."""
    _export(hive, (), name, output)


def _export(hive: Hive, notes: tuple[str, ...], company: str | None, output: Path) -> None:
    from hivevault.board import proof as of_tasks
    from hivevault.board.survey import FOLDERS, Survey
    from hivevault.companies import controls
    from hivevault.companies import proof as of_company

    if company is None:
        entries = of_tasks.export(hive, list(notes), output)
    else:
        hive.vault.refresh(*FOLDERS)
        entries = of_company.export(controls.named(hive, company), Survey(hive), output)
    for entry in entries:
        _print_task(entry.title, entry.verdict, list(entry.gaps))
    say(f"Wrote {wording.counted(len(entries), 'task')} to {output}.")
    say(f"Tell its reader your key by another route: {hive.machine.keys.public}")


def verify_pack(path: Path, expected_keys: tuple[str, ...], as_json: bool) -> None:
    from hivevault.evaluation import proof_pack

    report = proof_pack.verify(path)
    known = expected_keys or Machine.here().keys.trusted()
    strangers = [key for key in report.signers if key not in known]
    faults = report.faults + [
        f"It is signed by {key}, which you did not name." for key in strangers if expected_keys
    ]
    if as_json:
        signed: dict[str, object] = {
            "signers": report.signers,
            "trusted": bool(report.signers) and not strangers,
        }
        signed |= {"company": report.company} if report.company else {}
        print_json({"ok": not faults, **signed, "faults": faults, "tasks": report.tasks})
    elif faults:
        say("\n".join([f"FAILED  {path}", *(f"        {fault}" for fault in faults)]))
        say("Ask its sender for a new one.")
    else:
        for task in report.tasks:
            _print_task(task["title"], task["verdict"], task["gaps"])
        whose = f" of {report.company}" if report.company else ""
        say(f"The pack{whose} is whole, and signed by {wording.listed(report.signers)}.")
        if strangers:
            say(
                "This machine does not know that key. Get it from the sender, and pass it as --key."
            )
    sys.exit(1 if faults else 0)


def _print_task(title: str, verdict: str | None, gaps: list[str]) -> None:
    say("\n".join([f"{title}: {verdict or 'no receipt'}", *(f"  gap: {gap}" for gap in gaps)]))
