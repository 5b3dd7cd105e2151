"""The machine's own folder, which holds all that must not travel with a vault."""

import os
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from hivevault.host import private_files

if TYPE_CHECKING:
    from hivevault.host.keys import Keys
    from hivevault.host.secrets import Secrets
    from hivevault.host.settings import MachineSettings


class Machine:
    """Keys, secrets and settings load on first use: most commands need only the index's place."""

    def __init__(self, home: Path) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home = home.resolve()

    @classmethod
    def here(cls) -> "Machine":
        if named := os.environ.get("HIVEVAULT_HOME"):
            return cls(Path(named).expanduser())
        from platformdirs import user_data_path

        return cls(user_data_path("hivevault"))

    @cached_property
    def name(self) -> str:
        """Stored once, because host names drift with networks and updates."""
        file = self.name_file
        if not file.exists():
            name = os.environ.get("HIVEVAULT_MACHINE") or os.uname().nodename.partition(".")[0]
            private_files.write(file, f"{name}\n".encode(), overwrite=False)
        return file.read_text("utf-8").strip()

    @property
    def name_file(self) -> Path:
        return self.home / "name"

    @cached_property
    def keys(self) -> "Keys":
        from hivevault.host.keys import Keys

        return Keys(self.home)

    @cached_property
    def secrets(self) -> "Secrets":
        from hivevault.host.secrets import Secrets

        return Secrets(self.home)

    @cached_property
    def settings(self) -> "MachineSettings":
        from hivevault.host.settings import MachineSettings

        return MachineSettings.load(self.home / "settings.toml")

    def folder_for(self, vault_root: Path) -> Path:
        """Where this machine keeps one vault's index, workspaces and logs."""
        return self.home / "vaults" / sha256(os.fsencode(vault_root)).hexdigest()[:12]
