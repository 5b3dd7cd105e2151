"""Several machines with real clones of one real bare remote."""

import shutil
import time
from contextlib import contextmanager

from tests.support import skew
from tests.support.sandboxing import WORKS
from tests.support.user import User, properties_of


class Fleet:
    def __init__(self, first, programs):
        self.first = first
        self.machines = [first]
        self.remote = first.folder / "remote.git"
        self._programs = programs
        first.git("init", "-q", "--bare", self.remote)
        first.git("remote", "add", "origin", self.remote)
        first.settings(sync_every="200ms")

    def stranger(self, name):
        """A machine with no vault yet."""
        other = User(self.first.folder / name, self._programs)
        other.env["HIVEVAULT_MACHINE"] = name
        shutil.rmtree(other.vault)
        if not WORKS:
            other.machine_settings("sandbox = false")
        self.machines.append(other)
        return other

    def join(self, name, trusted=True):
        self.first.run("sync")
        known = [machine for machine in self.machines if machine.vault.exists()]
        other = self.stranger(name)
        other.run("join", self.remote, other.vault, cwd=other.home)
        for machine in known:
            machine.run("sync")
            if trusted:
                machine.run("machine", "trust", name)
        return other

    def phone(self):
        """Plain git, as obsidian-git is."""
        phone = self.stranger("phone")
        branch = self.first.git("branch", "--show-current").strip()
        phone.git("clone", "-q", "-b", branch, self.remote, phone.vault, cwd=phone.home)
        self.machines.remove(phone)
        return phone

    def sync(self, *machines):
        """Until all have all."""
        machines = machines or self.machines
        for machine in (*machines, *machines[:-1]):
            machine.run("sync")

    def go_offline(self, machine):
        machine.git("remote", "set-url", "origin", self.remote.with_name("nowhere"))

    def go_online(self, machine):
        machine.git("remote", "set-url", "origin", self.remote)

    @contextmanager
    def offline(self, machine):
        self.go_offline(machine)
        yield
        self.go_online(machine)

    def refuse_pushes_if(self, condition):
        """A shell command, with the ref in $1 and its new commit in $3."""
        hook = self.remote / "hooks/update"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text(f"#!/bin/sh\n! {{ {condition}; }}\n")
        hook.chmod(0o755)

    def git(self, *arguments):
        return self.first.git(*arguments, cwd=self.remote, check=False)


def set_clock(machine, hours):
    """For git and for forked commands. Git's then stands still, as if all came in one second."""
    date = f"{int(time.time()) + hours * 3600} +0000"
    machine.env |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    machine.env[skew.VARIABLE] = str(hours * 3600)


def tree_of(machine):
    files = (file for file in (machine.vault / "Hive").rglob("*") if file.is_file())
    return {str(file.relative_to(machine.vault)): file.read_bytes() for file in files}


def accepted(machine):
    """The task id of each accepted receipt."""
    receipts = map(properties_of, machine.receipts())
    return [receipt["task_id"] for receipt in receipts if receipt["verdict"] == "accepted"]
