"""The macOS sandbox, through nono. On Linux nono uses Landlock, which fails the self-test."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from hivevault.host.sandbox.base import Job, Sandbox
from hivevault.host.sandbox.toolchains import is_within

_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")
# nono leaves the network and Mach services open. These close the ways to act outside.
_RULES = (
    '(deny network-outbound (remote unix-socket (path-regex #"^/")))',
    '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
    '(allow file-read* file-write-data (subpath "/dev/fd"))',
    "(allow signal (target same-sandbox))",
    "(allow ipc-posix-sem)",
    '(deny mach-lookup (global-name "com.apple.pasteboard.1"))',
    '(deny mach-lookup (global-name "com.apple.coreservices.appleevents"))',
    '(deny mach-lookup (global-name "com.apple.coreservices.launchservicesd"))',
)


class Seatbelt(Sandbox):
    name = "seatbelt"

    def _argv(self, job: Job) -> Sequence[str]:
        view = self.view(job)
        hidden = sorted(view.hidden)
        plan = {
            "read": [part for path in view.readable for part in _without(path, hidden)],
            "write": [part for path in view.writable for part in _without(path, hidden)],
            "rules": [*_RULES, _own_sockets(job)] if sys.platform == "darwin" else [],
        }
        plan["write"] += _DEVICES
        for folder, is_writable in job.own_folders.items():
            plan["write" if is_writable else "read"].append(folder)
        confine = Path(__file__).with_name("seatbelt_launcher.py")
        return [sys.executable, "-I", str(confine), json.dumps(plan), *job.argv]


def _own_sockets(job: Job) -> str:
    folders = (json.dumps(str(path), ensure_ascii=False) for path in (job.workspace, job.home))
    sockets = (f"(remote unix-socket (subpath {folder}))" for folder in folders)
    return f"(allow network-outbound {' '.join(sockets)})"


def _without(path: str, hidden: list[str]) -> Iterator[str]:
    """nono can only grant, so a folder that holds something hidden is granted entry by entry."""
    if path in hidden or not os.path.exists(path):
        return
    if not any(is_within(secret, path) for secret in hidden):
        yield path
        return
    for entry in os.scandir(path):
        if not entry.is_symlink():
            yield from _without(entry.path, hidden)
