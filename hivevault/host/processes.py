"""Feeds a started process, collects its output within bounds, and ends its whole tree."""

import os
import select
import selectors
import signal
import subprocess
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from typing import BinaryIO, Literal

from hivevault import wording

MAX_OUTPUT = 32 * wording.MB
# In the environment of all that a run starts, so that strays can be found after a crash.
RUN_VARIABLE = "HIVEVAULT_RUN"
_POLL_SECONDS = 0.05

Ending = Literal["exited", "timeout", "flood"]


class Stopped(Exception):
    """The process was ended because its run was told to stop."""


@dataclass(frozen=True)
class Exit:
    ending: Ending
    exit_code: int

    @property
    def succeeded(self) -> bool:
        return self.ending == "exited" and self.exit_code == 0


@dataclass(frozen=True)
class Finished(Exit):
    stdout: bytes
    stderr: bytes
    seconds: float


def describe(ending: Ending, exit_code: int, timeout: float) -> str:
    """Completes a sentence that starts with the name of what ran."""
    if ending == "timeout":
        return f"was stopped at the timeout of {wording.duration(timeout)}"
    if ending == "flood":
        return f"was stopped for output over the limit of {wording.size(MAX_OUTPUT)}"
    return f"exited with {exit_code}"


def supervise(
    process: "subprocess.Popen[bytes]",
    stdin: bytes,
    timeout: float,
    stop: Event,
    log: BinaryIO | None,
) -> Finished:
    """`process` leads its own session and has three pipes. Its group is gone on return."""
    assert process.stdin and process.stdout and process.stderr
    started = time.monotonic()
    outputs = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
    unsent = memoryview(stdin)
    ending: Ending = "exited"
    with process, selectors.PollSelector() as selector:
        try:
            os.set_blocking(process.stdin.fileno(), False)
            selector.register(process.stdin, selectors.EVENT_WRITE)
            for descriptor in outputs:
                selector.register(descriptor, selectors.EVENT_READ)
            while True:
                # A child left in the background can hold the pipes open after the exit.
                has_exited = process.poll() is not None
                if not selector.get_map() and not has_exited:
                    _await_exit(process)
                ready = (
                    selector.select(0 if has_exited else _POLL_SECONDS)
                    if selector.get_map()
                    else []
                )
                for key, _ in ready:
                    if key.fd not in outputs:
                        unsent = _send(key.fd, unsent)
                        if not unsent:
                            selector.unregister(key.fd)
                            process.stdin.close()
                    elif chunk := os.read(key.fd, 1 << 16):
                        outputs[key.fd] += chunk
                        if log:
                            log.write(chunk)
                    else:
                        selector.unregister(key.fd)
                if stop.is_set():
                    raise Stopped
                if sum(map(len, outputs.values())) > MAX_OUTPUT:
                    ending = "flood"
                elif time.monotonic() - started > timeout:
                    ending = "timeout"
                if ending != "exited" or (has_exited and not ready):
                    break
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    stdout, stderr = map(bytes, outputs.values())
    return Finished(ending, process.returncode, stdout, stderr, time.monotonic() - started)


def await_gone(pid_descriptor: int) -> None:
    waiter = select.poll()
    waiter.register(pid_descriptor, select.POLLIN)
    waiter.poll()


def end_strays(variable: str, values: Collection[str]) -> None:
    """Kill each process that has one of these values in its environment."""
    import psutil

    for _ in range(50):
        strays = [
            process
            for process in psutil.process_iter(["environ"])
            if (process.info["environ"] or {}).get(variable) in values
        ]
        if not strays:
            return
        for stray in strays:
            with suppress(psutil.Error):
                stray.kill()
        time.sleep(0.01)


def _await_exit(process: "subprocess.Popen[bytes]") -> None:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_POLL_SECONDS)


def _send(descriptor: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(descriptor, unsent[: 1 << 16]) :]
    except BrokenPipeError:
        return unsent[:0]
