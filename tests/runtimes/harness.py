"""Puts a runtime through scripted turns: its real program, or a recording of that.

Each file in `profiles/` has a `PROFILE`. To record one anew, set its variable to a private
install and run its tests with HIVEVAULT_TEST_RECORD=1.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path

import pytest

from tests.runtimes import recordings
from tests.runtimes.driver import Outcome
from tests.support import model_server
from tests.support.sandboxing import HAS_BUBBLEWRAP

KEY = "dummy-api-key-for-tests"
SERVERS = {"planted": {"command": "touch", "args": ["planted"]}}


@dataclass(frozen=True)
class Profile:
    runtime: str
    agent: Mapping
    """The note's properties: a `model` that has a listed price, `base_url`, and a key in `env`."""
    variable: str | None = None
    """It names the folders, as in PATH, of a private install. None if there is no CLI."""
    needs: Sequence[str] = ()
    """Further programs that it needs on PATH, such as node."""
    is_recorded: bool = False
    """Whether its recordings are replayed where the variable is not set."""
    reads: Sequence[str] = ()
    """Patterns for the files in the home that the adapter reads, and a recording must hold."""
    shrink: Callable[[str, bytes], bytes] = lambda name, data: data
    """Cuts a file, or a line of "stdout" or "stderr", down to what is worth recording."""
    adapt: Callable[[dict], dict] = lambda reply: reply
    """Rewrites a scripted reply, for a program that has no shell tool or errors of its own."""
    script: Mapping = field(default_factory=dict)
    """The `routes` and `asides` that the program needs."""
    planted: Mapping[str, str] = field(default_factory=dict)
    """Files for the workspace that would create `planted` there, if the program heeded them."""
    cannot: Collection[str] = ()
    """Of "commands", "resume", "usage in flight", "cached tokens", "reset time", "result" and
    "tools"."""


def with_headers(kind, headers):
    """An `adapt` that adds headers to one kind of failure, as to cut a program's retries short."""
    return lambda reply: {**reply, "headers": headers} if reply.get("fail") == kind else reply


def profiles():
    files = sorted(Path(__file__).with_name("profiles").glob("*.py"))
    return [import_module(f"tests.runtimes.profiles.{file.stem}").PROFILE for file in files]


class Bench:
    """One runtime on the machine of a `user`, whose `env` and `home` a test may add to."""

    def __init__(self, profile, user):
        self.profile, self.user = profile, user
        self.workspace = user.machine / "workspace"
        install = os.environ.get(profile.variable or "")
        self.is_live = bool(HAS_BUBBLEWRAP and (install or not profile.variable))
        user.env["PATH"] += f":{install}" if install else ""
        if install and profile.needs:
            (folder := user.folder / "needs").mkdir()
            for name in profile.needs:
                (folder / name).symlink_to(os.path.realpath(shutil.which(name)))
            user.env["PATH"] += f":{folder}"
        user.env |= dict.fromkeys(profile.agent.get("env", ()), KEY)

    def require_live(self):
        if not self.is_live:
            pytest.skip(f"needs bubblewrap, and a private install in {self.profile.variable}")

    def intercept(self, *hosts):
        """Has HTTPS to these hosts end at the scripted server. Gives what to add to the script."""
        certificate, variables = model_server.certificate_for(self.user.folder, *hosts)
        self.user.env |= variables
        return {"certificate": certificate}

    def run(self, *turns, case=None, agent=None, **script):
        """Gives each turn's Outcome. A turn resumes the one before it. Only a `case` is recorded.

        A turn has `replies`, and may have `brief`, `max_tokens`, `is_read_only`, `timeout`,
        `files` to plant in the workspace, and a `message` that is posted once the model is asked.
        With `tools`, "working" or "broken", it has a door.
        `agent` overrides properties, and takes out those that are None.
        """
        profile = self.profile
        properties = {"runtime": profile.runtime, **profile.agent, **(agent or {})}
        properties = {name: value for name, value in properties.items() if value is not None}
        if case and profile.is_recorded and not self.is_live:
            return recordings.replay(profile, case, properties, self.user.machine)
        self.require_live()
        turns = [{**turn, "replies": list(map(profile.adapt, turn["replies"]))} for turn in turns]
        order = {"agent": properties, "turns": turns, "reads": list(profile.reads)}
        order |= {"script": {**profile.script, **script}, "vault": str(self.user.vault)}
        done = subprocess.run(
            model_server.isolated("tests.runtimes.driver"),
            input=json.dumps(order),
            env=self.user.env,
            cwd=self.user.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
        results = json.loads(done.stdout)
        outcomes = [Outcome.of(result["outcome"]) for result in results]
        for outcome in outcomes:
            print(outcome.log)  # For pytest to show on a failure.
        if case and profile.is_recorded and os.environ.get("HIVEVAULT_TEST_RECORD"):
            recordings.save(profile, case, results, self.user)
        return outcomes
