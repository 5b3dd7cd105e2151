"""The built-in agent, `model_agent/`, on a hosted API or a local server."""

import json
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.host.sandbox.toolchains import own_python
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, counting, failures
from hivevault.runtimes.base import (
    Account,
    Context,
    Failure,
    Invocation,
    Runtime,
    Transcript,
    Usage,
)
from hivevault.runtimes.json_lines import Event, EventTranscript, amount, pick
from hivevault.runtimes.model_keys import key_names

_HISTORY = "history.json"
_PROGRAM = Path(__file__).with_name("model_agent")
_LIBRARIES = {"anthropic": "anthropic", "google": "google.genai"}
_HOSTED = ("anthropic", "openai", "google", "openrouter")
_LOCAL_PORTS = {"ollama": 11434, "llamacpp": 8080, "lmstudio": 1234}
_COUNTS = ("input", "output", "cache_read", "cache_write")
_START = "import sys; sys.path += sys.argv[2:]; import model_agent.program as p; sys.exit(p.main())"


class Model(Runtime):
    program: str | None = None
    remembers: Sequence[str] = (_HISTORY,)

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        provider, name = _named(agent)
        if not (provider and name):
            return f"Give {agent.path} a `model` as `provider:name`, such as `ollama:qwen3`."
        if not _base_url(agent) and provider not in _HOSTED:
            known = ", ".join([*_HOSTED, *_LOCAL_PORTS])
            return f"Give {agent.path} the `base_url` of {provider}, or a `model` of {known}."
        if not _base_url(agent) and not _key(agent):
            return f"List {key_names(provider)[0]} under `env` in {agent.path}."
        if not all(map(_is_installed, ("pydantic_ai", _LIBRARIES.get(provider, "openai")))):
            return "The `model` extra is not installed. Run `pip install 'hivevault[model]'`."
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        return accounts.by_key(replace(agent, base_url=_base_url(agent)), _key(agent))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        # A copy, since an editable install keeps the original in a folder of the person's.
        folder = context.home / "program"
        trees.remove(folder)
        for file in _PROGRAM.glob("*.py"):
            trees.put(context.home, f"{folder.name}/{_PROGRAM.name}/{file.name}", file.read_bytes())
        provider, name = _named(agent)
        settings = json.dumps(
            {"provider": provider, "name": name, "base_url": _base_url(agent), "key": _key(agent)}
            | {"history": str(context.home / _HISTORY), "resume": bool(context.resume)}
            | {"tools": context.tools}
        )
        python = os.path.realpath(sys.executable)
        libraries = [os.path.realpath(path) for path in sys.path if path.endswith("-packages")]
        # With -I -S, no module of the workspace and no .pth file is loaded.
        argv = [python, "-I", "-S", "-c", _START, settings, str(folder), *libraries]
        return Invocation(argv, readable=[*own_python(), *libraries])

    def transcript(self, context: Context) -> Transcript:
        return _Transcript(context)


def _named(agent: Agent) -> tuple[str, str]:
    provider, _, name = (agent.model or "").partition(":")
    return provider.strip().lower(), name.strip()


def _base_url(agent: Agent) -> str | None:
    port = _LOCAL_PORTS.get(_named(agent)[0])
    if not agent.base_url:
        return f"http://127.0.0.1:{port}/v1" if port else None
    # These servers announce their address without the path.
    address = agent.base_url.rstrip("/")
    return f"{address}/v1" if port and address.count("/") == 2 else address


def _key(agent: Agent) -> str | None:
    return accounts.key_of(agent, key_names(_named(agent)[0]))


def _is_installed(module: str) -> bool:
    return all(find_spec(name) for name in (module.partition(".")[0], module))


class _Transcript(EventTranscript):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.is_listening = True
        self._sent = 0

    def encode(self, message: str) -> bytes:
        self._sent += 1
        return json.dumps(message.encode(errors="replace").decode()).encode() + b"\n"

    def take(self, event: Event) -> str:
        kind, detail = pick(event, str, "type"), pick(event, str, "detail")
        if kind == "response":
            new, output, read, written = counting.counts(event, *_COUNTS)
            cost, model = amount(event, "cost"), pick(event, str, "model")
            self.usage = counting.total(
                [self.usage, Usage(new, output, read, written, cost, model)]
            )
            self.memo = {"history": _HISTORY}
        elif kind == "ran":
            return self.ran(pick(event, str, "command"), pick(event, bool, "succeeded"))
        elif kind == "answer":
            self.answer = pick(event, str, "answer")
            # A message that crossed with the answer gets an answer of its own.
            self.has_result = pick(event, int, "heard") >= self._sent
            self.is_listening = not self.has_result
        elif kind == "refused":
            status, headers = pick(event, int, "status"), pick(event, dict, "headers")
            self.failure = failures.classify(f"HTTP {status}: {detail}", status, headers)
        elif kind == "gave up":
            self.failure = Failure("crash", detail)
        return detail or pick(event, str, "text")


RUNTIME = Model()
