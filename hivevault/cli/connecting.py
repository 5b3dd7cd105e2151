"""`hivevault connect`."""

import re
from pathlib import Path

import click

from hivevault.cli.output import say
from hivevault.host.machine import Machine
from hivevault.vault.layout import find_vault


@click.command()
@click.argument("cli", type=click.Choice(["claude-code", "codex", "opencode", "gemini"]))
@click.option("--agent", metavar="NAME", help="Whom it acts as. Otherwise the CLI's own name.")
@click.option(
    "--entry",
    metavar="NAME",
    default="hivevault",
    help="The server's name in the CLI, for a second vault.",
)
@click.option("--replace", is_flag=True, help="Overwrite an entry that leads elsewhere.")
@click.pass_obj
def connect(
    named_vault: Path | None, cli: str, agent: str | None, entry: str, replace: bool
) -> None:
    """Give your own agent CLI this vault's tools."""
    from hivevault.onboarding import connecting

    if agent is not None and not (agent.strip() and agent.isprintable()):
        raise click.BadParameter("Give a name on one line.", param_hint="--agent")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", entry):
        raise click.BadParameter(
            "Use a letter, then letters, digits, - or _.", param_hint="--entry"
        )
    root, machine = find_vault(named_vault), Machine.here()
    for line in connecting.connect(cli, root, machine, agent or cli, entry, may_replace=replace):
        say(line)
