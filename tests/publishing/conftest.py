import json

import pytest

from tests.support.projects import Repository


class Published(Repository):
    """A checkout with a bare remote beside it. Its check fails on a file named `broken`."""

    def __init__(self, user):
        files = {"a.txt": "a\n", "b.txt": "b\n", ".gitignore": "*.log\n"}
        super().__init__(user, files, ["test ! -e broken"])
        self.remote = user.home / "remote.git"
        self.git("init", "-q", "--bare", "-b", "main", self.remote)
        self.git("remote", "add", "origin", self.remote)
        self.git("push", "-q", "origin", "main")

    def publish(self, *arguments, code=0, cwd=None):
        command = ("--vault", self.user.vault, "publish", "--json", *arguments)
        return json.loads(self.user.run(*command, code=code, cwd=cwd or self.path).stdout)

    def unchecked(self):
        """For a scenario that is not about the checks, which are slow."""
        self.describe()

    def refusal(self, *arguments, cwd=None):
        command = ("--vault", self.user.vault, "publish", *arguments)
        return self.user.run(*command, code=1, cwd=cwd or self.path).stderr

    def write(self, files, folder=None):
        for name, text in files.items():
            ((folder or self.path) / name).write_text(text)

    def branch(self, name, *commits, start="main"):
        self.git("switch", "-qc", name, start)
        for files in commits:
            self.commit(files)
        self.git("switch", "-q", "main")

    def worktree(self, name, *options):
        folder = self.user.home / name
        self.git("worktree", "add", "-q", *options, folder)
        return folder

    def colleague(self, files):
        """A clone with a commit that is yet to be pushed."""
        clone = self.user.home / "colleague"
        self.git("clone", "-q", self.remote, clone)
        self.write(files, clone)
        self.git("-C", clone, "add", ".")
        self.git("-C", clone, "commit", "-qm", "Theirs")
        return clone

    def hook(self, name, script, git_dir=None):
        file = (git_dir or self.path / ".git") / "hooks" / name
        file.write_text(f"#!/bin/sh\n{script}\n")
        file.chmod(0o755)

    def there(self, *arguments):
        return self.git("-C", self.remote, *arguments)

    def added(self):
        """The files that the remote has gained."""
        names = self.there("ls-tree", "-r", "-z", "--name-only", "main").split("\0")[:-1]
        return set(names) - {"a.txt", "b.txt", ".gitignore"}

    @staticmethod
    def left_out(report):
        return {entry["what"].rpartition("/home/")[2]: entry["why"] for entry in report["left_out"]}


@pytest.fixture
def code(user):
    return Published(user)
