"""`hivevault mcp`."""

import gc
import json
import os
from pathlib import Path

import click

from hivevault.cli.locating import vault_even_if_gone
from hivevault.cli.opening import with_hive
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive


@click.command()
@click.option("--agent", metavar="NAME", help="The agent that the caller is. Otherwise a guest.")
@click.option("--run", "run_id", hidden=True)
@click.option("--host-subagent", "job_id", hidden=True)
@click.pass_obj
def mcp(
    named_vault: Path | None, agent: str | None, run_id: str | None, job_id: str | None
) -> None:
    """Give an agent CLI the board and subagents, as MCP tools on stdio."""
    from hivevault.runs import door

    if program := os.environ.get(door.PROGRAM):
        os.execv(program, [program])
    if job_id is not None:
        return _host_subagent(job_id=job_id)
    root = vault_even_if_gone(named_vault)
    secrets = json.loads(os.environ.pop(door.SECRETS, "{}"))
    # The client waits for these imports, and nothing that they make is garbage.
    gc.disable()
    from hivevault.agency.caller import Identity
    from hivevault.mcp import server

    gc.freeze()
    gc.enable()
    return server.serve(root, Machine.here(), Identity(agent, run_id, secrets))


@with_hive
def _host_subagent(hive: Hive, job_id: str) -> None:
    from hivevault.mcp.host import Host

    Host(hive, job_id).serve()
