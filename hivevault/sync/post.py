"""Carries a parcel between machines on a ref of its own, outside the vault's history."""

import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hivevault.errors import Refusal
from hivevault.sync.git import Git, GitError, Patience
from hivevault.sync.link import Link
from hivevault.sync.remote import NO_PROMPTS, own_refs, unreachable
from hivevault.sync.repository import Repository

_FILE = "parcel.tar"
# A remote with no refspec, so that git keeps no ref to objects that are about to be deleted.
_REMOTE, _ADDRESS = "hivevault-parcels", "HIVEVAULT_PARCELS_URL"


def handled(local: Path) -> list[str]:
    """The runs whose parcels this machine has sent or fetched, and not yet removed."""
    return sorted(mark.name for mark in _marks(local).glob("r-*"))


class Post:
    """For any thread. A parcel is named by the run that sent it."""

    def __init__(self, repository: Repository, local: Path, link: Link, prefix: str) -> None:
        self._repository = repository
        self._marks = _marks(local)
        self._remote = link.remote
        self._refs = f"{own_refs(link, prefix)}/parcels"

    def send(self, run_id: str, data: bytes, machine: str, patience: Patience) -> str:
        """Gives its commit. Raises GitError."""
        self._mark(run_id)
        with self._keeping_nothing() as git:
            blob = git.run("hash-object", "-w", "--stdin", feed=data)
            tree = git.run("mktree", feed=f"100644 blob {blob}\t{_FILE}\n".encode())
            commit = git.commit_tree(tree, [], "For review", machine)
            self._push(git, [f"{commit}:{self._refs}/{run_id}"], patience)
        return commit

    def fetch(self, run_id: str, commit: str, most_bytes: int, patience: Patience) -> bytes:
        """Raises Unreachable, or a Refusal if the ref does not hold that commit."""
        self._mark(run_id)
        ref, blob = f"{self._refs}/{run_id}", f"{commit}:{_FILE}"
        with self._keeping_nothing() as git:
            options = ("-q", "--no-tags", "--no-write-fetch-head", "--no-auto-gc")
            try:
                listed = self._ask(git, "ls-remote", _REMOTE, ref, patience=patience).split()
                if listed != [commit, ref]:
                    raise Refusal(f"It is not at {ref} on the remote as it was sent.")
                self._ask(git, "fetch", *options, _REMOTE, ref, patience=patience)
            except GitError as error:
                raise unreachable(f"The remote {self._remote}", error) from None
            if int(git.run("cat-file", "-s", blob)) > most_bytes:
                raise Refusal("It is too large.")
            return git.data("cat-file", "blob", blob)

    def remove(self, run_ids: Collection[str], patience: Patience) -> None:
        """What cannot be removed now stays among those `handled`."""
        if not run_ids:
            return
        with suppress(GitError):
            self._push(self._repository, [f":{self._refs}/{name}" for name in run_ids], patience)
            for name in run_ids:
                (self._marks / name).unlink(missing_ok=True)

    def _mark(self, run_id: str) -> None:
        self._marks.mkdir(exist_ok=True)
        (self._marks / run_id).touch()

    def _push(self, git: Git, refspecs: list[str], patience: Patience) -> None:
        self._ask(git, "push", "-q", "--no-follow-tags", _REMOTE, *refspecs, patience=patience)

    def _ask(self, git: Git, command: str, *arguments: str, patience: Patience) -> str:
        """The address may hold a password, so it stays off the command line."""
        is_push = command == "push"
        address = git.run("remote", "get-url", *["--push"] * is_push, self._remote)
        return git.with_variables(**NO_PROMPTS, **{_ADDRESS: address}).run(
            *(f"--config-env=remote.{_REMOTE}.url={_ADDRESS}", command, *arguments),
            patience=patience,
            with_hooks=is_push,
        )

    @contextmanager
    def _keeping_nothing(self) -> Iterator[Repository]:
        """The vault's repository, with new objects going to a folder that is then deleted."""
        own = self._repository.run("rev-parse", "--path-format=absolute", "--git-path", "objects")
        with tempfile.TemporaryDirectory(prefix="hivevault-") as objects:
            Path(objects, "info").mkdir()
            Path(objects, "info/alternates").write_text(f"{own}\n", errors="surrogateescape")
            yield self._repository.with_variables(GIT_OBJECT_DIRECTORY=objects)


def _marks(local: Path) -> Path:
    return local / "parcels"
