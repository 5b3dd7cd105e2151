"""Hermes Agent, on an API key, a local server or one of its subscription logins."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, driven, hermes_login, tool_server
from hivevault.runtimes.base import Account, Context, Invocation, Runtime, Transcript
from hivevault.runtimes.json_lines import pick
from hivevault.runtimes.model_keys import ANY_PROVIDERS

_CONFIG = {
    "plugins": {"enabled": ["hivevault"]},
    # Each would download a program.
    "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    "lsp": {"enabled": False},
    # With a small context window, the model would have to search for hivevault's tools.
    "tools": {"tool_search": {"enabled": "off"}},
}


class Hermes(Runtime):
    program: str | None = "hermes"
    remembers: Sequence[str] = (".hermes/state.db", ".hermes/state.db-wal")

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        if not shutil.which("hermes"):
            return "`hermes` is not on PATH. Install Hermes Agent."
        if agent.base_url and not agent.model:
            return f"With a `base_url`, Hermes needs a `model`. Name one in {agent.path}."
        provider, _ = _route(agent)
        if provider not in ("auto", "custom") and not hermes_login.exists(provider):
            return (
                "Hermes has no login that it can use in the sandbox. Run `hermes auth add` with "
                f"one of {', '.join(hermes_login.ACCOUNTS)}, or list a key, such as "
                f"OPENROUTER_API_KEY, under `env` in {agent.path}."
            )
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        provider, _ = _route(agent)
        if provider in hermes_login.ACCOUNTS:
            return hermes_login.account(provider)
        return accounts.by_key(agent, _key(agent))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        (provider, model), secrets = _route(agent), []
        if provider in hermes_login.ACCOUNTS:
            secrets.append(
                hermes_login.lend(provider, context, lambda h: _command("renew", provider, h))
            )
        options = {"model-id": model, "session": pick(context.resume, str, "session")}
        if provider == "custom":
            options |= {"address": agent.base_url, "key-variable": _key(agent)}
        work = _command("work", provider, context.home, context.tools)
        argv = [*work.argv, *(f"--{name}={value}" for name, value in options.items() if value)]
        return replace(work, argv=argv, secrets=secrets)

    def transcript(self, context: Context) -> Transcript:
        return driven.DrivenTranscript(context)

    def installation(self) -> Sequence[str]:
        return _installation()


def _route(agent: Agent) -> tuple[str, str | None]:
    """The provider and the model. With "auto", Hermes goes by the key that it finds."""
    if agent.base_url:
        return "custom", agent.model
    provider, _, model = (agent.model or "").partition(":")
    if provider in hermes_login.ACCOUNTS:
        return provider, model
    return "auto" if _key(agent) else hermes_login.usual_provider(), agent.model


def _key(agent: Agent) -> str | None:
    return accounts.key_of(agent, ["OPENAI_API_KEY"] if agent.base_url else ANY_PROVIDERS)


def _command(name: str, provider: str, home: Path, tools: str | None = None) -> Invocation:
    server = {"command": tools, "timeout": tool_server.CALL_SECONDS}
    config = {**_CONFIG, "mcp_servers": {tool_server.NAME: server} if tools else {}}
    trees.put(home, ".hermes/config.yaml", json.dumps(config).encode())
    trees.put(home, ".hermes/plugins/hivevault/plugin.yaml", b"name: hivevault\n")
    trees.put(home, ".hermes/plugins/hivevault/__init__.py", driven.source_of("hermes_driver"))
    variables = {"HERMES_YOLO_MODE": "1", "HERMES_NOUS_MIN_KEY_TTL_SECONDS": "60"}
    variables["HERMES_CONCURRENT_TOOL_TIMEOUT_S"] = str(tool_server.CALL_SECONDS)
    argv = ["hermes", f"hivevault-{name}", f"--provider-id={provider}"]
    return Invocation(argv, variables, readable=_installation())


def _installation() -> list[str]:
    """Its installer puts it beside the person's logins, and a script on PATH that leads there."""
    checkout = hermes_login.folder() / "hermes-agent"
    python = checkout / "venv/bin/python"
    if not python.is_symlink():
        return []
    prefixes = {python.resolve().parents[1], (python.parent / python.readlink()).parents[1]}
    # Without its dot files, as a .env there may hold keys.
    shown = [*checkout.glob("[!.]*"), *(p / part for p in prefixes for part in ("bin", "lib"))]
    return list(map(str, shown))


RUNTIME = Hermes()
