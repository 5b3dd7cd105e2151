"""The `hivevault` command."""

import gc
import sqlite3
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from hivevault import __version__
from hivevault.errors import Refusal

# Each command and its module, under its heading in the help.
_SECTIONS = {
    "Get started": {
        **dict.fromkeys(["init", "demo", "login"], "setting_up"),
        "connect": "connecting",
        "doctor": "diagnosing",
    },
    "Give work": {
        "task": "tasks",
        "chat": "chatting",
        "swarm": "swarming",
        "company": "companies",
        "agent": "agents",
        "limit": "limits",
        "automation": "automations",
        "event": "events",
        "intake": "intake",
        "pin": "pins",
        "proposal": "proposals",
    },
    "Run agents": {
        **dict.fromkeys(["watch", "run"], "running"),
        "serve": "serving",
        "mcp": "mcp",
        **dict.fromkeys(["stop", "resume"], "stopping"),
    },
    "See what is going on": {
        "board": "board",
        **dict.fromkeys(["status", "why"], "asking"),
        "logs": "logs",
        "digest": "digest",
        "history": "history",
        "spend": "spending",
        "search": "searching",
    },
    "Check notes and results": {
        **dict.fromkeys(["check", "verify"], "checking"),
        "proof": "proving",
        "publish": "publishing",
    },
    "Several machines": {**dict.fromkeys(["sync", "join"], "syncing"), "machine": "machines"},
    "This machine": {"secret": "secrets", "service": "services", "completion": "completing"},
}
_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
_WELCOME = """\
hivevault has agents do the tasks that you write as notes, and checks their work.

  hivevault demo     see it work, with no key and no network
  hivevault init     add it to the Obsidian vault in this folder
  hivevault --help   list every command"""


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        module = import_module(f"hivevault.cli.{_MODULES[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        if ctx.resilient_parsing:
            from hivevault.cli.completing import teach

            teach(command, cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        longest = max(map(len, _MODULES))
        for heading, names in _SECTIONS.items():
            rows = [
                (name.ljust(longest), command.get_short_help_str(limit=200))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except Refusal as refusal:
            message = str(refusal)
        except OSError as error:
            message = f"{error.filename or 'A file'}: {error.strerror}. Mend that and try again."
        except sqlite3.Error as error:
            message = f"The index failed: {error}. Check the disk, then run the command again."
        from hivevault.cli.output import printable

        raise click.ClickException(printable(message))


@click.group(
    cls=_LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--vault",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="HIVEVAULT_VAULT",
    help="The vault. Otherwise HIVEVAULT_VAULT, or the nearest one at or above this folder.",
)
@click.version_option(__version__, prog_name="hivevault")
@click.pass_context
def cli(context: click.Context, vault: Path | None) -> None:
    """Agents do the tasks that you write as notes; hivevault checks the work and signs for it."""
    context.obj = vault
    if context.invoked_subcommand:
        return
    from hivevault.vault.layout import find_vault

    try:
        find_vault(vault)
    except Refusal:
        if vault:
            raise
        click.echo(_WELCOME)
        return
    from hivevault.cli.asking import status

    context.invoke(status)
    click.echo("`hivevault --help` lists every command.")


def main() -> None:
    # Reading notes makes many small objects and next to no cycles.
    gc.set_threshold(100_000)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        cli(prog_name="hivevault")
    finally:
        gc.freeze()  # Spares the collections at exit, which take a tenth of a short command.
