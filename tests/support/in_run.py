"""A `command` agent that calls the tools from inside its sandbox."""

import os
import shlex
import sys

_CLIENT = """
import json, os, subprocess
server = subprocess.Popen([os.environ["HIVEVAULT_MCP"]], stdin=-1, stdout=-1, text=True)
def send(method, params, **own):
    print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **own}), file=server.stdin, flush=True)
    while own:
        if "id" in (reply := json.loads(server.stdout.readline())):
            return reply["result"]
send("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}, id=0)
send("notifications/initialized", {})
def call(tool, **arguments):
    result = send("tools/call", {"name": tool, "arguments": arguments}, id=1)
    return {"refused": result["content"][0]["text"]} if result.get("isError") else result["structuredContent"]
def board(action, **arguments):
    return call("work_board", action=action, **arguments)
"""


def calling(program):
    """The command for Python in which `call(tool, …)` and `board(action, …)` give results."""
    return shlex.join([os.path.realpath(sys.executable), "-I", "-S", "-c", _CLIENT + program])
