"""What the entries share that any process may add: calls to providers, and revenue."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote

from hivevault.errors import Refusal
from hivevault.governance.entries import book_of
from hivevault.governance.ledger import Ledger
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.writing import one_at_a_time

_LONGEST_KEY = 200


def key_in(kind: str, company_id: str, given: str) -> str:
    """Companies do not share keys, and no key can end its cell or act in Obsidian."""
    if not given.strip() or len(given) > _LONGEST_KEY:
        raise Refusal(f"A key has 1 to {_LONGEST_KEY} characters. Give one that names this alone.")
    return f"{book_of(kind, company_id)} {quote(given, safe='', errors='surrogateescape')}"


@contextmanager
def turn(hive: Hive) -> Iterator[Ledger]:
    """Processes queue, where a crowd would otherwise keep making each other decide again."""
    (folder := hive.local / "booking").mkdir(exist_ok=True)
    with one_at_a_time(folder):
        hive.vault.refresh(Kind.LEDGER)
        yield Ledger(hive)
