"""Runs an agent, or a check, in the sandbox and returns what it said, free of secrets."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import BinaryIO, TypeVar

from hivevault import runtimes, wording
from hivevault.errors import Refusal
from hivevault.host import processes
from hivevault.host.machine import Machine
from hivevault.host.redaction import Redactor
from hivevault.host.sandbox.base import Job, Sandbox
from hivevault.host.sandbox.toolchains import is_within, own_python
from hivevault.records.agent import Agent
from hivevault.runs import door, xray
from hivevault.runs.brief import Brief
from hivevault.runs.conversation import Conversation, Logged
from hivevault.runs.folders import RunFolder
from hivevault.runs.handover import Handover
from hivevault.runs.recollection import Recollection
from hivevault.runs.turn import Excerpt, Report, Turn, Work
from hivevault.runtimes.base import AccountTrouble, Context, Invocation, Transcript
from hivevault.vault.inert import printable
from hivevault.vault.layout import HIVE

T = TypeVar("T")

MAX_ANSWER = 100_000
MAX_EXCERPT = 4_000
# A reviewer and a planner only answer.
_WITH_TOOLS = ("work", "chat", "subagent")
_MAX_COMMANDS = 1000
_ERRAND_TIMEOUT = 120
# Plugins keep API keys in .obsidian, and .git holds every note that was ever committed.
_NEVER_READ = (".git", ".obsidian", ".trash")


def lacks(agent: Agent, machine: Machine, vault_root: Path) -> str | None:
    """What keeps `agent` from running on this machine, as a sentence with the fix."""
    for name in agent.env:
        if not machine.secrets.has(name):
            return f"{name} is not set. Run `hivevault secret set {name}`, or take it out of `env`."
    for folder in agent.read:
        real = Path(os.path.realpath(vault_root / folder))
        if not real.exists() or not real.is_relative_to(vault_root):
            return f"Its `read` names {folder}, which is not in the vault. Mend {agent.path}."
    return runtimes.named(agent.runtime).lacks(agent, machine)


@dataclass(frozen=True)
class Place:
    workspace: Path
    home: Path
    variables: Mapping[str, str] = field(default_factory=dict)
    writable: Sequence[str] = ()
    is_read_only: bool = False


class Execution:
    """One run's use of the sandbox. It lives in the run's threads and never opens the index."""

    def __init__(
        self,
        machine: Machine,
        sandbox: Sandbox,
        vault_root: Path,
        folder: RunFolder,
        stop: Event,
    ) -> None:
        self.sandbox = sandbox
        self.folder = folder
        self.redactor = Redactor({})
        self.messages: list[Brief] = []
        """What reached the agent while it worked."""
        self._secrets: dict[str, str] = {}
        self._machine = machine
        self._vault_root = vault_root
        self._stop = stop
        self._background = ThreadPoolExecutor(2)

    def in_background(self, job: Callable[[], T]) -> "Future[T]":
        return self._background.submit(job)

    @property
    def is_stopped(self) -> bool:
        return self._stop.is_set()

    def raise_if_stopped(self) -> None:
        if self.is_stopped:
            raise processes.Stopped

    def close(self) -> None:
        """Ends what still runs in the background, whose result nobody needs any more."""
        self._stop.set()
        self._background.shutdown(cancel_futures=True)

    def guard_secrets_of(self, agent: Agent) -> dict[str, str]:
        """From now on they are redacted. Gives them by name."""
        granted = {name: self._machine.secrets.get(name) or "" for name in agent.env}
        self._guard(granted)
        return granted

    def agent(self, turn: Turn, place: Place) -> Work:
        """Raises Refusal if the agent could not be started, and Stopped."""
        agent, runtime = turn.agent, runtimes.named(turn.agent.runtime)
        granted = self.guard_secrets_of(agent)
        place.home.mkdir(parents=True, exist_ok=True)
        earlier = Recollection.kept_in(turn.resumes, agent.runtime)
        if earlier and turn.resumes:
            earlier.restore(turn.resumes, runtime.remembers, place.home)
        told = earlier.told if earlier else ()
        brief = turn.brief.after(told)
        context = Context(
            *(self._machine, place.workspace, place.home, brief.text, granted, turn.timeout),
            resume=earlier.memo if earlier else None,
            errand=self._errand,
            tools=str(door.program_in(place.home)) if turn.role in _WITH_TOOLS else None,
        )
        transcript = runtime.transcript(context)
        finished, shortfall = processes.Finished("cut", 0, b"", b"", 0), None
        try:
            invocation = runtime.prepare(agent, context)
        except AccountTrouble as trouble:
            transcript.failure = trouble.failure
            self.folder.ended_mark.touch()
            self._remember(turn, transcript, told)
        else:
            job = self._agent_job(turn, place, invocation, transcript)
            seen = xray.sources(agent, turn.brief, told, self.redactor.text)
            self.folder.xray(turn.role).write_text(xray.callout(list(seen)), "utf-8", "replace")
            with self._door(context):
                finished, shortfall = self._attend(job, turn, transcript, told)
        failure = transcript.failure
        report = Report(
            self.tidy(transcript.answer, MAX_ANSWER),
            failure and replace(failure, detail=self.tidy(failure.detail, 300)),
            [(self.tidy(c, 2000), ok) for c, ok in transcript.commands[-_MAX_COMMANDS:]],
        )
        return Work(report, self._excerpt(finished, finished.stderr), shortfall)

    def command(self, command: str, place: Place, timeout: float) -> tuple[Excerpt, bytes]:
        """Also gives the whole raw output. It gets no secret and sees no part of the vault."""
        # Of several lines, each must succeed, not only the last.
        options = "-ec" if "\n" in command else "-c"
        argv = ["/bin/sh", "-c", f'exec /bin/sh {options} "$1" 2>&1', "sh", command]
        job = self._job(argv, place, timeout)
        with self._log_for(job, command) as log:
            finished = self.sandbox.run(job, self._stop, Logged(log, self.redactor))
        return self._excerpt(finished, finished.stdout), finished.stdout

    def tidy(self, text: str, most: int) -> str:
        """Redacts before it clips, so that no cut leaves half a secret."""
        return wording.clipped(self.redactor.text(printable(text)).strip(), most)

    def _vault_view(self, agent: Agent, brief: Brief) -> tuple[list[str], list[str]]:
        def real(paths: Iterable[str | Path]) -> list[str]:
            return [os.path.realpath(self._vault_root / path) for path in paths]

        granted, withheld = real(agent.read), real(brief.withheld)
        hidden = [path for path in withheld + real(_NEVER_READ) if os.path.exists(path)]
        (hive,) = real([HIVE])
        if withheld and any(is_within(hive, folder) for folder in granted):
            # Entry by entry, so that a folder of records made during the run stays unseen too.
            granted = [folder for folder in granted if folder != hive] + real(
                Path(hive).glob("[!.]*")
            )
            hidden.append(hive)
        return [path for path in granted if not any(is_within(path, w) for w in withheld)], hidden

    def _guard(self, secrets: Mapping[str, str]) -> None:
        self._secrets |= secrets
        self.redactor = Redactor(self._secrets)

    def _door(self, context: Context) -> AbstractContextManager[None]:
        if not context.tools:
            return nullcontext()
        return door.opened(context.home, self._vault_root, self.folder, self._secrets)

    def _errand(self, invocation: Invocation, home: Path) -> processes.Finished:
        (home / "empty").mkdir(parents=True, exist_ok=True)
        place = Place(home / "empty", home, invocation.variables)
        # Never stopped half-way: a login that was renewed and not saved would be lost.
        job = self._job(invocation.argv, place, _ERRAND_TIMEOUT)
        return self.sandbox.run(
            replace(job, readable=invocation.readable), Event(), processes.Listener()
        )

    def _job(self, argv: Sequence[str], place: Place, timeout: float) -> Job:
        return Job(
            *(argv, self.folder.path.name, place.workspace, place.home, timeout),
            variables=place.variables,
            writable=place.writable,
            is_read_only=place.is_read_only,
        )

    def _agent_job(
        self, turn: Turn, place: Place, invocation: Invocation, transcript: Transcript
    ) -> Job:
        self._guard(invocation.login)
        self._guard({f"login {n}": v for n, v in enumerate(invocation.secrets, len(self._secrets))})
        context = transcript.context
        role = "work" if turn.role == "subagent" else turn.role
        own = {"HIVEVAULT_ROLE": role, "HIVEVAULT_TASK": turn.title}
        own |= {"HIVEVAULT_VAULT": str(self._vault_root)} if turn.agent.read else {}
        own |= {door.PROGRAM: context.tools} if context.tools else {}
        readable, hidden = self._vault_view(turn.agent, turn.brief)
        readable += own_python() if context.tools else []
        if transcript.is_listening:
            self.folder.late_inputs.mkdir(exist_ok=True)
        return replace(
            self._job(invocation.argv, place, turn.timeout),
            variables={**invocation.variables, **context.granted, **invocation.login, **own},
            stdin=transcript.encode(context.brief),
            readable=[*readable, *invocation.readable],
            hidden=hidden,
            read_only=[str(self.folder.late_inputs)] if transcript.is_listening else [],
        )

    def _attend(
        self, job: Job, turn: Turn, transcript: Transcript, told: Sequence[str]
    ) -> tuple[processes.Finished, str | None]:
        """Also gives the cap at which the agent was stopped."""
        finished = processes.Finished("cut", 0, b"", b"", 0)
        with self._log_for(job, f"{turn.agent.title} ({turn.role})") as log:
            attending = Conversation(turn, transcript, log, self.redactor, self._read_out)
            try:
                finished = self.sandbox.run(job, self._stop, attending)
            finally:
                attending.close(finished)
                self.folder.ended_mark.touch()
                failure = transcript.failure
                has_crashed = failure.kind == "crash" if failure else not finished.succeeded
                # The conversation itself may be what it crashed on.
                if not (has_crashed and finished.ending == "exited"):
                    self._remember(turn, transcript, told)
        return finished, attending.shortfall

    def _read_out(self, message: Brief) -> str:
        late = self.folder.late_inputs
        Handover(late.name, late.parent, message.inputs).fetch()
        self.messages.append(message)
        where = f"\nUntil your turn ends, these inputs are in {late}/ instead.\n"
        return message.text + (where if message.inputs else "")

    def _remember(self, turn: Turn, transcript: Transcript, told: Sequence[str]) -> None:
        memo = transcript.memo or transcript.context.resume
        if memo is None or turn.role == "review":
            return
        # An agent that was turned away at once has not read its brief.
        was_told = transcript.usage.tokens and not memo.get("forgets")
        told = [*told, *(turn.brief.digests if was_told else ())]
        paths = runtimes.named(turn.agent.runtime).remembers
        recollection = Recollection(turn.agent.runtime, memo, sorted(set(told)))
        recollection.keep(transcript.context.home, paths, self.folder.path)

    def _log_for(self, job: Job, heading: str) -> BinaryIO:
        self.raise_if_stopped()
        if any(len(word) > 100_000 for word in job.argv):
            raise Refusal("The command is over the limit of 100,000 characters. Use a script.")
        log = self.folder.log.open("ab", buffering=0)
        log.write(f"\n=== {heading} ===\n".encode(errors="replace"))
        return log

    def _excerpt(self, finished: processes.Finished, output: bytes) -> Excerpt:
        text = self.tidy(output.decode(errors="replace"), MAX_EXCERPT)
        return Excerpt(finished.ending, finished.exit_code, round(finished.seconds, 3), text)
