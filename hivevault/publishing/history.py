"""The commits that the remote branch does not have yet."""

from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from hivevault.sync.git import Git


class Commit(NamedTuple):
    first_parent: str
    authorship: str
    """The author's address, the time and the subject, which a rebase or cherry-pick keeps."""


class History:
    def __init__(self, git: Git, sent: str) -> None:
        """`sent` is the remote's tip, or empty."""
        self.git = git
        self.sent = sent
        self._known: dict[str, dict[str, Commit]] = {}

    def contains(self, commit: str, ancestor: str) -> bool:
        return self.git.succeeds("merge-base", "--is-ancestor", ancestor, commit)

    def outgoing(self, tip: str) -> dict[str, Commit]:
        if tip not in self._known:
            self._known[tip] = self.outgoing_from([tip])
        return self._known[tip]

    def outgoing_from(self, tips: Iterable[str]) -> dict[str, Commit]:
        """Tips that this repository does not have are passed over."""
        lines = [*filter(None, tips), *([f"^{self.sent}"] if self.sent else [])]
        listing = self.git.run(
            *("rev-list", "--no-commit-header", "--format=%H %P%x00%ae %at %s"),
            *("--ignore-missing", "--stdin"),
            feed="".join(f"{line}\n" for line in lines).encode(),
        )
        rows = (line.partition("\0") for line in listing.split("\n") if line)
        return {ids.split(" ")[0]: Commit(ids.split(" ")[1], rest) for ids, _, rest in rows}


def line_from(tip: str, commits: Mapping[str, Commit], ends: Container[str] = ()) -> list[str]:
    """`tip` and its first parents, as far as they are among `commits` and not among `ends`."""
    line = []
    while tip in commits and tip not in ends:
        line.append(tip)
        tip = commits[tip].first_parent
    return line
