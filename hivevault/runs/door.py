"""A socket in a run's private home. Whoever connects gets the MCP tools, as that run."""

import json
import os
import selectors
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from hivevault.host import trees
from hivevault.runs.folders import RunFolder

PROGRAM = "HIVEVAULT_MCP"
"""The variable in which an agent finds the program that leads to its door."""
SECRETS = "HIVEVAULT_RUN_SECRETS"
"""The variable in which a server gets the values that it must keep out of the vault."""
_FOLDER = ".hivevault"
# Each is a process outside the sandbox.
_MOST_AT_ONCE = 8


def program_in(home: Path) -> Path:
    """Puts there the stdio MCP server that the agent's program is to start."""
    folder, python = home / _FOLDER, os.path.realpath(sys.executable)
    trees.put(home, f"{_FOLDER}/relay.py", Path(__file__).with_name("relay.py").read_bytes())
    command = shlex.join([python, "-I", "-S", str(folder / "relay.py"), str(folder / "door")])
    trees.put(home, f"{_FOLDER}/mcp", f"#!/bin/sh\nexec {command}\n".encode())
    (folder / "mcp").chmod(0o700)
    return folder / "mcp"


@contextmanager
def opened(
    home: Path, vault_root: Path, run: RunFolder, secrets: Mapping[str, str]
) -> Iterator[None]:
    """Call it before the agent starts. Every server behind it is gone when it closes."""
    variables = {**os.environ, SECRETS: json.dumps(secrets)}
    trees.put(home, f"{_FOLDER}/door", None)
    argv = [sys.executable, "-P", "-m", "hivevault", "--vault", str(vault_root)]
    argv += ["mcp", "--run", run.path.name]

    def start(line: socket.socket) -> "subprocess.Popen[bytes]":
        with run.log.open("ab") as log:
            return subprocess.Popen(
                argv, stdin=line.fileno(), stdout=line.fileno(), stderr=log, env=variables
            )

    with socket.socket(socket.AF_UNIX) as listener, tempfile.TemporaryDirectory() as short:
        # A socket's path may have only about a hundred bytes.
        os.symlink(home / _FOLDER, f"{short}/h")
        listener.bind(f"{short}/h/door")
        listener.listen()
        closing, closed = socket.socketpair()
        keeper = threading.Thread(target=_keep, args=(listener, closed, start), daemon=True)
        keeper.start()
        try:
            yield
        finally:
            closing.close()
            keeper.join()


def _keep(
    listener: socket.socket,
    closed: socket.socket,
    start: Callable[[socket.socket], "subprocess.Popen[bytes]"],
) -> None:
    servers: list[subprocess.Popen[bytes]] = []
    with closed, selectors.DefaultSelector() as waiting:
        for each in (listener, closed):
            waiting.register(each, selectors.EVENT_READ)
        while all(key.fileobj is listener for key, _ in waiting.select()):
            servers = [server for server in servers if server.poll() is None]
            with suppress(OSError), listener.accept()[0] as line:
                if len(servers) < _MOST_AT_ONCE:
                    servers.append(start(line))
    for server in servers:
        server.kill()
        server.wait()
