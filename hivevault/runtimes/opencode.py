"""opencode, headless, on a key or on the person's login to one of its providers."""

import shutil
import time
from collections.abc import Sequence
from typing import Any

from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, failures, opencode_home, opencode_login, tool_server
from hivevault.runtimes.base import (
    Account,
    Context,
    Failure,
    Invocation,
    Runtime,
    Transcript,
    Usage,
)
from hivevault.runtimes.counting import counts, total
from hivevault.runtimes.json_lines import Event, EventTranscript, amount, pick
from hivevault.runtimes.model_keys import key_names

_COUNTS = ("input", "output", "reasoning", "cache.read", "cache.write")


class Opencode(Runtime):
    program: str | None = "opencode"
    remembers: Sequence[str] = (opencode_home.CONVERSATION,)

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        if not shutil.which("opencode"):
            return "`opencode` is not on PATH. Install it with `npm install -g opencode-ai`."
        provider, _ = _choice(agent)
        if not provider:
            return f"Give {agent.path} a `model` as provider/model. `opencode models` lists them."
        if not (_key(agent) or agent.base_url or _has_login(agent)):
            return (
                f"opencode has no login for {provider}. Run `opencode auth login`, "
                f"or list {key_names(provider)[0]} under `env` in {agent.path}."
            )
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        provider, how, file = _choice(agent)[0], "Run `opencode auth login`.", opencode_login.file()
        if _has_login(agent):
            name = accounts.CHATGPT if provider == "openai" else f"{provider} subscription"
            return accounts.subscription(name, how, file)
        return accounts.by_key(agent, _key(agent))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        opencode_home.refuse_plugins_in(context.workspace)
        (provider, model), key = _choice(agent), _key(agent)
        argv = [*opencode_home.ARGV, "--auto"]
        argv += [f"--session={context.resume['session']}"] if context.resume else []
        options = {"baseURL": agent.base_url} if agent.base_url else {}
        options |= {"apiKey": f"{{env:{key}}}"} if key else {}
        variables = opencode_home.set_up(context.home, provider, model, options, **_tools(context))
        secrets = opencode_login.lend(context, provider, model) if _has_login(agent) else []
        return Invocation(argv, variables, secrets=secrets)

    def transcript(self, context: Context) -> Transcript:
        return _Transcript(context)


def _tools(context: Context) -> dict[str, Any]:
    if not context.tools:
        return {}
    return {
        "mcp": {tool_server.NAME: {"type": "local", "command": [context.tools]}},
        # The server's own `timeout` would also be how long its start is waited for.
        "experimental": {"mcp_timeout": tool_server.CALL_SECONDS * 1000},
    }


def _choice(agent: Agent) -> tuple[str, str]:
    """The provider and the model. With no `model`, the person's only login decides."""
    provider, slash, model = (agent.model or "").partition("/")
    if slash:
        return provider, model
    if agent.base_url:
        return "base_url" if agent.model else "", agent.model or ""
    logins = opencode_login.providers()
    return logins[0] if len(logins) == 1 else "", agent.model or ""


def _key(agent: Agent) -> str | None:
    provider = _choice(agent)[0]
    return accounts.key_of(agent, key_names("openai" if provider == "base_url" else provider))


def _has_login(agent: Agent) -> bool:
    """A login is never sent to a `base_url`."""
    return not (agent.base_url or _key(agent)) and _choice(agent)[0] in opencode_login.providers()


class _Transcript(EventTranscript):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._model = ""
        self._steps: dict[str, Usage] = {}

    def take(self, event: Event) -> str:
        # A subagent's events come from the plugin, and name no session.
        if (session := pick(event, str, "sessionID")).isidentifier():
            self.memo = {"session": session}
        part = pick(event, dict, "part")
        match event.get("type"):
            case "model":
                self._model = pick(event, str, "model")
            case "text" if text := pick(part, str, "text").strip():
                self.answer = text
                return text
            case "tool_use":
                return self._used(pick(part, str, "tool"), pick(part, dict, "state"))
            case "step_finish":
                self._count(part)
                self.has_result = part.get("reason") == "stop" if session else self.has_result
            case "retry":
                return self._retry(event)
            case "error":
                self.failure = _failure(pick(event, dict, "error"))
                return self.failure.detail
        return ""

    def _used(self, tool: str, state: Event) -> str:
        if tool != "bash":
            return f"{tool} {pick(state, str, 'input', 'filePath')}"
        exit_code = pick(state, dict, "metadata").get("exit")
        return self.ran(pick(state, str, "input", "command"), exit_code == 0)

    def _count(self, step: Event) -> None:
        read, written, thought, cached, stored = counts(step.get("tokens"), *_COUNTS)
        usage = Usage(read, written + thought, cached, stored, amount(step, "cost"), self._model)
        self._steps[pick(step, str, "id")] = usage
        self.usage = total(self._steps.values())

    def _retry(self, event: Event) -> str:
        """opencode sleeps for as long as a provider asks, and by itself for under a minute."""
        message, until = pick(event, str, "message"), pick(event, int, "next") // 1000 + 1
        failure = failures.classify(message, 429, {"retry-after": until - int(time.time())})
        if failures.is_lasting(failure):
            self.failure = failure
        return f"Retrying after: {message}"


def _failure(error: Event) -> Failure:
    data = pick(error, dict, "data")
    message = pick(data, str, "message") or pick(error, str, "name")
    if error.get("name") == "ProviderAuthError" or "oken refresh failed" in message:
        return Failure("login", message)
    text, status = f"{message} {pick(data, str, 'responseBody')}", int(amount(data, "statusCode"))
    failure = failures.classify(text, status, pick(data, dict, "responseHeaders"))
    return Failure(failure.kind, message or failure.detail, failure.resets_at)


RUNTIME = Opencode()
