"""`hivevault machine`: the machines that share the vault."""

from typing import Any

import click

from hivevault import wording
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, print_table, say
from hivevault.records.hive import Hive
from hivevault.sharing import machines
from hivevault.vault.layout import Kind


@click.group()
def machine() -> None:
    """List the machines that share the vault, and say which to trust."""


@machine.command("list")
@json_option
@with_hive
def list_machines(hive: Hive, as_json: bool) -> None:
    """List them as of the last sync."""
    hive.vault.refresh(Kind.MACHINE)
    entries = machines.listing(hive)
    if as_json:
        print_json(entries)
    elif entries:
        print_table([_row(entry) for entry in entries])
    else:
        say("No machine has a note yet. `hivevault sync` writes this one's.", err=True)


@machine.command()
@click.argument("name")
@with_hive
def trust(hive: Hive, name: str) -> None:
    """Let the receipts that a machine signs count here."""
    hive.vault.refresh(Kind.MACHINE)
    member = machines.named(hive, name)
    hive.machine.keys.trust(member.public_key, member.name)
    say(f"This machine trusts {member.name}, whose key is {member.public_key}.")


@machine.command()
@click.argument("name")
@with_hive
def distrust(hive: Hive, name: str) -> None:
    """Let none of a machine's receipts count here, earlier ones included."""
    hive.vault.refresh(Kind.MACHINE)
    member = machines.named(hive, name)
    if member.public_key == hive.machine.keys.public:
        raise click.ClickException(f"{member.name} is this machine, which always trusts itself.")
    hive.machine.keys.distrust(member.public_key)
    say(f"This machine no longer trusts {member.name}.")


def _row(entry: dict[str, Any]) -> tuple[str, ...]:
    standing = "trusted" if entry["trusted"] else "not trusted"
    seen = f"last seen {entry['last_seen'][:16]}" if entry["last_seen"] else "syncs"
    state = "watching" if entry["watching"] else seen if entry.get("syncs") else "does not sync"
    work = [f"at work on {wording.listed(entry['claims'][:3])}"] if entry["claims"] else []
    work += [f"runs {wording.listed(entry['agents'][:8])}"] if "agents" in entry else []
    return entry["title"], "this one" if entry["is_this_one"] else standing, state, "; ".join(work)
