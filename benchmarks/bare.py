"""The floor: the very sandbox that hivevault starts, with nothing around it."""

import subprocess
from pathlib import Path

from hivevault.host.sandbox.base import Job
from hivevault.host.sandbox.bubblewrap import Bubblewrap
from hivevault.host.settings import MachineSettings


class BareSandbox:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        sandbox = Bubblewrap(MachineSettings(folder / "none"), [])
        self._argv = sandbox.argv(Job(["/bin/sh", "-c"], "", Path("/WORK"), Path("/WORK"), 0))

    def run(self, name: str, command: str) -> bytes:
        workspace = self._folder / name
        workspace.mkdir(parents=True, exist_ok=True)
        argv = [str(workspace) if word == "/WORK" else word for word in self._argv]
        return subprocess.run([*argv, command], stdout=subprocess.PIPE, check=True).stdout
