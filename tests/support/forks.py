"""Runs the command in a fork of a process that has imported it, which is most of what it costs."""

import json
import os
import select
import signal
import socket
import subprocess
import sys
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryFile

# Python reads these as it starts, so a fork cannot be given others.
_STARTUP = {"LANG": "C.UTF-8"}
_idle = deque()


def can_run(env, options):
    read_at_start = {
        name: value
        for name, value in env.items()
        if name.startswith(("PYTHON", "LANG", "LC_", "LD_")) and name != "PYTHON_KEYRING_BACKEND"
    }
    return read_at_start == _STARTUP and options.keys() <= {"cwd", "input", "timeout"}


def run(argv, env, cwd, input="", timeout=120, fatal_write=None):
    """As `subprocess.run` does, with text captured."""
    with ExitStack() as stack:
        streams = [stack.enter_context(_file_with(text)) for text in (input, "", "")]
        fork = Fork(argv, env, cwd, streams, fatal_write)
        try:
            fork.wait(timeout)
        finally:
            fork.kill()
            fork.wait()
        for stream in streams:
            stream.seek(0)
        return subprocess.CompletedProcess(
            argv, fork.returncode, *(stream.read() for stream in streams[1:])
        )


class Fork:
    """As `subprocess.Popen` is, with three open files for its streams."""

    def __init__(self, argv, env, cwd, streams, fatal_write=None):
        self.args, self.returncode = argv, None
        # Two take turns, so that one command and the next differ in hash seed, as they do in use.
        self._server = _idle.popleft() if len(_idle) >= 2 else _Server()
        order = {"argv": argv, "env": env, "cwd": cwd, "fatal_write": fatal_write}
        with _file_with(json.dumps(order, default=str)) as file:
            socket.send_fds(self._server.line, [b"."], [f.fileno() for f in (file, *streams)])
        self.pid = self._server.answer(None)

    def wait(self, timeout=None):
        if self.returncode is None:
            self.returncode = self._server.answer(timeout)
            if self.returncode is None:
                raise subprocess.TimeoutExpired(self.args, timeout)
            _idle.append(self._server)
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _file_with(text):
    file = TemporaryFile("w+")  # noqa: SIM115
    file.write(text)
    file.seek(0)
    return file


def stop():
    while _idle:
        _idle.pop().stop()


class _Server:
    def __init__(self):
        self.line, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("fork_server.py")],
                env={**_STARTUP, "PATH": os.environ["PATH"]},  # GitPython looks for git on import.
                stdin=theirs,
                stdout=subprocess.DEVNULL,
            )

    def answer(self, timeout):
        if not select.select([self.line], [], [], timeout)[0]:
            return None
        return int(self.line.recv(8, socket.MSG_WAITALL))

    def stop(self):
        self.line.close()
        self._process.wait()
