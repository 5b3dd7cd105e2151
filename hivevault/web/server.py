"""Serves hivevault's routes on loopback."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from starlette.applications import Starlette

from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault.absence import away
from hivevault.vault.layout import is_vault
from hivevault.web import webhooks

_HOST = "127.0.0.1"
_MOST_CONNECTIONS = 256


def serve(root: Path, machine: Machine, port: int, announce: Callable[[str], None]) -> None:
    """Until a signal comes. Agents can reach loopback too, so it needs a secret."""

    def open_hive() -> Hive:
        if not is_vault(root):
            raise away(str(root))
        return Hive(root, machine)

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
    app = Starlette(routes=[webhooks.route(open_hive, secret)])
    options = uvicorn.Config(app, log_level="error", limit_concurrency=_MOST_CONNECTIONS)
    announce(f"http://{_HOST}:{listener.getsockname()[1]}")
    uvicorn.Server(options).run([listener])
