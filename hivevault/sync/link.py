"""Which remote a vault syncs with. Only a person's `sync` or `join` links the two."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from hivevault.errors import Refusal
from hivevault.host import private_files
from hivevault.sync.repository import Repository

_LINK = "sync.json"


class Link(NamedTuple):
    remote: str
    branch: str
    remote_branch: str

    @classmethod
    def kept_in(cls, local: Path) -> "Link | None":
        file = local / _LINK
        return cls(*json.loads(file.read_bytes())) if file.exists() else None

    @classmethod
    def of(cls, repository: Repository) -> "Link":
        """The branch's upstream, else `origin`, else the only remote."""
        if not (branch := current_branch(repository)):
            raise Refusal("The vault's repository is on no branch. Check one out.")
        entries = repository.run("config", "--list", "-z").split("\0")
        config = dict(entry.partition("\n")[::2] for entry in entries)
        remotes = [found[1] for key in config if (found := re.fullmatch(r"remote\.(.+)\.url", key))]
        if (remote := config.get(f"branch.{branch}.remote", "")) in remotes:
            merge = config.get(f"branch.{branch}.merge", branch)
            return cls(remote, branch, merge.removeprefix("refs/heads/"))
        if "origin" in remotes or len(remotes) == 1:
            return cls("origin" if "origin" in remotes else remotes[0], branch, branch)
        advice = "`git branch --set-upstream-to`" if remotes else "`hivevault sync URL`"
        raise Refusal(f"The vault has no remote to sync with. Name a private one with {advice}.")

    def keep_in(self, local: Path) -> None:
        if self != self.kept_in(local):
            private_files.write(local / _LINK, json.dumps(self).encode())

    @staticmethod
    def forget_in(local: Path) -> None:
        (local / _LINK).unlink(missing_ok=True)


def current_branch(repository: Repository) -> str:
    """Empty on a detached head."""
    return repository.run("branch", "--show-current")
