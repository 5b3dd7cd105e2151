"""Each agent CLI's own list of MCP servers, which only its own command writes."""

import json
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.runtimes.json_lines import amount, pick
from hivevault.runtimes.tool_server import CALL_SECONDS

_PATIENCE = 120
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


class Entry(NamedTuple):
    argv: Sequence[str]
    variables: Mapping[str, str]
    call_seconds: float
    """0 where it is left to the CLI."""


class Registry(ABC):
    title: str
    program: str
    placeholder: str | None = None
    """The pattern of what it would replace in a command, such as a variable's name."""
    can_set_timeout = True
    longer_wait: str | None = None
    """How a person raises the timeout of a call, where that is left to them."""

    @abstractmethod
    def get(self, name: str) -> Entry | None: ...

    @abstractmethod
    def put(self, name: str, entry: Entry) -> None:
        """Adds or replaces it. If that fails, the earlier one stays."""

    def _order(self, *arguments: str) -> str:
        shown = " ".join([self.program, *arguments[:2]])
        if not (program := shutil.which(self.program)):
            raise Refusal(f"`{self.program}` is not on PATH. Install {self.title} first.")
        try:
            # Away from any project, whose settings would be taken for the user's.
            done = subprocess.run(
                [os.path.abspath(program), *arguments],
                cwd="/",
                input="",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_PATIENCE,
            )
        except subprocess.TimeoutExpired:
            raise Refusal(f"`{shown}` gave no answer in {wording.duration(_PATIENCE)}.") from None
        if done.returncode:
            said = _COLOUR.sub("", done.stderr.strip() or done.stdout)[-500:]
            cause = wording.one_line(said, 500).rstrip(".") or f"it exited with {done.returncode}"
            raise Refusal(f"`{shown}` failed: {cause}. Mend that and try again.")
        return done.stdout

    def _ask(self, *arguments: str) -> Any:
        return _parsed(self._order(*arguments), f"What `{self.program} {' '.join(arguments)}` says")


class _ClaudeCode(Registry):
    title, program, placeholder = "Claude Code", "claude", r"\$\{"

    def get(self, name: str) -> Entry | None:
        return _entry_of(self._stored(name))

    def put(self, name: str, entry: Entry) -> None:
        server = {"type": "stdio", "command": entry.argv[0], "args": entry.argv[1:]}
        timed = {**server, "env": entry.variables, "timeout": int(entry.call_seconds * 1000)}
        if not (earlier := self._stored(name)):
            self._add(name, timed)
            return
        new = earlier | timed if "command" in earlier else timed
        # It replaces nothing. So before the earlier one goes, see that adding works.
        self._add(trial := f"{name}-{os.urandom(4).hex()}", new)
        for each in (trial, name):
            self._order("mcp", "remove", "--scope", "user", each)
        try:
            self._add(name, new)
        except (Refusal, KeyboardInterrupt):
            self._add(name, earlier)
            raise

    def _add(self, name: str, server: Mapping[str, Any]) -> None:
        self._order("mcp", "add-json", "--scope", "user", name, json.dumps(server))

    def _stored(self, name: str) -> dict[str, Any]:
        """`claude mcp get` would start the server, and prints no JSON."""
        return _server_in(_folder("CLAUDE_CONFIG_DIR") / ".claude.json", name)


class _Codex(Registry):
    title, program = "Codex", "codex"
    can_set_timeout = False
    longer_wait = f"put `tool_timeout_sec = {CALL_SECONDS}` under [mcp_servers.NAME] in config.toml"

    def get(self, name: str) -> Entry | None:
        servers = self._ask("mcp", "list", "--json")
        server = next((each for each in servers if pick(each, str, "name") == name), None)
        entry = _entry_of(pick(server, dict, "transport"))
        return entry and entry._replace(call_seconds=amount(server, "tool_timeout_sec"))

    def put(self, name: str, entry: Entry) -> None:
        self._order("mcp", "add", name, *_variables(entry), "--", *entry.argv)


class _Opencode(Registry):
    title, program, placeholder = "opencode", "opencode", r"\{(env|file):"
    # It needs none: each of the server's reports of progress starts its timeout anew.
    can_set_timeout = False

    def get(self, name: str) -> Entry | None:
        settings = self._ask("debug", "config", "--pure")
        if not (server := pick(settings, dict, "mcp", name)):
            return None
        return Entry(pick(server, list, "command"), pick(server, dict, "environment"), 0)

    def put(self, name: str, entry: Entry) -> None:
        # With a name and a command, it asks no questions.
        self._order("mcp", "add", name, "--pure", *_variables(entry), "--", *entry.argv)


class _Gemini(Registry):
    title, program, placeholder = "Gemini CLI", "gemini", r"\$[\w{]"

    def get(self, name: str) -> Entry | None:
        file = _folder("GEMINI_CLI_HOME") / ".gemini/settings.json"
        return _entry_of(_server_in(file, name))

    def put(self, name: str, entry: Entry) -> None:
        options = ["--scope=user", *_variables(entry), f"--timeout={entry.call_seconds * 1000:.0f}"]
        self._order("mcp", "add", *options, name, entry.argv[0], "--", *entry.argv[1:])


def _folder(variable: str) -> Path:
    return Path("/", os.environ.get(variable) or Path.home())


def _variables(entry: Entry) -> list[str]:
    return [f"--env={name}={value}" for name, value in entry.variables.items()]


def _parsed(text: str, source: str) -> Any:
    try:
        return json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or "", text))
    except ValueError as error:
        raise Refusal(f"{source} is not JSON: {error}. Mend that and try again.") from None


def _server_in(file: Path, name: str) -> dict[str, Any]:
    text = file.read_text("utf-8-sig", "replace").strip() if file.exists() else ""
    return pick(_parsed(text or "{}", str(file)), dict, "mcpServers", name)


def _entry_of(server: Mapping[str, Any]) -> Entry | None:
    if not server:
        return None
    argv = [pick(server, str, "command"), *pick(server, list, "args")]
    return Entry(argv, pick(server, dict, "env"), amount(server, "timeout") / 1000)


REGISTRIES: dict[str, Registry] = {
    "claude-code": _ClaudeCode(),
    "codex": _Codex(),
    "opencode": _Opencode(),
    "gemini": _Gemini(),
}
