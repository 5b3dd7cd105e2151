"""OpenAI's Codex CLI, headless, on an API key or a ChatGPT login."""

import json
import shutil
from collections.abc import Sequence
from typing import Any

from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, codex_login, tool_server
from hivevault.runtimes.base import Account, Context, Invocation, Runtime, Transcript
from hivevault.runtimes.codex_transcript import LOG_FILTER, SESSIONS, CodexTranscript

_KEYS = ("CODEX_API_KEY", "OPENAI_API_KEY")
_SETTINGS = {
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "file",
    "analytics.enabled": False,
    # A login shell would reset PATH.
    "allow_login_shell": False,
    "shell_environment_policy.exclude": ["RUST_LOG"],
    # These would bring in whatever the person has connected to their ChatGPT account.
    "features.apps": False,
    "features.plugins": False,
    # What is sent stays readable to a proxy that audits it.
    "features.enable_request_compression": False,
    # With the network down, it would try until the timeout.
    "features.unbounded_connection_retries": False,
}


class Codex(Runtime):
    program: str | None = "codex"
    remembers: Sequence[str] = (SESSIONS,)

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        if not shutil.which("codex"):
            return "`codex` is not on PATH. Install it with `npm install -g @openai/codex`."
        if _is_subscriber(agent) and not codex_login.exists():
            return (
                f"Codex has no ChatGPT login in {codex_login.file()}. Run `codex login` with "
                'cli_auth_credentials_store = "file" in its config.toml, '
                f"or list OPENAI_API_KEY under `env` in {agent.path}."
            )
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        if _is_subscriber(agent):
            return accounts.subscription(accounts.CHATGPT, "Run `codex login`.", codex_login.file())
        return accounts.by_key(agent, accounts.key_of(agent, _KEYS))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        argv = ["codex", "exec", "--json", "--skip-git-repo-check"]
        # Its own sandbox cannot start inside ours, and fails without a word.
        argv += ["--dangerously-bypass-approvals-and-sandbox"]
        argv += [f"--model={agent.model}"] if agent.model else []
        argv += ["resume", "--", context.resume["thread"], "-"] if context.resume else ["-"]
        trees.put(context.home, ".codex/config.toml", _configuration(agent, context))
        variables = {"RUST_LOG": LOG_FILTER}
        if _is_subscriber(agent):
            return Invocation(argv, variables, secrets=codex_login.lend(context))
        if (key := accounts.key_of(agent, _KEYS)) and not agent.base_url:
            variables["CODEX_API_KEY"] = context.granted[key]
        return Invocation(argv, variables)

    def transcript(self, context: Context) -> Transcript:
        return CodexTranscript(context)


def _configuration(agent: Agent, context: Context) -> bytes:
    # An earlier attempt could have left settings, hooks or servers in the workspace.
    settings = {**_SETTINGS, f"projects.{_toml(str(context.workspace))}.trust_level": "untrusted"}
    if agent.base_url:
        provider = {
            "name": "base_url",
            "base_url": agent.base_url,
            "env_key": accounts.key_of(agent, _KEYS),
        }
        settings["model_provider"] = "base_url"
        settings |= {f"model_providers.base_url.{n}": v for n, v in provider.items() if v}
    if context.tools:
        server = {
            "command": context.tools,
            "default_tools_approval_mode": "approve",
            "startup_timeout_sec": tool_server.START_SECONDS,
            "tool_timeout_sec": tool_server.CALL_SECONDS,
            # Or the model would have to search for the tools.
            "omit_tools_from": ["deferred"],
        }
        settings |= {f"mcp_servers.{tool_server.NAME}.{n}": v for n, v in server.items()}
        # The first request waits for the server. Calling it `required` would fail the run with it.
        settings["mcp_optional_startup_grace_ms"] = tool_server.START_SECONDS * 1000
    return "".join(f"{name} = {_toml(value)}\n" for name, value in settings.items()).encode()


def _toml(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _is_subscriber(agent: Agent) -> bool:
    return not agent.base_url and not accounts.key_of(agent, _KEYS)


RUNTIME = Codex()
