"""Serves hivevault's routes on loopback."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.records.kept_hive import KeptHive
from hivevault.web import webhooks

_HOST = "127.0.0.1"
_MOST_CONNECTIONS = 256


def serve(root: Path, machine: Machine, port: int, announce: Callable[[str], None]) -> None:
    """Until a signal comes. Agents can reach loopback too, so it needs a secret."""
    secret = machine.secrets.get(webhooks.SECRET) or ""
    if len(secret) < webhooks.SHORTEST_SECRET:
        raise Refusal(
            f"Webhooks need a secret of at least {webhooks.SHORTEST_SECRET} characters. "
            f"Run `hivevault secret set {webhooks.SECRET}`."
        )
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise Refusal(
            f"Port {port} cannot be used: {error.strerror}. Give another --port."
        ) from None
    with KeptHive(root, machine) as hive:
        app = Starlette(routes=[webhooks.route(hive, secret)])
        options = uvicorn.Config(app, log_level="error", limit_concurrency=_MOST_CONNECTIONS)
        announce(f"http://{_HOST}:{listener.getsockname()[1]}")
        uvicorn.Server(options).run([listener])
