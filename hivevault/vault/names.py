"""Titles, ids and file names that hold on every device a vault is synced to."""

import os
import re
import unicodedata
from hashlib import sha256

_ID_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
# What breaks a link, and what Windows and Android refuse in a file name.
_UNSAFE = r'[#|^\[\]\\/:*?"<>`\x00-\x1f\x7f-\x9f\ud800-\udfff]|%%'
_RESERVED = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"


def new_id(prefix: str) -> str:
    """50 random bits behind a letter, so that no YAML reader takes an id for a number."""
    return _id(prefix, os.urandom(10))


def id_from(prefix: str, text: str) -> str:
    """For what must get the same id each time, and on every machine."""
    return _id(prefix, sha256(text.encode(errors="replace")).digest()[:10])


def _id(prefix: str, bits: bytes) -> str:
    return f"{prefix}-" + "".join(_ID_LETTERS[byte % 32] for byte in bits)


def fold(text: str) -> str:
    """The form in which names are compared: devices differ in case and in Unicode form."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFC", text.casefold())


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))


def title_of(path: str) -> str:
    folder, _, name = path.rpartition("/")
    if name == "SKILL.md":
        name = folder.rpartition("/")[2]
    return unicodedata.normalize("NFC", name[:-3] if is_note(name) else name)


def is_note(name: str) -> bool:
    return name[-3:].lower() == ".md"


def safe_file_name(text: str, most_bytes: int = 200) -> str:
    name = " ".join(re.sub(_UNSAFE, " ", unicodedata.normalize("NFC", text)).split())
    name = name.encode()[:most_bytes].decode(errors="ignore").rstrip(". ")
    return f"_{name}" if re.fullmatch(_RESERVED, name) else name


def safe_title(text: str, most_bytes: int = 200) -> str:
    """A leading dot would hide the note from Obsidian."""
    return safe_file_name(text, most_bytes).lstrip(". ")


def title_from(line: str) -> str:
    """Its first words."""
    line = re.sub(r"(?<=\b[CF])#", " sharp", line)
    return safe_title(line if len(line) <= 70 else line[:70].rsplit(" ", 1)[0])


def name_with_id(title: str, note_id: str) -> str:
    """For a record of something: readable, and unique in the vault."""
    return f"{safe_title(title, 100)} {note_id}".strip()


def slug(title: str) -> str:
    """For a branch's name."""
    return "-".join(re.findall(r"[a-z0-9]+", fold(title)))[:40].strip("-") or "task"
