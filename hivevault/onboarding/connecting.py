"""Registers a vault's MCP server with a person's own agent CLI."""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.onboarding.registries import REGISTRIES, Entry, Registry
from hivevault.runtimes.tool_server import CALL_SECONDS


def connect(
    cli: str, root: Path, machine: Machine, agent: str, name: str, *, may_replace: bool
) -> Iterator[str]:
    """Gives what to tell the person."""
    registry = REGISTRIES[cli]
    # -P: the project that the CLI is started in must not supply modules.
    argv = [sys.executable, "-P", "-m", "hivevault", "--vault", str(root), "mcp", "--agent", agent]
    # Some CLIs start a server with next to no variables.
    wanted = Entry(argv, {"HIVEVAULT_HOME": str(machine.home)}, CALL_SECONDS)
    _refuse_placeholders(registry, wanted)
    if earlier := registry.get(name):
        if _vault_of(earlier) == str(root):
            longest = max(earlier.call_seconds, CALL_SECONDS)
            wanted = Entry(argv, {**earlier.variables, **wanted.variables}, longest)
        elif not may_replace:
            raise Refusal(
                f"{registry.title} has an entry {name} for {_vault_of(earlier) or 'another server'}"
                ". Keep both with `--entry ANOTHER-NAME`, or give `--replace`."
            )
    # Writing it anew would drop what a person has added to it.
    if not _serves(registry, earlier, wanted):
        registry.put(name, wanted)
        if not _serves(registry, earlier := registry.get(name), wanted):
            raise Refusal(
                f"{registry.title} reported no error, but does not have the new entry. "
                f"See whether `{registry.program} mcp list` shows another {name} in its place."
            )
    yield f"{registry.title} has the tools of {root} as the server {name}, for the agent {agent}."
    yield f"Start {registry.title} anew to use them."
    if registry.longer_wait and earlier and earlier.call_seconds < CALL_SECONDS:
        how = registry.longer_wait.replace("NAME", name)
        yield (
            f"{registry.title} may give up on a call before the 20 minutes that a subagent can "
            f"take, and its command cannot change that: {how}."
        )


def _vault_of(entry: Entry) -> str | None:
    return next((path for option, path in pairwise(entry.argv) if option == "--vault"), None)


def _serves(registry: Registry, found: Entry | None, wanted: Entry) -> bool:
    if not found or (found.argv, found.variables) != (wanted.argv, wanted.variables):
        return False
    return not registry.can_set_timeout or found.call_seconds >= CALL_SECONDS


def _refuse_placeholders(registry: Registry, entry: Entry) -> None:
    for word in (*entry.argv, *entry.variables.values()):
        if registry.placeholder and (found := re.search(registry.placeholder, word)):
            raise Refusal(
                f"{registry.title} would take the {found[0]!r} in {word} for a placeholder. "
                "Rename that first."
            )
