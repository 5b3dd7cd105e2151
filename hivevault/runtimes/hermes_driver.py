"""A Hermes plugin that adds two commands: one does a task, the other renews a login.

Hermes' own `-z` takes its prompt only as an argument, cannot resume, and is silent until it ends.
"""
# mypy: disable-error-code="import-not-found"

import json
import logging
import os
import sys
from typing import Any

# Not memory, skills, schedules or messaging, which the run's home would not keep.
_TOOLSETS = ["terminal", "file", "web", "vision", "todo", "code_execution", "delegation"]
# Caps and the timeout bound a run.
_MOST_STEPS = 10_000


def register(plugin: Any) -> None:
    def options(parser: Any) -> None:
        for name in ("--provider-id", "--model-id", "--session", "--address", "--key-variable"):
            parser.add_argument(name)

    plugin.register_cli_command("hivevault-work", "", options, lambda o: Work(plugin).do(o))
    plugin.register_cli_command("hivevault-renew", "", options, renew)


def renew(options: Any) -> None:
    from agent.credential_pool import load_pool
    from hermes_cli import auth

    # Hermes swallows the error, so this is how a server out of reach shows.
    connections = logging.getLogger("httpcore.connection")
    connections.setLevel(logging.DEBUG)
    connections.addHandler(logging.StreamHandler())
    if options.provider_id == "minimax-oauth":
        auth._refresh_minimax_oauth_state(auth.get_provider_auth_state("minimax-oauth"), force=True)
    else:
        pool = load_pool(options.provider_id)
        pool._refresh_entry(next(e for e in pool.entries() if e.refresh_token), force=True)


class Work:
    def __init__(self, plugin: Any) -> None:
        self._events = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        plugin.register_hook("post_api_request", self._replied)
        plugin.register_hook("api_request_error", self._refused)
        plugin.register_hook("post_tool_call", self._used_tool)

    def do(self, options: Any) -> None:
        from gateway.session_context import declare_stateless_channel
        from hermes_cli.auth import AuthError
        from hermes_cli.models import get_default_model_for_provider
        from hermes_cli.runtime_provider import resolve_runtime_provider
        from hermes_state import SessionDB
        from run_agent import AIAgent
        from tools.mcp_tool import discover_mcp_tools, shutdown_mcp_servers

        brief, sessions = sys.stdin.buffer.read().decode(), SessionDB()
        declare_stateless_channel()  # Or the results of subagents would be lost.
        # Side requests, as for a summary, reach no hook.
        sessions.record_auxiliary_usage = lambda *_, **usage: self._count(usage)
        try:
            route = resolve_runtime_provider(
                requested=options.provider_id,
                explicit_base_url=options.address,
                explicit_api_key=os.environ.get(options.key_variable or ""),
                target_model=options.model_id,
            )
        except AuthError as error:
            self._emit("refusal", status=401, text=str(error))
            return
        session = options.session and sessions.resolve_resume_session_id(options.session)
        served = ["mcp-hivevault"] if discover_mcp_tools() else []
        self._agent = AIAgent(
            **{name: route.get(name) for name in ("api_key", "base_url", "provider", "api_mode")},
            model=options.model_id or get_default_model_for_provider(route["provider"]),
            enabled_toolsets=[*_TOOLSETS, *served],
            max_iterations=_MOST_STEPS,
            session_db=sessions,
            session_id=session,
            platform="cli",
            quiet_mode=True,
            skip_memory=True,
        )
        history = session and sessions.get_messages_as_conversation(session)
        result = self._agent.run_conversation(brief, conversation_history=history)
        if result.get("completed") and not result.get("failed"):
            self._emit("answer", text=result["final_response"])
        else:
            self._emit("gave-up", text=result.get("error") or result.get("turn_exit_reason"))
        self._agent.close()
        sessions.close()
        shutdown_mcp_servers()

    def _emit(self, kind: str, **fields: object) -> None:
        self._events.write(json.dumps({"type": kind, **fields}) + "\n")

    def _count(self, usage: dict[str, Any], model: str = "") -> None:
        names = ("input", "output", "cache_read", "cache_write")
        self._emit("usage", model=model, **{name: usage.get(f"{name}_tokens") for name in names})

    def _replied(self, *, usage: Any, model: str, assistant_message: Any, **rest: Any) -> None:
        self._emit("session", id=self._agent.session_id)
        self._count(usage or {}, model)
        self._emit("said", text=assistant_message.content)

    def _refused(self, *, status_code: int | None, error: Any, **rest: Any) -> None:
        # The hook is not given the headers, but is called while the exception is handled.
        headers = getattr(getattr(sys.exception(), "response", None), "headers", {})
        self._emit("refusal", status=status_code, text=error["message"], headers=dict(headers))

    def _used_tool(self, *, tool_name: str, args: Any, result: str, **rest: Any) -> None:
        if tool_name == "terminal":
            has_succeeded = json.loads(result).get("exit_code") == 0
            self._emit("ran", command=args.get("command"), succeeded=has_succeeded)
