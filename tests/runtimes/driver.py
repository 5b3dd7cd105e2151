"""The harness's other half, which runs where there is only loopback: the server and the turns."""

import json
import os
import sys
import threading
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from unittest import mock

from hivevault import runtimes
from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import Entry
from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.host.sandbox.bubblewrap import Bubblewrap
from hivevault.records.agent import Agent
from hivevault.runs.brief import Brief, Section
from hivevault.runs.execution import Execution, Place, lacks
from hivevault.runs.folders import RunFolder
from hivevault.runs.meter import Meter
from hivevault.runs.turn import Turn
from hivevault.runtimes.base import Failure, Usage
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from tests.support.model_server import Server
from tests.support.user import note_text

_SERVED = {"say", "shell", "tool", "hive"}


@dataclass
class Outcome:
    answer: str
    failure: Failure | None
    commands: list
    usage: Usage
    cost: float
    """As metered, whether charged or notional. 0 where the price was guessed."""
    has_crashed: bool
    was_capped: bool
    log: str
    began_at: float
    ended_at: float
    replies_served: int
    files: list
    """What the workspace holds afterwards, beyond what was planted."""
    heard_of: list
    """The turns whose briefs were in the last request to the model."""
    requests: list = field(default_factory=list)
    """Not in a recording."""

    @classmethod
    def of(cls, fields):
        failure, usage = fields["failure"], Usage(**fields["usage"])
        return cls(**{**fields, "failure": failure and Failure(**failure), "usage": usage})

    @property
    def model_requests(self):
        return [request for request in self.requests if "reply" in request]


def agent_with(properties):
    return Agent.of(Note("Hive/Agents/Ada.md", Kind.AGENT, "", properties, (), 0, 0, 0))


def meter_for(agent, machine, folder=None):
    folder = folder or RunFolder(machine.home, "run", "task")
    folder.path.mkdir(parents=True, exist_ok=True)
    account = runtimes.named(agent.runtime).account(agent, machine)
    return Meter(agent, account, folder, "work")


def cost_on(meter):
    used, is_guessed = meter.reading
    return 0 if is_guessed else float(used.cost + used.notional)


class _Tap:
    """Listens in on the transcript that a runtime makes next."""

    def __init__(self, runtime, reads):
        self.lines, self.files, self._reads = [], {}, reads
        self._runtime = runtime
        runtime.transcript = self._transcript

    def _transcript(self, context):
        del self._runtime.transcript
        self.transcript = transcript = self._runtime.transcript(context)
        hear, hear_error, close = transcript.hear, transcript.hear_error, transcript.close
        transcript.hear = lambda line: self._note("stdout", line) or hear(line)
        transcript.hear_error = lambda line: self._note("stderr", line) or hear_error(line)
        transcript.close = lambda ended: self._copy(context.home) or close(ended)
        return transcript

    def _note(self, stream, line):
        self.lines.append([stream, line.decode("latin-1")])

    def _copy(self, home):
        for file in (file for pattern in self._reads for file in home.glob(pattern)):
            self.files[str(file.relative_to(home))] = file.read_bytes().decode("latin-1")


def _post_when_asked(server, mailbox, message):
    while not any("reply" in request for request in server.requests):
        time.sleep(0.01)
    mailbox.waiting.append(Brief([Section("Comment", message)]))
    while mailbox.waiting:
        time.sleep(0.01)
    server.has_posted.set()


def _additions(workspace, planted):
    given = {entry for path in map(Path, planted) for entry in (path, *path.parents)}
    return sorted(map(str, {file.relative_to(workspace) for file in workspace.rglob("*")} - given))


def _record_as_running(vault, folder, number):
    """The tools serve only a run that the vault knows."""
    run = {"id": folder.path.name, "status": "running", "task_id": "task", "agent": "[[Ada]]"}
    notes = {
        "Tasks/Report": note_text(status="working", id="task"),
        f"Runs/Report {number}": note_text(**run, number=number + 1, attempt=1),
    }
    for path, text in notes.items():
        trees.put(vault, f"Hive/{path}.md", text.encode())


def _take_turn(number, order, server, machine):
    wish, agent, vault = order["turns"][number], agent_with(order["agent"]), Path(order["vault"])
    assert not (missing := lacks(agent, machine, vault)), missing
    server.play({**order["script"], "replies": wish["replies"]})
    folder = RunFolder(machine.home, f"run-{number}", "task")
    place = Place(
        machine.home / "workspace", machine.home / "home", is_read_only="is_read_only" in wish
    )
    trees.remove(place.home)
    folder.scratch.mkdir(parents=True)
    place.workspace.mkdir(exist_ok=True)
    for path, text in wish.get("files", {}).items():
        trees.put(place.workspace, path, text.encode())
    meter = meter_for(agent, machine, folder)
    if "max_tokens" in wish:
        reserved = Amounts(cost=99, tokens=wish["max_tokens"], runs=1, seconds=999)
        meter.held = Entry(meter.key, "", agent.title, "task", reserved)
        meter.refusal = "The cap is reached."
    briefs = [turn.get("brief", "Do the work.") for turn in order["turns"][: number + 1]]
    brief = Brief([Section(f"Turn number {n}", text) for n, text in enumerate(briefs)])
    earlier = folder.path.with_name(f"run-{number - 1}") if number else None
    timeout = wish.get("timeout", 240)
    # A planner gets no tools, which spares most cases the start of a server.
    role = "work" if "tools" in wish else "plan"
    turn = Turn(meter, role, "Report", brief, timeout, timeout, earlier)
    if "message" in wish:
        posting = (server, turn.mailbox, wish["message"])
        threading.Thread(target=_post_when_asked, args=posting, daemon=True).start()
    tap, began_at = _Tap(runtimes.named(agent.runtime), order["reads"]), time.time()
    sandbox = Bubblewrap(machine.settings, [machine.home, vault])
    if wish.get("tools") == "working":
        _record_as_running(vault, folder, number)
    # No Python starts with this. The server inherits it, and the sandbox does not.
    with mock.patch.dict(
        os.environ, {"PYTHONHOME": "/gone"} if wish.get("tools") == "broken" else {}
    ):
        work = Execution(machine, sandbox, vault, folder, threading.Event()).agent(turn, place)

    asked = [request for request in server.requests if "reply" in request]
    last = json.dumps(asked[-1:])
    outcome = Outcome(
        *(work.report.answer, work.report.failure, work.report.commands, tap.transcript.usage),
        *(cost_on(meter), work.has_crashed, bool(work.shortfall)),
        log=folder.log.read_text() if folder.log.exists() else "",
        began_at=began_at,
        ended_at=time.time(),
        replies_served=sum(bool(_SERVED & set(r["reply"])) for r in asked),
        files=_additions(place.workspace, wish.get("files", {})),
        heard_of=[n for n in range(number + 1) if f"Turn number {n}" in last],
        requests=list(server.requests),
    )
    ended = [work.process.ending, work.process.exit_code]
    heard = {"lines": tap.lines, "files": tap.files, "ended": ended}
    return {"outcome": asdict(outcome), "max_tokens": wish.get("max_tokens"), **heard}


if __name__ == "__main__":
    order, server, machine = json.load(sys.stdin), Server(), Machine.here()
    results = [_take_turn(n, order, server, machine) for n in range(len(order["turns"]))]
    json.dump(results, sys.stdout)
