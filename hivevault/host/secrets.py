"""Secret values: in the OS keyring, or in the environment on a machine without one."""

import os
from pathlib import Path

from hivevault.errors import Refusal
from hivevault.host import private_files

_SERVICE = "hivevault"


class Secrets:
    def __init__(self, home: Path) -> None:
        # Knowing the names spares every other look-up a slow call that may ask for a password.
        self._names_file = home / "secret-names"

    def names(self) -> list[str]:
        return self._names_file.read_text().split() if self._names_file.exists() else []

    def has(self, name: str) -> bool:
        return bool(os.environ.get(name)) or name in self.names()

    def get(self, name: str) -> str | None:
        if name not in self.names():
            return os.environ.get(name) or None
        import keyring

        try:
            return keyring.get_password(_SERVICE, name) or os.environ.get(name)
        except keyring.errors.KeyringError as error:
            if value := os.environ.get(name):
                return value
            raise Refusal(f"The keyring did not give {name} ({error}). Unlock it.") from None

    def set(self, name: str, value: str) -> None:
        import keyring

        try:
            keyring.set_password(_SERVICE, name, value)
        except keyring.errors.KeyringError:
            raise Refusal(
                f"This machine has no keyring that will take {name}. "
                "Export it in the environment that hivevault runs in instead."
            ) from None
        private_files.write(self._names_file, "\n".join(sorted({*self.names(), name})).encode())
