"""Gives the sandbox that is good on this machine, or says how to get one."""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.host.sandbox import selftest
from hivevault.host.sandbox.base import Sandbox, SandboxFailure

_INSTALL_COMMANDS = {
    "apt-get": "sudo apt-get install bubblewrap",
    "dnf": "sudo dnf install bubblewrap",
    "pacman": "sudo pacman -S bubblewrap",
    "zypper": "sudo zypper install bubblewrap",
    "apk": "sudo apk add bubblewrap",
}
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_FIX = (
    "sudo apt-get install apparmor-profiles && sudo ln -s "
    "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


def open_sandbox(machine: Machine, private: Sequence[Path], *, required: bool = True) -> Sandbox:
    """Raises Refusal where none passes the self-test, unless none is `required`."""
    private = [machine.home, *private]
    if machine.settings.sandbox:
        try:
            return _tested(machine, private)
        except SandboxFailure as failure:
            if required:
                raise Refusal(f"No agent can run here. {failure} {_fix(machine)}") from None
    return Sandbox(machine.settings, private)


def _tested(machine: Machine, private: Sequence[Path]) -> Sandbox:
    sandbox: Sandbox
    if sys.platform == "darwin":
        from hivevault.host.sandbox.seatbelt import Seatbelt

        sandbox = Seatbelt(machine.settings, private)
    elif shutil.which("bwrap"):
        from hivevault.host.sandbox.bubblewrap import Bubblewrap

        sandbox = Bubblewrap(machine.settings, private)
    else:
        raise SandboxFailure("The sandbox, bubblewrap, is not installed.")
    if faults := selftest.faults(sandbox):
        raise SandboxFailure(f"In the sandbox a command could {wording.listed(faults)}.")
    return sandbox


def _fix(machine: Machine) -> str:
    if sys.platform == "darwin":
        fix = "Run `pip install --force-reinstall nono-py`."
    elif not shutil.which("bwrap"):
        known = (line for manager, line in _INSTALL_COMMANDS.items() if shutil.which(manager))
        fix = f"Run `{next(known, _INSTALL_COMMANDS['apt-get'])}`."
    elif _APPARMOR_SWITCH.exists() and _APPARMOR_SWITCH.read_text().strip() == "1":
        fix = f"AppArmor needs a profile for it: run `{_APPARMOR_FIX}`."
    else:
        fix = "Allow user namespaces: run `sudo sysctl user.max_user_namespaces=10000`."
    return (
        f"{fix} If this machine is itself a throwaway container, "
        f"`sandbox = false` in {machine.settings.file} runs agents unconfined."
    )
