"""Claude Code, headless, on an API key or a subscription login."""

import json
import shutil
from collections.abc import Sequence

from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.runtimes import accounts, claude_login, tool_server
from hivevault.runtimes.base import Account, Context, Invocation, Runtime, Transcript
from hivevault.runtimes.claude_transcript import SESSIONS, ClaudeTranscript

# The sandbox is the boundary. Skipping permissions outright would be refused for root.
_TOOLS = f"Bash,Edit,Write,Read,Glob,Grep,NotebookEdit,WebFetch,WebSearch,mcp__{tool_server.NAME}"
_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")
_CLOUDS = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY")


class ClaudeCode(Runtime):
    program: str | None = "claude"
    remembers: Sequence[str] = (SESSIONS,)

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        if not shutil.which("claude"):
            return "`claude` is not on PATH. Install Claude Code."
        if _is_subscriber(agent) and not claude_login.exists(machine):
            return (
                "Claude Code has no login that it can use in the sandbox. Run `hivevault login`, "
                f"or list ANTHROPIC_API_KEY under `env` in {agent.path}."
            )
        return None

    def account(self, agent: Agent, machine: Machine) -> Account:
        if _is_subscriber(agent):
            return claude_login.account(machine)
        if cloud := accounts.key_of(agent, _CLOUDS):
            name = f"Claude on {cloud.rpartition('_')[2].title()}"
            return Account(name, "metered", f"Mend the credentials that {agent.path} lists.")
        return accounts.by_key(agent, accounts.key_of(agent, _KEYS))

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        argv = ["claude", "-p", "--verbose"]
        argv += ["--input-format=stream-json", "--output-format=stream-json"]
        argv += ["--permission-mode=acceptEdits", f"--allowedTools={_TOOLS}"]
        # An earlier attempt could have left settings, hooks or servers in the workspace.
        argv += ["--setting-sources=user", "--strict-mcp-config"]
        argv += [f"--mcp-config={_servers(context.tools)}"] if context.tools else []
        argv += [f"--model={agent.model}"] if agent.model else []
        argv += [f"--resume={context.resume['session']}"] if context.resume else []
        variables = claude_login.variables(context.home)
        variables |= {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "CLAUDE_CODE_DISABLE_CRON": "1"}
        # A wait that went on in the background would let the agent end without the answer.
        variables |= {"CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS": "0"}
        variables |= {"ANTHROPIC_BASE_URL": agent.base_url} if agent.base_url else {}
        if _is_subscriber(agent):
            return Invocation(argv, variables, {claude_login.TOKEN: claude_login.token(context)})
        if agent.base_url and not accounts.key_of(agent, _KEYS):
            # It will not start without a token, even where the server wants none.
            variables["ANTHROPIC_AUTH_TOKEN"] = "none"
        return Invocation(argv, variables)

    def transcript(self, context: Context) -> Transcript:
        return ClaudeTranscript(context)


def _servers(program: str) -> str:
    # Without `alwaysLoad`, the model would have to search for the tools.
    server = {"command": program, "timeout": tool_server.CALL_SECONDS * 1000, "alwaysLoad": True}
    return json.dumps({"mcpServers": {tool_server.NAME: server}})


def _is_subscriber(agent: Agent) -> bool:
    """The login is never sent to a `base_url`."""
    return not agent.base_url and not accounts.key_of(agent, (*_KEYS, *_CLOUDS))


RUNTIME = ClaudeCode()
