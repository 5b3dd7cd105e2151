"""The board through MCP, warm, beside Backlog.md's server."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import psutil

from benchmarks import commands, corpus
from benchmarks.commands import BODY, PEERS
from benchmarks.measuring import HIVEVAULT, Row, medians, seconds

_TASKS, _PAGE = 10_000, 25
Call = Callable[[int], tuple[str, dict[str, object]]]


def _board(action: str, **arguments: object) -> tuple[str, dict[str, object]]:
    return "work_board", {"action": action, **arguments}


# What the answer must hold, our call, and theirs. Each takes a number that differs every time.
_WORK: dict[str, tuple[str, Call, Call]] = {
    "list": (
        "Task 10",
        lambda n: _board("list", status="needs-you", limit=_PAGE),
        lambda n: ("task_list", {"status": "In Progress", "limit": _PAGE}),
    ),
    "show": (
        "Task 50",
        lambda n: _board("show", task="t-50"),
        lambda n: ("task_view", {"id": "50"}),
    ),
    "create": (
        "New ",
        lambda n: _board("create", title=f"New {n}", body=BODY),
        lambda n: ("task_create", {"title": f"New {n}", "description": BODY}),
    ),
    "edit": (
        "Task 5",
        lambda n: _board("promote", task=f"t-{n}"),
        lambda n: ("task_edit", {"id": str(n), "status": "Done"}),
    ),
    "search": (
        "00 ",
        lambda n: _board("list", query=corpus.SEARCH_WORD, limit=_PAGE),
        lambda n: ("task_search", {"query": corpus.SEARCH_WORD, "limit": _PAGE}),
    ),
}


class Server:
    def __init__(self, command: list[str], tool: commands.Tool) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(command, cwd=tool.folder, env=tool.env, **pipes)
        self._ids = count()
        client = {"name": "benchmark", "version": "1"}
        self._ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")

    def time(self, call: Call, number: Iterator[int], expected: str) -> float:
        (name, arguments), results = call(next(number)), []
        taken = seconds(
            lambda: results.append(self._ask("tools/call", name=name, arguments=arguments))
        )
        if results[0].get("isError") or expected not in results[0]["content"][0]["text"]:
            raise RuntimeError(f"{name} did not give {expected!r}: {str(results[0])[:300]}")
        return taken

    def memory(self) -> int:
        """Resident, with its children."""
        top = psutil.Process(self._process.pid)
        return sum(each.memory_info().rss for each in (top, *top.children(recursive=True)))

    def close(self) -> None:
        for child in psutil.Process(self._process.pid).children(recursive=True):
            child.kill()
        self._process.kill()
        self._process.communicate()

    def _ask(self, method: str, **params: object) -> dict:
        self._send(id=(asked := next(self._ids)), method=method, params=params)
        replies = map(json.loads, self._process.stdout)
        return next(reply for reply in replies if reply.get("id") == asked)["result"]

    def _send(self, **message: object) -> None:
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._process.stdin.flush()


@dataclass(frozen=True)
class _Memory(Row):
    def __str__(self) -> str:
        sizes = f"{self.ours / 1e6:,.0f} MB | {self.beside}, {self.theirs / 1e6:,.0f} MB"
        target = f"{self.faster_by:g}×{'' if self.is_met else ' **missed**'}"
        return f"| {self.work} | {sizes} | {self.theirs / self.ours:.1f}× less | {target} |"


def measure(folder: Path) -> Iterator[Row]:
    backlog = [str(PEERS / "backlog/node_modules/.bin/backlog"), "mcp", "start"]
    with (
        closing(Server([HIVEVAULT, "mcp"], commands.hivevault(folder, _TASKS))) as ours,
        closing(Server(backlog, commands.backlog(folder, _TASKS))) as theirs,
    ):
        for work, (expected, *calls) in _WORK.items():
            pairs = zip((ours, theirs), calls, strict=True)
            timers = [partial(server.time, call, count(51), expected) for server, call in pairs]
            medians(timers, rounds=1)
            mine, peer = medians(timers, rounds=7)
            yield Row(f"MCP {work}, {_TASKS:,} tasks", mine, "Backlog.md", peer, faster_by=100)
        work = f"MCP memory, {_TASKS:,} tasks"
        yield _Memory(work, ours.memory(), "Backlog.md", theirs.memory(), faster_by=5)
