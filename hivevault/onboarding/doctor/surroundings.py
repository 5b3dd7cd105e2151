"""Checks git, the keyring, alerts and sleep."""

import shlex
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hivevault import wording
from hivevault.board.fleet import Fleet
from hivevault.host import alerts as phone
from hivevault.host import awake
from hivevault.host.machine import Machine
from hivevault.onboarding.doctor.finding import Finding
from hivevault.records.hive import Hive
from hivevault.sync.git import GitError
from hivevault.sync.link import Link
from hivevault.sync.remote import branches_on
from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE

_STALE_SECONDS = 300


def git(root: Path) -> Iterator[Finding]:
    repository = Repository(root)
    if not repository.succeeds("rev-parse", "--git-dir") and not (root / ".git").exists():
        raise GitError("The vault has no git repository. Run `hivevault init` to make one.")
    repository.run("status", "--porcelain", "--", HIVE)
    if not repository.holds_hive():
        raise GitError(f"Git ignores {HIVE}/, so nothing is committed. Mend .gitignore.")
    repository.refuse_if_unfinished()
    folder = repository.git_dir
    for lock in (folder / "index.lock", folder / "HEAD.lock", *folder.glob("refs/heads/**/*.lock")):
        with suppress(FileNotFoundError):
            if (age := time.time() - lock.stat().st_mtime) > _STALE_SECONDS:
                raise GitError(
                    f"{lock} has held up commits for {wording.duration(age)}. "
                    "If no git program is running, delete it."
                )
    yield Finding("ok", "git", f"{repository.run('--version')}, in {folder}.")


def remote(hive: Hive) -> Iterator[Finding]:
    """Really asks it: a service may lack the shell's SSH agent."""
    fleet = Fleet(hive)
    if link := Link.kept_in(hive.local):
        branches_on(Repository(hive.root), link.remote)
        yield Finding("ok", "sync", f"The remote {link.remote} answers.")
    elif fleet.others:
        yield Finding("problem", "sync", fleet.cut_off)
    for member in fleet.others:
        if member.public_key not in hive.machine.keys.trusted():
            advice = f"run `hivevault machine trust {shlex.quote(member.title)}`"
            yield Finding("note", "sync", f"For {member.name}'s results to count here, {advice}.")


def secrets(machine: Machine) -> Iterator[Finding]:
    """Really asks the keyring, which can be open to a shell and shut to a service."""
    store, file = machine.secrets, machine.secrets.file.path
    if file.exists() and file.stat().st_mode & 0o077:
        yield Finding("problem", "secrets", f"Others may read {file}. Give it `chmod 600`.")
    if lost := [name for name in store.names() if not store.get(name)]:
        text = f"The keyring has lost {wording.listed(lost)}. Run `hivevault secret set {lost[0]}`."
        yield Finding("problem", "secrets", text)
    elif names := store.names():
        yield Finding("ok", "secrets", f"{wording.listed(names)} can be read.")


def alerts(root: Path, machine: Machine, should_send: bool) -> Iterator[Finding]:
    if not should_send and not machine.secrets.has(phone.SECRET):
        yield Finding("note", "alerts", f"Off. {phone.HOW_TO_SET_UP}")
        return
    destinations = phone.Destinations(machine.secrets)
    complaint, verb = destinations.fault, "Set up for"
    if should_send:
        title = phone.title_for(root, machine)
        complaint, verb = destinations.send(title, "This is a test.").complaint, "Sent a test to"
    if complaint:
        yield Finding("problem", "alerts", complaint)
    else:
        yield Finding("ok", "alerts", f"{verb} {wording.listed(list(destinations.services))}.")


def sleep() -> Iterator[Finding]:
    if obstacle := awake.obstacle():
        text = f"Not held off: {obstacle}. If this machine sleeps by itself, switch that off."
        yield Finding("note", "sleep", text)
    else:
        yield Finding("ok", "sleep", "Held off while there is work.")
