"""Takes one caller's calls to the hive's thread, and waits for its subagents."""

import asyncio
import sqlite3
import time
import traceback
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

import anyio

from hivevault.agency import subagents, tools
from hivevault.agency.caller import Identity
from hivevault.daemon import lock
from hivevault.errors import Refusal, cause_of
from hivevault.mcp.hosting import Hosting
from hivevault.records.hive import Hive
from hivevault.records.kept_hive import KeptHive
from hivevault.vault.absence import Away
from hivevault.vault.writing import Changed

Job = dict[str, Any]
Result = TypeVar("Result")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.5


class Trouble(Refusal):
    """Nothing was wrong with the call."""


class Desk:
    """Whatever goes wrong comes out as a Refusal."""

    def __init__(self, hive: KeptHive, identity: Identity) -> None:
        self._hive = hive
        self._identity = identity
        self._hosting = Hosting(hive.root)
        self._is_closing = False

    def stop_waiting(self) -> None:
        self._is_closing = True

    def close(self) -> None:
        self._hosting.close()

    async def call(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        return await self._do(lambda hive: tools.call(hive, self._identity, name, arguments))

    async def spawn(self, name: str, arguments: Mapping[str, Any]) -> Job:
        """Gives the job as it was made."""
        job = await self.call(name, arguments)
        try:
            await self._see_to(job)
        except Trouble:
            await self.cancel(job["job_id"])
            raise
        return job

    async def check(self, arguments: Mapping[str, Any], name: str = "check_subagent") -> Job:
        job = await self.call(name, arguments)
        return await self.call(name, arguments) if await self._see_to(job) else job

    async def cancel(self, job_id: str) -> Job:
        return await self._do(lambda hive: subagents.cancel(hive, self._identity, job_id))

    async def jobs(self) -> list[Job]:
        return await self._do(lambda hive: subagents.listing(hive, self._identity))

    async def wait(
        self, job: Job, seconds: float, tell: Callable[[Job], Awaitable[None]] | None = None
    ) -> Job:
        """Until it has ended, the time is up or the client has left."""
        deadline, pause = time.monotonic() + seconds, _FIRST_PAUSE
        while (
            not (has_ended(job) or self._is_closing) and (left := deadline - time.monotonic()) > 0
        ):
            if tell:
                await tell(job)
            await anyio.sleep(min(pause, left))
            pause = min(1.2 * pause, _LONGEST_PAUSE)
            job = await self.check({"job_id": job["job_id"]})
        return job

    async def _see_to(self, job: Job) -> bool:
        """Whoever attends a run sees to its subagents."""
        if has_ended(job) or self._identity.run or self._is_closing:
            return False
        if not await self._do(lambda hive: lock.is_unattended(hive, job["job_id"])):
            return False
        try:
            return await self._hosting.see_to(job["job_id"])
        except (Refusal, OSError) as error:
            raise Trouble(cause_of(error)) from None

    async def _do(self, errand: Callable[[Hive], Result]) -> Result:
        with _in_words():
            return await asyncio.wrap_future(self._hive.submit(errand))


def has_ended(job: Job) -> bool:
    return job["status"] in ("done", "failed")


@contextmanager
def _in_words() -> Iterator[None]:
    try:
        yield
    except (Away, OSError) as error:
        raise Trouble(cause_of(error)) from None
    except Refusal:
        raise
    except Changed:
        raise Trouble("The notes keep changing while they are read. Call it again.") from None
    except sqlite3.Error as error:
        raise Trouble(f"The index failed: {error}. Ask the person to check the disk.") from None
    except Exception as error:
        traceback.print_exc()
        # Its own words may quote a note that the caller is not to see.
        fault = f"hivevault met a fault of its own, {type(error).__name__}. Tell the person."
        raise Trouble(fault) from None
