"""Turns file events under Hive/ into paths to look at again."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

import watchfiles

from hivevault.errors import Refusal
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.writing import SCRATCH

# watchfiles wakes this often even with no change. At 5, that took up to 0.95% of a core.
_STEP_MILLISECONDS = 10
_LONGEST_BATCH_MILLISECONDS = 50


class Watcher:
    def __init__(self, root: Path, wake: Callable[[set[str]], None]) -> None:
        """Returns once no later change can be missed. Raises Refusal if it cannot watch."""
        self._root = root
        self._wake = wake
        self._is_watching = threading.Event()
        self._is_closed = False
        self._error: Exception | None = None
        self._identity = self._identity_now()
        self._thread = threading.Thread(target=self._watch, name="watcher", daemon=True)
        self._thread.start()
        self._is_watching.wait()
        if self._error:
            raise Refusal(
                f"{HIVE}/ cannot be watched: {self._error}. Raise fs.inotify.max_user_watches and "
                "max_user_instances with sysctl, or set WATCHFILES_FORCE_POLLING=1."
            )

    @property
    def is_lost(self) -> bool:
        """The folder was replaced, as by a remount, or the watch broke down."""
        return not self._thread.is_alive() or self._identity != self._identity_now()

    def close(self) -> None:
        self._is_closed = True
        self._thread.join()

    def is_set(self) -> bool:
        """watchfiles asks this as its stop event, first when its watches are in place."""
        if not self._is_watching.is_set():
            self._is_watching.set()
        return self._is_closed

    def _watch(self) -> None:
        # Events name real paths on macOS, and Hive/ or a folder in it may be a link.
        places = {os.path.realpath(self._root / kind): str(kind) for kind in Kind}
        places = dict(sorted(places.items(), reverse=True))
        outer = [p for p in places if os.path.isdir(p) and os.path.dirname(p) not in places]
        try:
            for changes in watchfiles.watch(
                *outer,
                watch_filter=None,
                step=_STEP_MILLISECONDS,
                debounce=_LONGEST_BATCH_MILLISECONDS,
                stop_event=self,
                rust_timeout=0,
                ignore_permission_denied=True,
            ):
                paths = {_in_vault(path, places) for _, path in changes}
                if paths := {path for path in paths if path and not path.startswith(SCRATCH)}:
                    self._wake(paths)
        except Exception as error:
            self._error = error
        finally:
            self._is_watching.set()

    def _identity_now(self) -> tuple[int, int] | None:
        try:
            status = os.stat(self._root / HIVE)
        except OSError:
            return None
        return status.st_dev, status.st_ino


def _in_vault(path: str, places: dict[str, str]) -> str:
    for real, place in places.items():
        if path == real or path.startswith(real + "/"):
            return place + path[len(real) :]
    return ""
