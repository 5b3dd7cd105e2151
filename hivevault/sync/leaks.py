"""Looks for secrets in all that a push would send."""

import base64
import binascii
import os
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.host import credentials
from hivevault.host.credentials import Find
from hivevault.host.redaction import Redactor, without_likely_secrets
from hivevault.sync import objects
from hivevault.sync.git import GitError
from hivevault.sync.repository import TRAILER, Repository
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.scanning import digest_of

_MOST_NAMED = 5
_PAYLOAD = re.compile(rb'"payload": ?"([\w+/=]+)"')


class Hit(NamedTuple):
    path: str
    line: int
    find: Find

    @property
    def mark(self) -> str:
        return "s" + digest_of(self.find.value)[:8]

    def __str__(self) -> str:
        place = without_likely_secrets(self.path).replace(os.fsdecode(self.find.value), "…")
        return f"{place}:{self.line}: this looks like {self.find.what} ({self.mark})."


class Leak(Refusal):
    def __init__(self, hits: list[Hit], advice: str = "Take it out and sync again.") -> None:
        super().__init__(
            "Nothing was pushed, so that no secret leaves this machine.\n"
            + "".join(f"{hit}\n" for hit in hits[:_MOST_NAMED])
            + f"{advice} If it is no secret, or no longer valid, add its mark, such as "
            f"{hits[0].mark}, to `not_secrets` in {Kind.SETTINGS}."
        )


class Scanner:
    def __init__(self, known: Mapping[str, str], allowed: Collection[str]) -> None:
        self._redactor = Redactor(known)
        self._allowed = allowed

    def hits(self, path: str, data: bytes) -> Iterator[Hit]:
        """Also in a receipt's envelope, which quotes the brief."""
        parts: list[tuple[int | None, bytes]] = [(None, data)]
        for found in _PAYLOAD.finditer(data):
            with suppress(binascii.Error):
                parts.append((found.start(), base64.b64decode(found[1])))
        for at, part in parts:
            finds = [Find(f"the secret {n}", form) for n, form in self._redactor.found_in(part)]
            finds += credentials.by_shape(part) if b"\0" not in part[:8000] else ()
            for find in dict.fromkeys(finds):
                line = 1 + data.count(b"\n", 0, data.find(find.value) if at is None else at)
                if (hit := Hit(path, line, find)).mark not in self._allowed:
                    yield hit

    def redacted(self, text: str) -> str:
        """For untrusted text that is about to enter the vault."""
        data = self._redactor.data(text.encode(errors="replace"))
        for find in list(credentials.by_shape(data)):
            # A private key may be longer than what was found of it.
            rest = rb"[\s\S]*" if find.value.startswith(b"-----") else b""
            data = re.sub(re.escape(find.value) + rest, b"[redacted]", data)
        return data.decode(errors="replace")


def cleared(repository: Repository, scanner: Scanner, sent: str, head: str, machine: str) -> str:
    """`head`, or one commit in place of those that hold a secret that has since been taken out.

    `sent` is the remote's tip. Raises Leak.
    """
    tainted = _tainted(repository, scanner, sent, head)
    if not tainted:
        return head
    present = _outgoing(repository, sent, f"{head}^{{tree}}")
    if hits := [hit for oid, found in tainted.items() if oid in present for hit in found]:
        raise Leak(hits)
    unsent = repository.run("rev-list", "--first-parent", "--reverse", head, *_not(sent)).split()
    first = bisect_left(
        unsent, True, key=lambda c: not tainted.keys().isdisjoint(_outgoing(repository, sent, c))
    )
    parents = [unsent[first - 1] if first else "", sent]
    beyond_hive = (head, *(f"^{p}" for p in parents if p), "--", ":/", f":(exclude){HIVE}")
    if repository.run(
        "rev-list", "--no-merges", "--invert-grep", f"--grep=^{TRAILER}", *beyond_hive
    ):
        # The person's own commits are not hivevault's to rewrite.
        advice = f"It is in the commit {unsent[first][:10]}. Rewrite your history without it."
        raise Leak([hit for found in tainted.values() for hit in found], advice)
    folded = repository.commit_tree(f"{head}^{{tree}}", parents, "Record edits", machine)
    with repository.turn():
        repository.run("update-ref", f"refs/hivevault-unsent/{head[:10]}", head)
        repository.run("update-ref", "-m", "commit (without a secret)", "HEAD", folded, head)
    return folded


def _tainted(repository: Repository, scanner: Scanner, sent: str, tip: str) -> dict[str, list[Hit]]:
    outgoing, tainted = _outgoing(repository, sent, tip), {}
    for batch in objects.in_batches(repository, list(outgoing)):
        for oid, data in zip(batch, objects.read(repository, batch), strict=True):
            name = outgoing[oid]
            path = repository.in_vault(name) if name else "git"
            hits = [*scanner.hits(path, data), *scanner.hits(path, os.fsencode(name))]
            if hits := [hit for hit in hits if not _is_out_already(repository, sent, name, hit)]:
                tainted[oid] = hits
    return tainted


def _outgoing(repository: Repository, sent: str, tip: str) -> dict[str, str]:
    """The path of each object. A commit has none."""
    lines = repository.top.run("rev-list", "--objects", tip, *_not(sent)).splitlines()
    return dict(line.partition(" ")[::2] for line in lines)


def _not(sent: str) -> list[str]:
    return [f"^{sent}"] if sent else []


def _is_out_already(repository: Repository, sent: str, name: str, hit: Hit) -> bool:
    """As when a phone pushed it. To hold back each later edit of that note would be no use."""
    with suppress(GitError):
        return bool(sent) and hit.find.value in repository.data("cat-file", "-p", f"{sent}:{name}")
    return False
