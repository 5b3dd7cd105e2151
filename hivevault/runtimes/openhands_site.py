"""Loaded into OpenHands as `sitecustomize`, since it has no setting for either of these.

It would end an MCP call after five minutes, and the whole run if a server does not start.
"""
# mypy: disable-error-code="import-not-found"

import os
import sys
from contextlib import suppress
from typing import Any


def _adjust(call_seconds: int) -> None:
    from openhands.sdk.agent import base

    connect = base.create_mcp_tools

    def tools_of(*arguments: Any) -> list[Any]:
        try:
            tools = list(connect(*arguments))
        except Exception as error:
            print(f"Going on without hivevault's tools: {error}", file=sys.stderr)
            return []
        for tool in tools:
            tool.executor.timeout = call_seconds
        return tools

    base.create_mcp_tools = tools_of


if __name__ == "sitecustomize":
    # The agent's own commands must not inherit this.
    os.environ.pop("PYTHONPATH", None)
    with suppress(ImportError):  # A build that brings its own Python leaves this file to others.
        _adjust(int(os.environ["HIVEVAULT_CALL_SECONDS"]))
