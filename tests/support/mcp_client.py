"""An MCP client that speaks plain JSON-RPC to `hivevault mcp`."""

import json
import os
import tempfile
from contextlib import suppress
from itertools import count
from queue import SimpleQueue
from threading import Thread

_PATIENCE = 90


class Door:
    """With no `protocol`, there is no handshake. Otherwise it is made when first needed."""

    def __init__(self, user, agent="Ada", *, protocol="2025-11-25", arguments=()):
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        (requests, self._requests), (self._answers, answers) = _pipe(), _pipe()
        with requests, answers:
            words = ["mcp", *(["--agent", agent] if agent else []), *arguments]
            self.process = user.start(words, requests, answers, self._errors)
        self.notifications = []
        self._replies, self._arrivals, self._ids = {}, SimpleQueue(), count(1)
        Thread(target=self._listen, daemon=True).start()
        if protocol:
            client = {"name": "test", "version": "1"}
            self.send("initialize", protocolVersion=protocol, capabilities={}, clientInfo=client)
            self.notify("notifications/initialized")

    @property
    def greeting(self):
        return self.reply(1)["result"]

    def call(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert not result.get("isError"), result["content"][0]["text"]
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def refusal(self, tool, /, **arguments):
        result = self.request("tools/call", name=tool, arguments=arguments)
        assert result.get("isError"), result
        return result["content"][0]["text"]

    def request(self, method, /, **params):
        reply = self.reply(self.send(method, **params))
        assert "result" in reply, reply
        return reply["result"]

    def error(self, method, /, **params):
        reply = self.reply(self.send(method, **params))
        assert "error" in reply, reply
        return reply["error"]

    def send(self, method, /, **params):
        """Gives the id, for `reply`."""
        number = next(self._ids)
        self.write(json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params}))
        return number

    def notify(self, method, /, **params):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def write(self, line):
        self._requests.write((line if isinstance(line, bytes) else line.encode()) + b"\n")
        self._requests.flush()

    def reply(self, number):
        while number not in self._replies:
            message = self._arrivals.get(timeout=_PATIENCE)
            assert message, f"the server has ended: {self.errors()}"
            self._replies[message["id"]] = message
        return self._replies[number]

    def errors(self):
        self._errors.seek(0)
        return self._errors.read()

    def close(self):
        with suppress(BrokenPipeError):
            self._requests.close()
        try:
            assert self.process.wait(_PATIENCE) in (0, -9), self.errors()
        finally:
            self.kill()
        assert "Traceback" not in self.errors(), self.errors()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listen(self):
        with self._answers as lines:
            for message in map(json.loads, lines):
                (self._arrivals.put if "id" in message else self.notifications.append)(message)
        self._arrivals.put(None)


def _pipe():
    source, sink = os.pipe()
    return open(source, "rb"), open(sink, "wb")
