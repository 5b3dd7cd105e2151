"""Gemini CLI, headless, on an API key or a Google login."""

import json
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, gemini_login, tool_server
from hivevault.runtimes.base import Account, Context, Invocation, Runtime, Transcript
from hivevault.runtimes.gemini_transcript import CHATS, GeminiTranscript
from hivevault.runtimes.json_lines import pick
from hivevault.vault.inert import JOINER

_METHODS = {"GEMINI_API_KEY": "gemini-api-key", "GOOGLE_API_KEY": "vertex-ai"}
_GOOGLE_LOGIN = "oauth-personal"
_VARIABLES = {"GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true"}
# In a custom command, these would run a program, include a file or be replaced.
_PLACEHOLDER = re.compile(r"[!@](?=\{)|\{(?=\{args\}\})")


class Gemini(Runtime):
    program: str | None = "gemini"
    remembers: Sequence[str] = (CHATS, ".gemini/projects.json")

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        if not shutil.which("gemini"):
            return "`gemini` is not on PATH. Install it with `npm install -g @google/gemini-cli`."
        if _method(agent) == _GOOGLE_LOGIN and not gemini_login.exists():
            return (
                f"Gemini CLI has no login. {gemini_login.HOW_TO_LOG_IN} "
                f"Or list GEMINI_API_KEY under `env` in {agent.path}."
            )
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        if _method(agent) == _GOOGLE_LOGIN:
            return gemini_login.account()
        return accounts.by_key(agent, accounts.key_of(agent, _METHODS))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        method, variables, login = _method(agent), dict(_VARIABLES), {}
        if method == _GOOGLE_LOGIN:
            variables["GOOGLE_GENAI_USE_GCA"] = "true"
            login["GOOGLE_CLOUD_ACCESS_TOKEN"] = gemini_login.token(context, _renewal)
        elif agent.base_url:
            addresses = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL")
            variables |= dict.fromkeys(addresses, agent.base_url) | {"GEMINI_API_KEY": "none"}
        # Its own check of the login would load the workspace's .gemini/.env.
        _configure(context.home, context.tools, selectedType=method, useExternal=True)
        # This flag takes effect after the workspace's settings, hooks and servers are passed over.
        argv = ["gemini", "--skip-trust", "--approval-mode=yolo", "--output-format=stream-json"]
        argv += [f"--prompt=/{_as_command(context)}"]
        argv += [f"--model={agent.model}"] if agent.model else []
        argv += [f"--resume={s}"] if (s := pick(context.resume, str, "session")) else []
        return Invocation(argv, variables, login)

    def transcript(self, context: Context) -> Transcript:
        return GeminiTranscript(context)


def _method(agent: Agent) -> str:
    if key := accounts.key_of(agent, _METHODS):
        return _METHODS[key]
    return "gemini-api-key" if agent.base_url else _GOOGLE_LOGIN


def _as_command(context: Context) -> str:
    """In an ordinary prompt, each `@word` would be swapped for a file with a similar name."""
    name = f"brief-{os.urandom(6).hex()}"  # One that no command in the workspace can have.
    text = json.dumps(_PLACEHOLDER.sub(rf"\g<0>{JOINER}", context.brief), ensure_ascii=False)
    toml = "prompt = " + text.replace("\x7f", r"\u007f")
    trees.put(context.home, f".gemini/commands/{name}.toml", toml.encode(errors="replace"))
    return name


def _renewal(home: Path) -> Invocation:
    """This command logs in and calls no model. Only with `--debug` does it say why it failed."""
    _configure(home, selectedType=_GOOGLE_LOGIN)
    return Invocation(["gemini", "--list-extensions", "--debug"], _VARIABLES)


def _configure(home: Path, tools: str | None = None, **auth: object) -> None:
    server = {"command": tools, "timeout": tool_server.CALL_SECONDS * 1000, "trust": True}
    settings = {
        "mcpServers": {tool_server.NAME: server} if tools else {},
        "security": {"auth": auth},
        "privacy": {"usageStatisticsEnabled": False},
        "advanced": {"ignoreLocalEnv": True},
        "general": {
            "enableAutoUpdate": False,
            "maxAttempts": 4,  # The default of ten spends four minutes on a limit.
            "sessionRetention": {"enabled": False},
        },
    }
    trees.put(home, ".gemini/settings.json", json.dumps(settings).encode())


RUNTIME = Gemini()
