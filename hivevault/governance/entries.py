"""A line of the ledger, as a row of a Markdown table."""

import re
import time
from decimal import Decimal
from typing import NamedTuple

from hivevault.governance.amounts import Amounts
from hivevault.vault import links
from hivevault.vault.names import fold, id_from, safe_title

VAULT_SCOPE = "vault"
HEADING = (
    "| Time | Entry | For | Agent | Cost | Notional | Tokens | Runs | Seconds | Task | Key |\n"
    "|---|---|---|---|--:|--:|--:|--:|--:|---|---|\n"
)
_STATES = {"reserved": False, "spent": True}
_DECIMAL = r"[0-9]{1,12}(\.[0-9]{1,6})?"
_WHOLE = r"[0-9]{1,15}"


class Entry(NamedTuple):
    """Of the entries with one key, the first that is settled stands, or else the last."""

    key: str
    purpose: str
    """A link to the run."""
    agent: str
    task_id: str
    amounts: Amounts = Amounts()
    is_settled: bool = False
    origins: tuple[str, ...] = ()
    """The ids of the goals, the automation and the company whose caps it also counts toward."""

    @property
    def shared_scopes(self) -> list[str]:
        """Those of which each machine's part is also kept."""
        own = [VAULT_SCOPE, agent_scope(links.target_of(self.agent))]
        return [*own, *map(origin_scope, self.origins)]

    @property
    def scopes(self) -> list[str]:
        return [*self.shared_scopes, task_scope(self.task_id)]

    @property
    def row(self) -> str:
        state = "spent" if self.is_settled else "reserved"
        cells = [time.strftime("%H:%M:%S"), state, self.purpose, self.agent]
        ids = " ".join([self.task_id, *self.origins])
        return f"| {' | '.join([*cells, *self.amounts.as_text(), ids, self.key])} |\n"

    @classmethod
    def in_row(cls, line: str) -> "Entry | None":
        """None for a heading or for prose. Raises ValueError for a row that cannot be read."""
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line.strip().strip("|"))]
        if line.count("|") < 3 or cells[0] == "Time" or not line.strip("|:- \r"):
            return None
        _, state, purpose, agent, cost, notional, tokens, runs, seconds, ids, key = cells
        is_sound = all(re.fullmatch(_DECIMAL, cell) for cell in (cost, notional, seconds))
        is_sound &= all(re.fullmatch(_WHOLE, cell) for cell in (tokens, runs))
        if not (is_sound and key and state in _STATES):
            raise ValueError(line)
        paid, shown, took = Decimal(cost), Decimal(notional), Decimal(seconds)
        amounts = Amounts(paid, shown, int(tokens), int(runs), took)
        task_id, *origins = ids.split(" ")
        return cls(key, purpose, agent, task_id, amounts, _STATES[state], tuple(origins))


def agent_scope(path: str) -> str:
    """By name, so that it follows a rename for which Obsidian has mended the links."""
    return f"agent {fold(safe_title(links.name_in(path)))}"


def task_scope(task_id: str) -> str:
    return f"task {task_id}"


def origin_scope(origin_id: str) -> str:
    return f"origin {origin_id}"


def starter_id(agent_path: str) -> str:
    """Stands among an entry's origins for the agent that started the work."""
    return id_from("g", agent_scope(agent_path))


def member_id(company_id: str, agent_path: str) -> str:
    """Stands among an entry's origins for one agent's part of a company's spending."""
    return id_from("m", f"{company_id} {agent_scope(agent_path)}")


def machine_scope(machine: str, scope: str) -> str:
    """One machine's part of the vault's or an agent's."""
    return f"on {machine} {scope}"
