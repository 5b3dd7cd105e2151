"""A client for hivevault's own MCP server. The SDK's would add a second to every start."""

import json
import subprocess
from contextlib import suppress
from itertools import count
from typing import Any

_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "hivevault-model", "version": "1"},
}


class HiveTools:
    def __init__(self, program: str) -> None:
        """Does not wait, so that the server starts while this process does."""
        self._server = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._ids = count(1)

    def listed(self) -> list[dict[str, Any]]:
        """Empty if the server did not start: the work may not need them."""
        with suppress(ConnectionError):
            self._ask("initialize", _HELLO)
            self._send(method="notifications/initialized")
            return list(self._ask("tools/list", {})["tools"])
        return []

    def call(self, name: str, arguments: dict[str, Any]) -> str:
        result = self._ask("tools/call", {"name": name, "arguments": arguments})
        text = "\n".join(block.get("text", "") for block in result["content"])
        return f"Error: {text}" if result.get("isError") else text

    def _send(self, **message: Any) -> None:
        assert self._server.stdin
        self._server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._server.stdin.flush()

    def _ask(self, method: str, parameters: dict[str, Any]) -> Any:
        assert self._server.stdout
        self._send(id=(number := next(self._ids)), method=method, params=parameters)
        for message in map(json.loads, self._server.stdout):
            if message.get("id") == number and "method" not in message:
                if "error" in message:
                    raise ConnectionError(message["error"]["message"])
                return message["result"]
        raise ConnectionError("hivevault's tools have ended. Go on without them.")
