"""`hivevault serve`."""

from importlib.util import find_spec

import click

from hivevault.cli.opening import with_hive
from hivevault.cli.output import say
from hivevault.errors import Refusal
from hivevault.records.hive import Hive


@click.command()
@click.option("--port", default=8787, type=click.IntRange(0, 65535), help="0 takes a free one.")
@with_hive
def serve(hive: Hive, port: int) -> None:
    """Take events by webhook, on this machine's loopback."""
    if not (find_spec("starlette") and find_spec("uvicorn")):
        raise Refusal("`serve` needs an extra. Run `pip install 'hivevault[web]'`.")
    from hivevault.web import server

    server.serve(hive.root, hive.machine, port, lambda address: say(f"serving {address}"))
