"""The board commands, with no daemon, beside Backlog.md and Hermes."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import corpus
from benchmarks.measuring import HIVEVAULT, Row, environment, medians, run, seconds

PEERS = Path(os.environ.get("HIVEVAULT_PEERS", ".tools")).resolve()
BODY = next(corpus.cards(1)).body


@dataclass(frozen=True)
class Tool:
    folder: Path
    env: dict[str, str]
    commands: dict[str, Callable[[int], list[str]]]
    """Each takes a number that differs from call to call, so that every write is a real one."""

    def time(self, work: str, number: Iterator[int], expected: str) -> float:
        output = []
        command = self.commands[work](next(number))
        taken = seconds(lambda: output.append(run(command, self.folder, self.env)))
        if expected not in output[0]:
            raise RuntimeError(f"{command[:4]} did not print {expected!r}: {output[0][:300]}")
        return taken


def hivevault(folder: Path, size: int) -> Tool:
    env = environment(folder)
    root = corpus.new_vault(folder / "vault", env)
    corpus.fill_vault(root, size)
    task = [HIVEVAULT, "task"]
    commands = {
        "list": lambda n: [*task, "list", "--status", "needs-you"],
        "show": lambda n: [*task, "show", "t-50"],
        "add": lambda n: [*task, "add", f"New {n}", "--body", BODY],
        "move": lambda n: [*task, "move", f"t-{n}", "archived"],
        "search": lambda n: [HIVEVAULT, "search", corpus.SEARCH_WORD],
    }
    return Tool(root, env, commands)


def backlog(folder: Path, size: int) -> Tool:
    env, root = environment(folder), folder / "backlog"
    program = str(PEERS / "backlog/node_modules/.bin/backlog")
    (root / "backlog/tasks").mkdir(parents=True)
    run(["git", "init", "-q"], root, env)
    (root / "backlog/config.yml").write_text(
        'project_name: "Bench"\ndefault_status: "To Do"\n'
        'statuses: ["To Do", "In Progress", "Done"]\nremote_operations: false\n'
    )
    for card in corpus.cards(size):
        (root / f"backlog/tasks/task-{card.number} - {card.title.replace(' ', '-')}.md").write_text(
            f"---\nid: TASK-{card.number}\ntitle: {card.title}\n"
            f"status: {'In Progress' if card.is_listed else 'To Do'}\nassignee: []\n"
            "created_date: '2027-01-01'\nlabels: []\ndependencies: []\n---\n\n"
            f"## Description\n\n{card.body}\n"
        )
    task = [program, "task"]
    commands = {
        "list": lambda n: [*task, "list", "-s", "In Progress", "--plain"],
        "show": lambda n: [*task, "view", "50", "--plain"],
        "add": lambda n: [*task, "create", f"New {n}", "-d", BODY],
        "move": lambda n: [*task, "edit", str(n), "-s", "Done"],
        "search": lambda n: [program, "search", corpus.SEARCH_WORD, "--plain"],
    }
    return Tool(root, env, commands)


def hermes(folder: Path, size: int) -> Tool:
    root = folder / "hermes"
    root.mkdir()
    env = environment(folder, HERMES_HOME=str(root))
    kanban = [str(PEERS / "hermes/bin/hermes"), "kanban"]
    (root / "config.yaml").write_text("security:\n  allow_lazy_installs: false\n")
    run([*kanban, "init"], root, env)
    with sqlite3.connect(root / "kanban.db") as database:
        database.executemany(
            "INSERT INTO tasks (id, title, body, status, created_at) VALUES (?, ?, ?, ?, 1)",
            (
                (f"t_{c.number}", c.title, c.body, "running" if c.is_listed else "ready")
                for c in corpus.cards(size)
            ),
        )
    database.close()
    commands = {
        "list": lambda n: [*kanban, "list", "--status", "running"],
        "show": lambda n: [*kanban, "show", "t_50"],
        "add": lambda n: [*kanban, "create", f"New {n}", "--body", BODY],
        "move": lambda n: [*kanban, "complete", f"t_{n}"],
    }
    return Tool(root, env, commands)


def measure(folder: Path) -> Iterator[Row]:
    for size, targets in ((100, (2, 2)), (10_000, (30, 2))):
        place = folder / str(size)
        place.mkdir()
        ours, peers = hivevault(place, size), (backlog(place, size), hermes(place, size))
        for work in ours.commands:
            expected = {"list": "Task 100", "show": "Task 50", "search": "Task 100"}.get(work, "")
            tools = [ours, *(peer for peer in peers if work in peer.commands)]
            timers = [partial(tool.time, work, count(51), expected) for tool in tools]
            medians(timers, rounds=1)
            mine, *theirs = medians(timers, rounds=7 if size == 100 else 5)
            for name, time, target in zip(("Backlog.md", "Hermes"), theirs, targets, strict=False):
                yield Row(f"{work}, {size:,} tasks", mine, name, time, faster_by=target)
