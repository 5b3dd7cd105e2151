"""One daemon a vault. The lock is on the vault's folder, so it ends with its process."""

import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from hivevault.errors import Refusal
from hivevault.host import locks
from hivevault.records.hive import Hive


@contextmanager
def sole_daemon(root: Path) -> Iterator[Callable[[], bool]]:
    """Gives a test of whether the locked folder is still the one at `root`."""
    descriptor = os.open(root, os.O_RDONLY)
    try:
        # `is_held` takes the lock for an instant, so one refusal means nothing.
        for _ in range(20):
            if locks.takes(descriptor, fcntl.LOCK_EX):
                break
            time.sleep(0.02)
        else:
            raise Refusal(
                "Another `hivevault watch` or `hivevault run` is already running on this vault "
                "and will pick up every ready task. Stop it first, or see `hivevault status`."
            )
        yield lambda: root.exists() and os.path.samestat(root.stat(), os.fstat(descriptor))
    finally:
        os.close(descriptor)


def is_held(root: Path) -> bool:
    return locks.is_locked(root)


def may_go_on(hive: Hive, run_id: str) -> bool:
    """Whether a process is there that could end a run whose note says `running`."""
    return is_held(hive.root) or hive.attended_runs.is_anothers(run_id)


def is_unattended(hive: Hive, job_id: str) -> bool:
    """Whether a subagent has neither a daemon nor a host."""
    return not (is_held(hive.root) or hive.hosted_jobs.is_anothers(job_id))
