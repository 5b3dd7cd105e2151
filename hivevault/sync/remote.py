"""Fetches from and pushes to the remote that a vault syncs with."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from hivevault.host.patience import alongside
from hivevault.sync.git import Git, GitBusy, GitError, Patience
from hivevault.sync.link import Link, current_branch
from hivevault.sync.repository import Repository

# Each would open a dialog, and wait for an answer for ever.
NO_PROMPTS = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_USUAL_BRANCHES = ("main", "master")
_SEEN_CLAIMS = "refs/hivevault-seen/claims"
_WANTS_A_PASSWORD = r"terminal prompts disabled|Permission denied \(|Authentication failed|Host key"


class Unreachable(GitError):
    pass


class Tips(NamedTuple):
    """Each is empty where there is none."""

    head: str
    branch: str
    claims: str
    claims_text: str


class Remote:
    def __init__(self, repository: Repository, link: Link, prefix: str, patience: Patience) -> None:
        self.link = link
        self.refs = own_refs(link, prefix)
        self._repository = repository
        self._git = repository.with_variables(**NO_PROMPTS)
        self.patience = patience

    def fetch(self, meanwhile: Callable[[], object] = lambda: None) -> Tips:
        remote, branch, theirs = self.link
        if current_branch(self._repository) != branch:
            raise GitBusy(f"Another branch than {branch} is checked out.")
        own, seen = f"refs/heads/{branch}", f"refs/remotes/{remote}/{theirs}"
        # As patterns, since git takes a ref that is named outright and missing for an error.
        refspecs = f"+refs/heads/{theirs}*:{seen}*", f"+{self.refs}/claims*:{_SEEN_CLAIMS}*"
        with alongside(lambda: self._download(*refspecs)):
            meanwhile()
        form = "--format=%(refname) %(objectname) %(contents:body)%00"
        listing = self._repository.run("for-each-ref", form, own, seen, _SEEN_CLAIMS)
        found = {
            row[0]: row[1:] for e in listing.split("\0")[:-1] if (row := e.lstrip().split(" ", 2))
        }
        head, tip, claims = (found.get(ref, ["", ""]) for ref in (own, seen, _SEEN_CLAIMS))
        return Tips(head[0], tip[0], *claims)

    def _download(self, *refspecs: str) -> None:
        options = ("-q", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
        try:
            self._git.run("fetch", *options, self.link.remote, *refspecs, patience=self.patience)
        except GitBusy:
            raise
        except GitError as error:
            raise unreachable(f"The remote {self.link.remote}", error) from None

    def push(self, tip: str, refs: dict[str, tuple[str, str]]) -> None:
        """All or nothing, and the branch only forward. `refs` has what each was and is to be."""
        names = {name: f"{self.refs}/{name}" for name in refs}
        # The person's own hook may scan what goes out, or upload large files.
        self._git.run(
            *("push", "-q", "--no-follow-tags", *(["--atomic"] if refs else [])),
            *(f"--force-with-lease={names[name]}:{old}" for name, (old, _) in refs.items()),
            *(self.link.remote, f"{tip}:refs/heads/{self.link.remote_branch}"),
            *(f"{new}:{names[name]}" for name, (_, new) in refs.items()),
            patience=self.patience,
            with_hooks=True,
        )


def address(typed: str) -> str:
    """A folder is named in full, since git will look for it from the vault."""
    return os.path.abspath(typed) if os.path.exists(typed) else typed


def own_refs(link: Link, prefix: str) -> str:
    """Where this vault's own refs are on the remote."""
    return f"{prefix.rstrip('/')}/{link.remote_branch}"


def with_upstream(repository: Repository, link: Link) -> Link:
    """Records one for a branch that has none. Two devices may differ on `main` and `master`."""
    if repository.succeeds("config", f"branch.{link.branch}.merge"):
        return link
    if link.branch in _USUAL_BRANCHES:
        there = branches_on(repository, link.remote)
        found = (name for name in (link.branch, *_USUAL_BRANCHES) if name in there)
        link = link._replace(remote_branch=next(found, link.branch))
    repository.run("config", f"branch.{link.branch}.remote", link.remote)
    repository.run("config", f"branch.{link.branch}.merge", f"refs/heads/{link.remote_branch}")
    return link


def branches_on(repository: Git, remote: str) -> list[str]:
    git = repository.with_variables(**NO_PROMPTS)
    try:
        words = git.run("ls-remote", "--heads", "--", remote, patience=lambda: 20).split()
    except GitError as error:
        raise unreachable("The remote", error) from None
    return [ref.removeprefix("refs/heads/") for ref in words[1::2]]


def unreachable(what: str, error: GitError) -> Unreachable:
    said = re.sub(r"(?<=://)[^/\s@]+@", "", str(error))
    advice = " hivevault never asks for a password: set up an SSH key or a credential helper."
    wants_password = re.search(_WANTS_A_PASSWORD, said)
    return Unreachable(f"{what} cannot be reached. {said}{advice if wants_password else ''}")
