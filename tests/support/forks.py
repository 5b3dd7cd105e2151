"""Runs the command in a fork of a process that has imported it, which is most of what it costs."""

import json
import os
import signal
import socket
import subprocess
import sys
from collections import deque
from contextlib import ExitStack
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
    # Two take turns, so that one command and the next differ in hash seed, as they do in use.
    server = _idle.popleft() if len(_idle) >= 2 else _Server()
    order = {"argv": argv, "env": env, "cwd": cwd, "fatal_write": fatal_write}
    with ExitStack() as stack:
        files = [stack.enter_context(TemporaryFile("w+")) for _ in range(4)]
        for file, text in zip(files, (json.dumps(order, default=str), input, "", ""), strict=True):
            file.write(text)
            file.seek(0)
        code = server.run(files, timeout)
        _idle.append(server)
        for file in files:
            file.seek(0)
        return subprocess.CompletedProcess(argv, code, files[2].read(), files[3].read())


def stop():
    while _idle:
        _idle.pop().stop()


class _Server:
    def __init__(self):
        self._line, theirs = socket.socketpair()
        self._answers = self._line.makefile()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("fork_server.py")],
                env={**_STARTUP, "PATH": os.environ["PATH"]},  # GitPython looks for git on import.
                stdin=theirs,
                stdout=subprocess.DEVNULL,
            )

    def run(self, files, timeout):
        self._line.settimeout(timeout)
        socket.send_fds(self._line, [b"."], [file.fileno() for file in files])
        pid = int(self._answers.readline())
        try:
            return int(self._answers.readline())
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            self.stop()
            raise

    def stop(self):
        self._answers.close()
        self._line.close()
        self._process.wait()
