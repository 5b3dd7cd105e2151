"""The OpenHands CLI, headless, on a provider's key, a local server or an OpenHands Cloud login."""

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hivevault.host import trees
from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, driven, logins, tool_server
from hivevault.runtimes.base import Account, Context, Invocation, Runtime, Transcript
from hivevault.runtimes.json_lines import pick
from hivevault.runtimes.model_keys import key_names
from hivevault.runtimes.openhands_transcript import REPLIES, OpenHandsTranscript, conversation_id

_SETTINGS = "agent_settings.json"
_CLOUD = "https://llm-proxy.app.all-hands.dev"
# These hold hooks and MCP servers, and no option keeps OpenHands from loading them.
_LOADED_FROM_ITS_FOLDER = (".openhands/hooks.json", ".openhands/agents", ".agents/agents")
_QUIET = {
    "PYTHON_DOTENV_DISABLED": "1",
    "PYTHONUNBUFFERED": "1",
    "OPENHANDS_SUPPRESS_BANNER": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


class OpenHands(Runtime):
    program: str | None = "openhands"
    remembers: Sequence[str] = (".openhands/conversations",)

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        if not shutil.which("openhands"):
            return "`openhands` is not on PATH. Run `uv tool install openhands --python 3.12`."
        if _is_on_login(agent):
            return None if _login() else _log_in(agent)
        if "/" not in (agent.model or ""):
            return f"Give {agent.path} a `model` as `provider/name`, such as `openai/gpt-5`."
        if not (_key(agent) or agent.base_url):
            return f"List {_key_names(agent)[0]} under `env` in {agent.path}, or give a `base_url`."
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        if _is_on_login(agent):
            changed_at = accounts.changed_at(_login_file())
            return Account("OpenHands Cloud", "metered", "Run `openhands login`.", changed_at)
        return accounts.by_key(agent, _key(agent))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        home, workspace, brief = context.home, context.workspace, context.brief
        login = _login() if _is_on_login(agent) else {}
        key = pick(login, str, "api_key") or context.granted.get(_key(agent) or "", "")
        model = {"model": agent.model or login.get("model")}
        model["base_url"] = agent.base_url or login.get("base_url")
        trees.put(home, f".openhands/{_SETTINGS}", json.dumps(_settings(model, home)).encode())
        # A file in the place of this folder keeps it from cloning public skills for every run.
        trees.put(home, ".openhands/cache/skills", b"")
        variables = _QUIET | (_offer(context.tools, home) if context.tools else {})
        if any(os.path.lexists(workspace / path) for path in _LOADED_FROM_ITS_FOLDER):
            variables["OPENHANDS_WORK_DIR"] = str(home)
            trees.put(home, ".bashrc", os.fsencode(f"cd {shlex.quote(str(workspace))}\n"))
            brief = f"Your workspace is {workspace}, not {home}. Keep all work there.\n\n{brief}"
        trees.remove(home / REPLIES)
        trees.put(home, "brief.md", brief.encode(errors="replace"))
        argv = ["openhands", "--headless", "--json", "--override-with-envs"]
        argv += ["--file", str(home / "brief.md"), "--resume", conversation_id(context)]
        if not key:
            return Invocation(argv, {**variables, "LLM_API_KEY": "none"})
        return Invocation(argv, variables, {"LLM_API_KEY": key})

    def transcript(self, context: Context) -> Transcript:
        return OpenHandsTranscript(context)


def _settings(model: dict[str, Any], home: Path) -> dict[str, Any]:
    # Its own totals are saved only at the end, so each reply's log is what a cap must go by.
    llm = {**model, "log_completions": True, "log_completions_folder": str(home / REPLIES)}
    # By default it would spend two minutes on a limit that lasts for hours.
    llm |= {"num_retries": 4, "retry_min_wait": 2, "retry_multiplier": 2}
    condenser = {"kind": "LLMSummarizingCondenser", "max_size": 80, "keep_first": 4}
    return {
        "kind": "Agent",
        "llm": {**llm, "usage_id": "agent"},
        "condenser": {**condenser, "llm": {**llm, "usage_id": "condenser"}},
        "system_prompt_kwargs": {"cli_mode": True},
    }


def _offer(program: str, home: Path) -> dict[str, str]:
    """Gives the variables that go with it."""
    servers = {"mcpServers": {tool_server.NAME: {"command": program, "args": []}}}
    trees.put(home, ".openhands/mcp.json", json.dumps(servers).encode())
    trees.remove(home / "site")
    trees.put(home, "site/sitecustomize.py", driven.source_of("openhands_site"))
    seconds = str(tool_server.CALL_SECONDS)
    return {"PYTHONPATH": str(home / "site"), "HIVEVAULT_CALL_SECONDS": seconds}


def _key_names(agent: Agent) -> list[str]:
    return [*key_names((agent.model or "").partition("/")[0]), "LLM_API_KEY"]


def _key(agent: Agent) -> str | None:
    return accounts.key_of(agent, _key_names(agent))


def _is_on_login(agent: Agent) -> bool:
    is_cloud_model = not agent.model or agent.model.startswith("openhands/")
    return is_cloud_model and not (_key(agent) or agent.base_url)


def _log_in(agent: Agent) -> str:
    return f"Run `openhands login`, or give {agent.path} a `model` and list its key under `env`."


def _login_file() -> Path:
    return Path(
        os.environ.get("OPENHANDS_PERSISTENCE_DIR") or Path.home() / ".openhands", _SETTINGS
    )


def _login() -> dict[str, Any]:
    """What `openhands login` saved: a key that does not expire. No other saved key is used."""
    llm = pick(logins.document_in(_login_file()), dict, "llm")
    is_cloud = pick(llm, str, "base_url").rstrip("/") == _CLOUD
    return llm if is_cloud and pick(llm, str, "api_key") else {}


RUNTIME = OpenHands()
