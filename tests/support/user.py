"""Uses hivevault as a person does: through notes, git and the installed command."""

import base64
import json
import os
import re
import shlex
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from tests.support import forks

COMMAND = str(Path(sys.executable).with_name("hivevault"))


def until(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def note_text(body="", **properties):
    lines = (
        f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in properties.items()
    )
    return f"---\n{''.join(lines)}---\n{body}"


def properties_of(file):
    """Read by another parser than the one under test."""
    return deepcopy(_parsed(file.read_text("utf-8-sig").split("---\n")[1]))


@lru_cache(maxsize=512)
def _parsed(text):
    return YAML(typ="safe", pure=True).load(text) or {}


def envelope_in(receipt):
    return json.loads(re.search(r'\{"payloadType".*\}', receipt.read_text())[0])


def statement_in(receipt):
    return json.loads(base64.b64decode(envelope_in(receipt)["payload"]))


class User:
    def __init__(self, folder, programs, *, may_fork=True):
        self.folder = folder
        self._may_fork = may_fork
        self.home = folder / "home"
        self.vault = self.home / "My vault"
        self.machine = folder / "machine"
        (self.vault / ".obsidian").mkdir(parents=True)
        self.env = {
            "PATH": str(programs),
            "HOME": str(self.home),
            "HIVEVAULT_HOME": str(self.machine),
            "HIVEVAULT_MACHINE": "desk",
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
            "LANG": "C.UTF-8",
        }
        self._daemons = []

    def run(self, *arguments, code=0, through=(), **options):
        options = {"cwd": self.vault, "timeout": 120, **options}
        command = [*through, COMMAND, *map(str, arguments)]
        if self._may_fork and not through and forks.can_run(self.env, options):
            done = forks.run(command, self.env, **options)
        else:
            done = subprocess.run(command, env=self.env, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert code is None or done.returncode == code, done.stdout + done.stderr
        return done

    def run_and_crash_at(self, write, *arguments):
        """Says whether the run lived long enough to be killed."""
        done = forks.run(
            [COMMAND, *(arguments or ["run"])], self.env, self.vault, fatal_write=write
        )
        assert done.returncode in (0, -9), done.stderr
        return done.returncode == -9

    def json(self, *arguments, code=0):
        return json.loads(self.run(*arguments, "--json", code=code).stdout)

    def start(self, arguments, stdin, stdout, stderr):
        command = [COMMAND, *arguments]
        if self._may_fork and forks.can_run(self.env, {}):
            return forks.Fork(command, self.env, self.vault, (stdin, stdout, stderr))
        streams = {"stdin": stdin, "stdout": stdout, "stderr": stderr}
        return subprocess.Popen(command, cwd=self.vault, env=self.env, **streams)

    def watch(self):
        log = self.folder / f"watch-{len(self._daemons)}.log"
        with open(os.devnull) as nothing, log.open("w") as output:
            daemon = self.start(["watch"], nothing, output, output)
        daemon.output = log.read_text
        self._daemons.append(daemon)
        until(lambda: "watching" in daemon.output() or daemon.poll() is not None)
        assert daemon.poll() is None, daemon.output()
        return daemon

    def git(self, *arguments, cwd=None, check=True):
        identity = ["-c", "user.name=Person", "-c", "user.email=person@example.com"]
        command = ["git", *identity, "-c", "core.quotePath=false", *map(str, arguments)]
        options = {"env": self.env, "capture_output": True, "errors": "replace", "check": check}
        return subprocess.run(command, cwd=cwd or self.vault, **options).stdout

    def machine_settings(self, text):
        self.machine.mkdir(exist_ok=True)
        with (self.machine / "settings.toml").open("a") as settings:
            print(text, file=settings)

    def write(self, path, text):
        file = self.vault / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return file

    def settings(self, **properties):
        self.write("Hive/Settings.md", note_text(**{"settle": "0s", **properties}))

    def agent(self, command, name="Ada", body="", **properties):
        text = note_text(body, runtime="command", command=command, **properties)
        return self.write(f"Hive/Agents/{name}.md", text)

    def task(self, title="Report", body="Write it.\n", status="ready", **properties):
        return self.write(f"Hive/Tasks/{title}.md", note_text(body, status=status, **properties))

    def file_of(self, title):
        return self.vault / f"Hive/Tasks/{title}.md"

    def properties(self, title="Report"):
        return properties_of(self.file_of(title))

    def status(self, title="Report"):
        found = re.search(r'(?m)^status: "?([\w-]+)', self.file_of(title).read_text())
        return found and found[1]

    def await_status(self, status, title="Report"):
        until(lambda: self.status(title) == status)

    def set_status(self, status, title="Report"):
        file = self.file_of(title)
        file.write_text(re.sub(r"(?m)^status: .*", f"status: {status}", file.read_text()))

    def edit(self, file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def records(self, folder, title=""):
        files = (self.vault / "Hive" / folder).rglob(f"{title}*.md")
        return sorted(files, key=lambda file: properties_of(file)["number"])

    def runs(self, title=""):
        return [properties_of(file) for file in self.records("Runs", title)]

    def receipts(self, title=""):
        return self.records("Receipts", title)

    def deliverable(self, name):
        (found,) = (self.vault / "Hive/Deliverables").rglob(name)
        return found

    def answer(self, title="Report"):
        return statement_in(self.receipts(title)[-1])["predicate"]["answer"]

    def proposals(self, status="pending"):
        files = sorted((self.vault / "Hive/Proposals").glob("*.md"))
        return [file for file in files if properties_of(file)["status"] == status]

    def proposal(self, kind):
        """The one pending proposal, which must be of that kind."""
        (file,) = self.proposals()
        assert properties_of(file)["kind"] == kind
        return file

    def tick(self, kind, box="Approve"):
        file = self.proposal(kind)
        self.edit(file, f"- [ ] {box}", f"- [x] {box}")
        return file

    def loop(self, name="Loop", body="", **properties):
        return self.write(f"Hive/Loops/{name}.md", note_text(body, **properties))

    def reviewer(self, verdict="accept", name="Rita", before="true", **reply):
        reply = json.dumps({"verdict": verdict, "confidence": 0.9, "reason": "I read it", **reply})
        return self.agent(
            f"{before}; printf %s {shlex.quote(reply)}", name=name, specialties=["review"]
        )

    def signed(self, title=""):
        """What the last receipt says."""
        return statement_in(self.receipts(title)[-1])["predicate"]

    def ledger(self, entry="spent"):
        """Its rows, read without the code under test."""
        files = sorted((self.vault / "Hive/Ledger").rglob("*.md"))
        lines = (line for file in files for line in file.read_text().splitlines())
        heading, _, *rows = [[c.strip() for c in x.split("|")[1:-1]] for x in lines if "|" in x]
        return [dict(zip(heading, row, strict=True)) for row in rows if row[1] == entry]

    def charged(self):
        return sum(Decimal(row["Cost"]) for row in self.ledger())

    def statuses(self):
        return Counter(self.status(file.stem) for file in self.vault.glob("Hive/Tasks/*.md"))

    def snapshot(self):
        """Every file's contents and change time, and the commits."""
        files = (f for f in self.vault.rglob("*") if f.is_file() and ".git" not in f.parts)
        history = self.git("log", "--format=%H", check=False)
        return {f: (f.read_bytes(), f.stat().st_ctime_ns) for f in files}, history

    def everything_stored(self):
        """The vault's files, its history, and what is inside each envelope."""
        files = [contents for contents, _ in self.snapshot()[0].values()]
        statements = [json.dumps(statement_in(receipt)).encode() for receipt in self.receipts()]
        history = self.git("log", "-p", "--text", "--all").encode()
        return b"\n".join([*files, *statements, history])

    def sleepers(self):
        """The `sleep` processes that this user's agents and checks have running."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                home = process.environ().get("HOME", "") if process.name() == "sleep" else ""
                if home.startswith(str(self.machine)):
                    found.append(process)
        return found

    def release(self):
        """Let every agent that runs `WAIT` go on."""
        for workspace in self.machine.glob("vaults/*/workspaces/*"):
            with suppress(FileNotFoundError):
                (workspace / "go").touch()

    def stop_watching(self):
        for daemon in self._daemons:
            daemon.terminate()
            daemon.wait(40)

    def stop_everything(self):
        for daemon in self._daemons:
            daemon.kill()
            daemon.wait()
        for process in self.sleepers():
            with suppress(psutil.Error, OSError):
                os.killpg(os.getpgid(process.pid), 9)
        for daemon in self._daemons:
            assert "Traceback" not in daemon.output(), daemon.output()


def reports(**event):
    """A command with which an agent of the `command` runtime reports usage or a failure."""
    return f"echo {shlex.quote(json.dumps(event))} >> $HIVEVAULT_REPORT"


ANSWER = "echo I have done all that was asked."
WAIT = "until test -e go; do sleep 0.05; done"
