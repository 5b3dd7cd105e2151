"""The key that signs this machine's receipts, and the keys that it believes."""

from functools import cached_property
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from hivevault.errors import Refusal
from hivevault.host import private_files

_PREFIX = "ed25519:"


class Keys:
    """A public key is text: `ed25519:` and its 32 bytes in hex."""

    def __init__(self, home: Path) -> None:
        self._file = home / "signing.key"
        self.trusted_file = home / "trusted-keys"

    @cached_property
    def public(self) -> str:
        return _PREFIX + self._private.public_key().public_bytes_raw().hex()

    def trusted(self) -> list[str]:
        """This machine's key, and the first word of each line of the trusted-keys file."""
        return [self.public, *(line.split()[0] for line in self._lines())]

    def trust(self, public_key: str, name: str) -> None:
        if public_key not in self.trusted():
            self._keep([*self._lines(), f"{public_key} {' '.join(name.split())}"])

    def distrust(self, public_key: str) -> None:
        self._keep([line for line in self._lines() if line.split()[0] != public_key])

    def sign(self, message: bytes) -> bytes:
        return self._private.sign(message)

    def _lines(self) -> list[str]:
        text = self.trusted_file.read_text("utf-8-sig") if self.trusted_file.exists() else ""
        return [line for line in text.splitlines() if line.strip()]

    def _keep(self, lines: list[str]) -> None:
        private_files.write(self.trusted_file, "".join(f"{line}\n" for line in lines).encode())

    @cached_property
    def _private(self) -> Ed25519PrivateKey:
        if not self._file.exists():
            seed = Ed25519PrivateKey.generate().private_bytes_raw()
            private_files.write(self._file, seed.hex().encode(), overwrite=False)
        try:
            return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(self._file.read_text()))
        except ValueError:
            raise Refusal(f"{self._file} is damaged. Restore it from a backup.") from None


def is_signed_by(public_key: str, message: bytes, signature: bytes) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key.removeprefix(_PREFIX)))
        key.verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True
