"""`hivevault sync` and `hivevault join`."""

import shlex
from pathlib import Path

import click

from hivevault import wording
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, say
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive


@click.command()
@click.argument("url", required=False)
@click.option("--off", is_flag=True, help="Sync once more, and then leave the work to the others.")
@json_option
@with_hive
def sync(hive: Hive, url: str | None, off: bool, as_json: bool) -> None:
    """Commit, fetch, merge and push. From then on, `watch` and `run` do so too.

    URL names the remote of a vault that has none yet.
    """
    from hivevault.sharing import by_hand

    if off and url:
        raise click.UsageError("--off goes without a URL.")
    summary = by_hand.leave(hive) if off else by_hand.sync(hive, url)
    conflicts = [conflict.path for conflict in summary.conflicts]
    if as_json:
        found = {"received": sorted(summary.received), "conflicts": conflicts}
        print_json({**found, "pushed": summary.has_pushed})
        return
    parts = [f"received {wording.counted(len(summary.received), 'file')}"] * bool(summary.received)
    parts += ["pushed"] * summary.has_pushed
    say(f"{wording.listed(parts).capitalize()}." if parts else "Already in sync.")
    if summary.has_folded:
        say(summary.FOLDED)
    for path in conflicts:
        say(f"{path} has a conflict. Both versions are kept; see `hivevault proposal list`.")
    if off:
        say("This machine no longer syncs by itself.")


@click.command()
@click.argument("url")
@click.argument("path", type=click.Path(file_okay=False, path_type=Path))
@click.option("--name", help="For this machine, if it has none yet. Otherwise its host name.")
def join(url: str, path: Path, name: str | None) -> None:
    """Set this machine up with the vault at URL, in the new folder PATH."""
    from hivevault.sharing import joining

    machine = Machine.here()
    root, trusted = joining.join(url, path.resolve(), machine, name and " ".join(name.split()))
    say(f"Joined as {machine.name}, in {root}.")
    if trusted:
        say(f"It trusts {wording.listed([member.name for member in trusted])}.")
    say(f"Its key is {machine.keys.public}.\n\nNext:")
    trusting = f"hivevault machine trust {shlex.quote(machine.name)}"
    say(f"  1. On each other machine, run `hivevault sync` and `{trusting}`.")
    say(f"  2. Here, start `hivevault --vault {shlex.quote(str(root))} watch`.")
