"""Takes its settings as one JSON argument, and a message as a JSON string on each input line."""

import asyncio
import json
import os
import sys
import threading
from pathlib import Path
from queue import SimpleQueue

from .hive_tools import HiveTools


def _read(inbox: "SimpleQueue[str | None]") -> None:
    # Not sys.stdin, whose lock this thread would hold while the interpreter shuts down.
    with open(0, "rb", closefd=False) as lines:
        for line in lines:
            inbox.put(json.loads(line))
    inbox.put(None)


def main() -> int:
    settings = json.loads(sys.argv[1])
    # Taken out of the environment, so that no command inherits it.
    key = os.environ.pop(settings["key"] or "", None)
    hive = HiveTools(settings["tools"]) if settings["tools"] else None
    # These take seconds, in which the server starts.
    from .history import History
    from .providers import connect
    from .working import Worker

    model = connect(settings["provider"], settings["name"], settings["base_url"], key)
    inbox: SimpleQueue[str | None] = SimpleQueue()
    threading.Thread(target=_read, args=[inbox], daemon=True).start()
    history = History(Path(settings["history"]), resume=settings["resume"])
    worker = Worker(model, f"{settings['provider']}/{settings['name']}", history, inbox, hive)
    return 0 if asyncio.run(worker.work()) else 1
