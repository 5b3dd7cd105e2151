"""The commits that the remote branch does not have yet."""

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from hivevault.sync.git import Git


class Commit(NamedTuple):
    first_parent: str
    authorship: str
    """The author's address, the time and the subject, which a rebase or cherry-pick keeps."""


class File(NamedTuple):
    commit: str
    path: str
    mode: str
    """All zeros if the commit deletes it."""
    oid: str


class History:
    def __init__(self, git: Git, sent: str) -> None:
        """`sent` is the remote's tip, or empty."""
        self.git = git
        self.sent = sent
        self._known: dict[str, dict[str, Commit]] = {}

    def contains(self, commit: str, ancestor: str) -> bool:
        return commit == ancestor or self.git.succeeds(
            "merge-base", "--is-ancestor", ancestor, commit
        )

    def outgoing(self, tip: str) -> dict[str, Commit]:
        if tip not in self._known:
            self._known[tip] = self.outgoing_from([tip])
        return self._known[tip]

    def outgoing_from(self, tips: Iterable[str]) -> dict[str, Commit]:
        """Tips that this repository does not have are passed over."""
        if not (lines := [tip for tip in tips if tip and tip != self.sent]):
            return {}
        lines += [f"^{self.sent}"] if self.sent else []
        listing = self.git.run(
            *("rev-list", "--no-commit-header", "--format=%H %P%x00%ae %at %s"),
            *("--ignore-missing", "--stdin"),
            feed=_lines(lines),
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


def files_in(git: Git, commits: list[str]) -> Iterator[File]:
    """Each file that differs from all of a commit's parents."""
    options = ("--stdin", "-r", "-c", "--raw", "--root", "-z", "--no-renames", "--no-abbrev")
    listing = git.run("diff-tree", *options, feed=_lines(commits)) if commits else ""
    fields, commit = iter(listing.split("\0")[:-1]), ""
    for field in fields:
        if field.startswith(":"):
            words = field.split()
            yield File(commit, next(fields), words[len(words) // 2 - 1], words[-2])
        else:
            commit = field


def paths_between(git: Git, old: str, new: str) -> set[str]:
    listing = git.run("diff-tree", "-r", "-z", "--name-only", "--no-renames", old, new)
    return set(listing.split("\0")[:-1])


def _lines(names: list[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
