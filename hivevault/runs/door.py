"""A socket in a run's private home. Whoever connects gets the MCP tools, as that run."""

import json
import os
import selectors
import shlex
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from hivevault.host import processes, trees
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
    script = f"#!/bin/sh\nexec {_relay()} {shlex.quote(str(home / _FOLDER / 'door'))}\n"
    trees.put(home, f"{_FOLDER}/mcp", os.fsencode(script))
    return home / _FOLDER / "mcp"


@contextmanager
def opened(
    home: Path, vault_root: Path, run: RunFolder, secrets: Mapping[str, str]
) -> Iterator[None]:
    """Call it before the agent starts. Every server behind it is gone when it closes."""

    def start(line: socket.socket) -> "subprocess.Popen[bytes]":
        # With the run's variable and a session of its own, it is found as a stray after a crash.
        own = {SECRETS: json.dumps(secrets), processes.RUN_VARIABLE: run.path.name}
        with run.log.open("ab") as log:
            return subprocess.Popen(
                _server(vault_root, run),
                stdin=line.fileno(),
                stdout=line.fileno(),
                stderr=log,
                env={**os.environ, **own},
                start_new_session=True,
            )

    with ExitStack() as stack:
        with _or_no_tools(run):
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            _listen(listener, home)
            closing, closed = map(stack.enter_context, socket.socketpair())
            keeper = threading.Thread(
                target=_keep, args=(listener, closed, start, run), daemon=True
            )
            keeper.start()
            stack.callback(keeper.join)
            stack.callback(closing.close)
        yield


@cache
def _relay() -> str:
    source = Path(__file__).with_name("relay.py").read_text()
    return shlex.join([os.path.realpath(sys.executable), "-I", "-S", "-c", source])


def _server(vault_root: Path, run: RunFolder) -> list[str]:
    command = [sys.executable, "-P", "-m", "hivevault", "--vault", str(vault_root)]
    return [*command, "mcp", "--run", run.path.name]


@contextmanager
def _or_no_tools(run: RunFolder) -> Iterator[None]:
    """Most work needs no tools, so the run goes on."""
    try:
        yield
    except OSError as error:
        with suppress(OSError), run.log.open("a") as log:
            print(f"hivevault's tools did not start: {error}", file=log)


def _listen(listener: socket.socket, home: Path) -> None:
    trees.put(home, f"{_FOLDER}/door", None)
    # A socket's path may have only about a hundred bytes, which TMPDIR alone can use up.
    short = f"/tmp/hivevault-{os.urandom(12).hex()}"
    os.symlink(home / _FOLDER, short)
    try:
        listener.bind(f"{short}/door")
    finally:
        os.unlink(short)
    listener.listen()
    # A caller may be gone again before it is accepted.
    listener.setblocking(False)


def _keep(
    listener: socket.socket,
    closed: socket.socket,
    start: Callable[[socket.socket], "subprocess.Popen[bytes]"],
    run: RunFolder,
) -> None:
    servers: list[subprocess.Popen[bytes]] = []
    with selectors.PollSelector() as waiting:
        for each in (listener, closed):
            waiting.register(each, selectors.EVENT_READ)
        while all(key.fileobj is listener for key, _ in waiting.select()):
            servers = [server for server in servers if server.poll() is None]
            with suppress(OSError), listener.accept()[0] as line, _or_no_tools(run):
                if len(servers) < _MOST_AT_ONCE:
                    line.setblocking(True)
                    servers.append(start(line))
    for server in servers:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()
