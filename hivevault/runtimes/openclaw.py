"""OpenClaw's embedded agent, with no gateway, on a key, a local server or a subscription."""

import json
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.host.processes import Exit
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, counting, failures, openclaw_login, tool_server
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

_PLUGIN = Path(__file__).with_name("openclaw_plugin")
_DATABASE = ".openclaw/agents/main/agent/openclaw-agent.sqlite"
_KEY = "HIVEVAULT_MODEL_KEY"
# Without `process`, a command is waited for, so its exit code is known.
_TOOLS = ("exec", "read", "write", "edit", "apply_patch", "ls", "web_fetch")
_QUIET = ("OPENCLAW_OFFLINE", "OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_NO_RESPAWN", "DO_NOT_TRACK")
_COUNTS = ("input", "output", "cacheRead", "cacheWrite")
_LAST_WORDS = b"[openclaw] Reason: "


class OpenClaw(Runtime):
    program: str | None = "openclaw"
    remembers: Sequence[str] = (_DATABASE, f"{_DATABASE}-wal")

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        provider, name = _named(agent)
        if not shutil.which("openclaw"):
            return "`openclaw` is not on PATH. Run `npm install -g openclaw`."
        if not (provider and name):
            return f"Give {agent.path} a `model` as `provider/name`, such as `openai/gpt-5.5`."
        if _key(agent) or agent.base_url or openclaw_login.exists(provider):
            return None
        login = openclaw_login.how_to(provider) + " Or list" if _is_on_login(agent) else "List"
        return (
            f"{login} {key_names(provider)[0]} under `env` in {agent.path}, or give a `base_url`."
        )

    def account(self, agent: Agent, machine: Machine) -> Account:
        if _is_on_login(agent):
            return openclaw_login.account(_named(agent)[0])
        return accounts.by_key(agent, _key(agent))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        home, provider = context.home, _named(agent)[0]
        for file in _PLUGIN.iterdir():
            trees.put(home, f"plugin/{file.name}", file.read_bytes())
        trees.put(home, ".openclaw/openclaw.json", json.dumps(_settings(agent, context)).encode())
        # A message that starts with a slash would be taken for a command.
        brief = f"Your brief:\n\n{context.brief}"
        trees.put(home, "brief.md", brief.encode(errors="replace"))
        # Started in the home, since it reads .env where it starts.
        argv = ["/bin/sh", "-c", 'cd && exec "$@"', "sh", "openclaw", "agent", "--local"]
        # Without --json it prints the bare answer, which could pass for an event.
        argv += ["--json", "--message-file=brief.md", "--timeout=0"]
        argv += ["--session-id", _session_id(context)]
        variables = dict.fromkeys(_QUIET, "1")
        if _is_on_login(agent):
            return Invocation(argv, variables, {_KEY: openclaw_login.token(provider, context)})
        if key := _key(agent):
            return Invocation(argv, variables, {_KEY: context.granted[key]})
        return Invocation(argv, {**variables, _KEY: "none"})

    def transcript(self, context: Context) -> Transcript:
        return _Transcript(context)


def _named(agent: Agent) -> tuple[str, str]:
    provider, _, name = (agent.model or "").partition("/")
    return provider, name


def _key(agent: Agent) -> str | None:
    return accounts.key_of(agent, key_names(_named(agent)[0]))


def _is_on_login(agent: Agent) -> bool:
    return _named(agent)[0] in openclaw_login.ACCOUNTS and not (_key(agent) or agent.base_url)


def _session_id(context: Context) -> str:
    new = uuid.uuid5(uuid.NAMESPACE_URL, str(context.home))
    return pick(context.resume, str, "id") or str(new)


def _settings(agent: Agent, context: Context) -> dict[str, Any]:
    provider, name = _named(agent)
    server: dict[str, Any] = {"apiKey": f"${{{_KEY}}}"}
    if agent.base_url:
        api = "anthropic-messages" if provider == "anthropic" else "openai-completions"
        server |= {"baseUrl": agent.base_url, "api": api, "models": [{"id": name, "name": name}]}
        provider = "compatible"
    elif _is_on_login(agent) and provider == "openai":
        server |= {"baseUrl": "https://chatgpt.com/backend-api/codex", "auth": "token"}
        server |= {"api": "openai-chatgpt-responses"}
    embedded = {"agentRuntime": {"id": "openclaw"}, "params": {"transport": "sse"}}
    # Its own workspace, from which it loads plugins and skills, stays in the home.
    defaults = {"cwd": str(context.workspace), "skipBootstrap": True, "skills": []}
    defaults |= {
        "model": {"primary": f"{provider}/{name}"},
        "models": {f"{provider}/{name}": embedded},
        "sandbox": {"mode": "off"},
        "embeddedAgent": {"projectSettingsPolicy": "ignore"},
    }
    tools = {"command": context.tools, "requestTimeoutMs": tool_server.CALL_SECONDS * 1000}
    tools["connectionTimeoutMs"] = tool_server.START_SECONDS * 1000
    return {
        "mcp": {"servers": {tool_server.NAME: tools} if context.tools else {}},
        "models": {"providers": {provider: server}, "catalogRefresh": {"enabled": False}},
        "agents": {"defaults": defaults},
        "tools": {
            "allow": [*_TOOLS, *([f"{tool_server.NAME}__*"] if context.tools else [])],
            "exec": {"mode": "full"},
            "toolSearch": False,
            "codeMode": False,
        },
        "logging": {"consoleLevel": "error"},
        "update": {"checkOnStart": False},
        "plugins": {
            "allow": ["hivevault", *([] if agent.base_url else [provider])],
            "load": {"paths": [str(context.home / "plugin/index.mjs")]},
            "entries": {"hivevault": {"hooks": {"allowConversationAccess": True}}},
            "slots": {"memory": "none"},
        },
    }


class _Transcript(EventTranscript):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._asked: dict[str, str] = {}
        self._error: Failure | None = None

    def encode(self, message: str) -> bytes:
        return b""

    def hear(self, line: bytes) -> str:
        return super().hear(line) if line.startswith(b"{") else ""

    def hear_error(self, line: bytes) -> None:
        if line.startswith(_LAST_WORDS) and not self._error:
            self._error = failures.classify(line.removeprefix(_LAST_WORDS).decode(errors="replace"))

    def take(self, event: Event) -> str:
        if command := self._asked.pop(pick(event, str, "toolCallId"), None):
            return self.ran(command, event.get("exitCode") == 0)
        if event.get("role") != "assistant":
            return ""
        self._count(event)
        blocks = pick(event, list, "content")
        for block in blocks:
            if pick(block, str, "name") == "exec":
                self._asked[pick(block, str, "id")] = pick(block, str, "arguments", "command")
        self.answer = "\n".join(filter(None, (pick(block, str, "text") for block in blocks)))
        self.has_result = event.get("stopReason") == "stop" and bool(self.answer)
        self._error = None
        if error := pick(event, str, "errorMessage"):
            failure = failures.classify(f"Error {error} {pick(event, str, 'errorCode')}")
            self._error = failure
            # It would sit out any limit, however long.
            self.failure = self._error if failures.is_lasting(failure) else None
        return error or self.answer

    def close(self, ended: Exit) -> None:
        if ended.ending == "exited":
            self.failure = self._error
        super().close(ended)

    def _count(self, message: Event) -> None:
        new, output, read, written = counting.counts(message.get("usage"), *_COUNTS)
        cost, model = amount(message, "usage", "cost", "total"), pick(message, str, "model")
        self.usage = counting.total([self.usage, Usage(new, output, read, written, cost, model)])
        if self.usage.tokens:
            self.memo = {"id": _session_id(self.context)}


RUNTIME = OpenClaw()
