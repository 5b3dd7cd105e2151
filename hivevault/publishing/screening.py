"""Finds what must not leave this machine: secrets, and files too large to be searched for them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from hivevault import wording
from hivevault.host.credentials import Find
from hivevault.publishing.history import History, files_in
from hivevault.sync import objects
from hivevault.sync.git import GitError
from hivevault.sync.leaks import Hit
from hivevault.sync.terms import Terms
from hivevault.vault.layout import Kind

MAX_FILE = 100 * wording.MB
SUBMODULE = "160000"
# A password has no shape to be known by, so these are known by their names.
_KEEPS_SECRETS = re.compile(
    r"(?i)(?:^|/)(?:\.env(?:\.[^/]+)?|[^/]+\.(?:env|p12|pfx)|\.netrc|\.pgpass|\.pypirc"
    r"|\.git-credentials|\.aws/credentials)\Z"
)
_IS_A_PATTERN = re.compile(r"(?i)(?:^|[./])(?:example|sample|template|dist|defaults?)(?:\.\w+)?\Z")


class Screen:
    def __init__(self, terms: Terms) -> None:
        self.scanner = terms.scanner()
        self._allowed = terms.not_secrets
        self._found: dict[tuple[str, str], str | None] = {}

    def objection_to_file(self, history: History, path: str, data: bytes) -> str | None:
        hits = [*self.scanner.hits(path, data), *self.scanner.hits(path, os.fsencode(path))]
        if hit := next((hit for hit in hits if not _is_out_already(history, hit)), None):
            return _advised(hit)
        hit = Hit(path, 1, Find("a file of secrets", f"file {path}".encode(errors="replace")))
        if not data.strip() or not _KEEPS_SECRETS.search(path) or _IS_A_PATTERN.search(path):
            return None
        is_out = history.sent and history.git.succeeds("cat-file", "-e", f"{history.sent}:{path}")
        return None if is_out or hit.mark in self._allowed else _advised(hit)

    def objection_to(self, history: History, tip: str) -> str | None:
        """To any outgoing commit, so also to a secret that a later one takes out."""
        self.search(history, commits := history.outgoing(tip))
        for commit in reversed(commits):
            if found := self._found[history.sent, commit]:
                return f"The commit {commit[:10]} must be rewritten first. {found}"
        return None

    def search(self, history: History, commits: Collection[str]) -> None:
        """Many at once are quicker than each branch's by themselves."""
        if not (new := [c for c in commits if (history.sent, c) not in self._found]):
            return
        self._found |= {(history.sent, commit): None for commit in new}
        uses: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for commit in new:
            uses[commit].append((commit, "message"))
        for file in files_in(history.git, new):
            if int(file.mode) and file.mode != SUBMODULE:
                uses[file.oid].append((file.commit, file.path))
        for oid, content in _contents(history, list(uses)):
            for commit, path in uses[oid]:
                self._found[history.sent, commit] = self._found[history.sent, commit] or (
                    too_large(path, content)
                    if isinstance(content, int)
                    else self.objection_to_file(history, path, content)
                )


def too_large(path: str, size: int) -> str:
    return (
        f"{path} has {wording.size(size)}, and no more than {wording.size(MAX_FILE)} is searched "
        "for secrets. Have git ignore it, or commit and push it yourself."
    )


def _advised(hit: Hit) -> str:
    return f"{hit} If it is no secret, add that mark to `not_secrets` in {Kind.SETTINGS}."


def _contents(history: History, oids: list[str]) -> Iterator[tuple[str, bytes | int]]:
    """Of an object that is too large, only the size."""
    sizes = objects.sizes(history.git, oids)
    yield from ((oid, size) for oid, size in sizes.items() if size > MAX_FILE)
    for batch in objects.batched({oid: size for oid, size in sizes.items() if size <= MAX_FILE}):
        yield from zip(batch, objects.read(history.git, batch), strict=True)


def _is_out_already(history: History, hit: Hit) -> bool:
    """To hold back each later edit of a file whose secret the remote has would be no use."""
    with suppress(GitError):
        search = ("grep", "-q", "-F", "--all-match", "-f", "-", history.sent, "--")
        return bool(history.sent) and not history.git.run(*search, feed=hit.find.value)
    return False
