"""Joins standard input and output to a run's door. It runs in the sandbox, on Python alone."""

import os
import socket
import sys
import threading
from contextlib import suppress


def relay(door: str) -> None:
    # A socket's path may have only about a hundred bytes.
    os.chdir(os.path.dirname(door))
    with socket.socket(socket.AF_UNIX) as line:
        try:
            line.connect(os.path.basename(door))
        except OSError as error:
            sys.exit(f"hivevault's tools are out of reach: {error.strerror}. Go on without them.")
        threading.Thread(target=_send, args=(line,), daemon=True).start()
        with suppress(OSError):
            while data := line.recv(1 << 16):
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()


def _send(line: socket.socket) -> None:
    with suppress(OSError):
        while data := os.read(0, 1 << 16):
            line.sendall(data)
        line.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    relay(sys.argv[1])
