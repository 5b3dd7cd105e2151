"""The SDK's stdio transport, with bounds on what is asked, and an answer to all of it."""

import io
import json
import os
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from threading import Lock
from typing import IO, cast

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import stdio_server, types
from mcp.shared.message import SessionMessage

from hivevault import wording

_LONGEST_MESSAGE = 2 * wording.MB
_LAST_ANSWERS_SECONDS = 30
_MOST_AT_ONCE = 100
_TOO_LONG = f"A message may have {wording.size(_LONGEST_MESSAGE)}. Put long text in a file."
_TOO_MANY = f"At most {_MOST_AT_ONCE} requests may be open, each with its own id. Await one first."
_ID = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[\w .:-]{0,100}")'
_PLAIN_MEMBER = rb'"\w+"\s*:\s*"[\w./]*"'
_ID_FIRST = re.compile(rb"\s*\{(?:\s*%b\s*,)*\s*%b\s*," % (_PLAIN_MEMBER, _ID))
_ID_LAST = re.compile(rb"%b(?:\s*,\s*%b)*\s*\}\s*$" % (_ID, _PLAIN_MEMBER))

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]


class _Wire(io.TextIOBase):
    """Takes standard input and output for itself, so that no child or stray print gets at them."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.dup(1)
        self._writing = Lock()
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        with suppress(ConnectionError):
            while len(line := self._in.readline(_LONGEST_MESSAGE + 1)) > _LONGEST_MESSAGE:
                self._refuse(line)
            return line.decode(errors="replace")
        return ""

    def write(self, text: str, /) -> int:
        data = memoryview(text.encode())
        with self._writing, suppress(ConnectionError):
            while data:
                data = data[os.write(self._out, data) :]
        return len(text)

    def _refuse(self, start: bytes) -> None:
        """Skips the rest. Clients put the id before or after the parameters."""
        end = start[-300:]
        while not end.endswith(b"\n") and (more := self._in.readline(1 << 16)):
            end = (end + more)[-300:]
        found = _ID_FIRST.match(start[:300]) or _ID_LAST.search(end)
        self.write(_refusal(found and json.loads(found[1]), _TOO_LONG))


def _refusal(request_id: object, message: str) -> str:
    error = {"code": types.INVALID_REQUEST, "message": message}
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}) + "\n"


@asynccontextmanager
async def connected(at_end_of_input: Callable[[], None]) -> AsyncIterator[Streams]:
    """The SDK drops the calls in flight when input ends, as it does at once in a shell's pipe."""
    wire = anyio.wrap_file(cast(IO[str], _Wire()))
    to_server, incoming = anyio.create_memory_object_stream[Incoming]()
    outgoing, from_server = anyio.create_memory_object_stream[SessionMessage]()
    unanswered: set[str] = set()

    async def bring() -> None:
        async with from_client, to_server:
            async for item in from_client:
                match item:
                    case SessionMessage(message=types.JSONRPCRequest(id=asked)):
                        if len(unanswered) >= _MOST_AT_ONCE or str(asked) in unanswered:
                            await wire.write(_refusal(asked, _TOO_MANY))
                            continue
                        unanswered.add(str(asked))
                    case SessionMessage(message=types.JSONRPCNotification(params=dict(params))):
                        unanswered.discard(str(params.get("requestId")))
                await to_server.send(item)
            at_end_of_input()
            with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
                while unanswered:
                    await anyio.sleep(0.01)

    async def take() -> None:
        async with from_server, to_client:
            async for item in from_server:
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(str(item.message.id))
                await to_client.send(item)

    async with (
        stdio_server(wire, wire) as (from_client, to_client),
        anyio.create_task_group() as relays,
    ):
        relays.start_soon(bring)
        relays.start_soon(take)
        with outgoing:
            yield incoming, outgoing
