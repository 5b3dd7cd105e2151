"""`hivevault init`, `demo` and `login`."""

import shlex
import shutil
import subprocess
from itertools import count
from pathlib import Path

import click

from hivevault.cli.output import say
from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault import database
from hivevault.vault.layout import is_vault

_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("path", required=False, type=_FOLDER)
@click.pass_obj
def init(named_vault: Path | None, path: Path | None) -> None:
    """Add Hive/ to the vault at PATH, or here. Overwrites nothing."""
    from hivevault.board.survey import FOLDERS, Survey
    from hivevault.host.sandbox.choosing import open_sandbox
    from hivevault.onboarding.initialising import initialise

    root, machine = (path or named_vault or _vault_around(Path.cwd())).resolve(), Machine.here()
    _forget_any_earlier_vault(root, machine)
    setup = initialise(root, machine)
    say(f"Added to {root}:" if setup.created else f"{root} has all that it needs.")
    say("".join(f"  {created}\n" for created in setup.created) + setup.git)
    steps = list(setup.left_undone)
    try:
        open_sandbox(machine, [root])
    except Refusal as refusal:
        steps.append(str(refusal))
    with Hive(root, machine) as hive:
        hive.vault.refresh(*FOLDERS)
        survey = Survey(hive)
        obstacles = [survey.obstacle_for(agent) for agent in survey.agents]
    if not obstacles:
        steps.append("No agent CLI was found. Copy Hive/Templates/Agent.md into Hive/Agents/.")
    elif all(obstacles):
        steps.append(str(obstacles[0]))
    steps.append(f"Start `hivevault {_vault_option(root)}watch`.")
    steps.append("Copy Hive/Templates/Task.md into Hive/Tasks/, and set its status to ready.")
    say("\nNext:\n" + "\n".join(f"  {number}. {step}" for number, step in enumerate(steps, 1)))


@click.command()
@click.argument("path", required=False, type=_FOLDER)
def demo(path: Path | None) -> None:
    """Copy the example vault to a new folder and run it. Needs no key and no network."""
    from hivevault.cli.running import run_once
    from hivevault.onboarding import demo_company
    from hivevault.onboarding.initialising import copy_example

    names = (Path(f"hivevault-demo-{n}" if n > 1 else "hivevault-demo") for n in count(1))
    root, machine = (path or next(n for n in names if not n.exists())).resolve(), Machine.here()
    _forget_any_earlier_vault(root, machine)
    copy_example(root, machine)
    say(f"Copied the example vault to {root}. Its agents are scripts, not models.\n")
    with Hive(root, machine) as hive:
        run_once(hive, is_demo=True)
        for said in demo_company.acts(hive):
            say(f"\n{said}\n")
            run_once(hive, is_demo=True)
        say(f"\n{demo_company.outcome(hive)}")
    say("\nOpen that folder in Obsidian and begin at `Start here`, or try:")
    for command in ("status", "verify"):
        say(f"  hivevault {_vault_option(root)}{command}")


@click.command()
@click.argument("runtime", type=click.Choice(["claude-code"]), default="claude-code")
def login(runtime: str) -> None:
    """Let sandboxed agents use your Claude subscription.

    Needed on macOS, where the sandbox keeps the Keychain closed. On Linux, being logged in to
    Claude Code is enough.
    """
    from hivevault.runtimes.claude_login import TOKEN

    if shutil.which("claude") and click.confirm("Run `claude setup-token` now?", default=True):
        subprocess.run(["claude", "setup-token"])
    token = "".join(
        click.prompt("Paste the token from `claude setup-token`", hide_input=True).split()
    )
    Machine.here().secrets.set(TOKEN, token)
    say("Stored in this machine's keyring. Agents with `runtime: claude-code` now use it.")


def _forget_any_earlier_vault(root: Path, machine: Machine) -> None:
    """Or the notes of one that was deleted here would be taken to be away."""
    if not is_vault(root):
        database.discard(Hive.index_file_for(root, machine))


def _vault_around(folder: Path) -> Path:
    marks = (".obsidian", "Hive/Settings.md")
    around = (f for f in (folder, *folder.parents) if any((f / m).exists() for m in marks))
    return next(around, folder)


def _vault_option(root: Path) -> str:
    here = Path.cwd().resolve()
    if here.is_relative_to(root):
        return ""
    return f"--vault {shlex.quote(str(root.relative_to(here) if here in root.parents else root))} "
