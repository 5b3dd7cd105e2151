"""Measures hivevault beside its peers and beside bare loops. Exits 1 if a target is missed."""

import os
import platform
import sys
import tempfile
from pathlib import Path

import click

from benchmarks import (
    automations,
    cheating,
    commands,
    companies,
    index_build,
    intake,
    mcp,
    publishing,
    routing,
    save_to_start,
    syncing,
    throughput,
)

SUITES = {
    "commands": commands.measure,
    "mcp": mcp.measure,
    "save-to-start": save_to_start.measure,
    "throughput": throughput.measure,
    "index": index_build.measure,
    "intake": intake.measure,
    "routing": routing.measure,
    "automations": automations.measure,
    "companies": companies.measure,
    "sync": syncing.measure,
    "publish": publishing.measure,
    "fleet": syncing.measure_fleet,
    "evaluation-time": cheating.measure_time,
    "cheating": cheating.measure_verdicts,
}


@click.command(help=__doc__)
@click.argument("suites", nargs=-1, type=click.Choice(list(SUITES)))
def main(suites: tuple[str, ...]) -> None:
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | hivevault | Beside | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    is_met = True
    for name in suites or SUITES:
        with tempfile.TemporaryDirectory() as folder:
            for row in SUITES[name](Path(folder).resolve()):
                print(row, flush=True)
                is_met &= row.is_met
    sys.exit(0 if is_met else 1)


main()
