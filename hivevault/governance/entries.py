"""A line of the ledger, as a row of a Markdown table."""

import re
import time
from decimal import Decimal
from typing import NamedTuple

from hivevault.governance.amounts import Amounts, plain
from hivevault.vault import links
from hivevault.vault.names import fold, id_from, safe_title

VAULT_SCOPE = "vault"
ALL_TIME = ""
HEADING = (
    "| Time | Entry | For | Agent | Cost | Notional | Tokens | Runs | Seconds | Task | Key |\n"
    "|---|---|---|---|--:|--:|--:|--:|--:|---|---|\n"
)
CALL, REVENUE = "call", "revenue"
_STATES = {"reserved": False, "spent": True, "earned": True}
_DECIMAL = r"[0-9]{1,12}(\.[0-9]{1,6})?"
_WHOLE = r"[0-9]{1,15}"
_CALL = rf"(?P<requests>{_WHOLE}) requests? to (?P<to>.+)"
_REVENUE = rf"(?P<sum>-?{_DECIMAL}) (?P<currency>[A-Z]{{3,5}})(: (?P<source>.*))?"


class Entry(NamedTuple):
    """Of the entries with one key, the first that is settled stands, or else the last."""

    key: str
    purpose: str
    """A link to the run; `provider` or `provider/operation`; or the source of revenue."""
    agent: str
    task_id: str
    amounts: Amounts = Amounts()
    is_settled: bool = False
    origins: tuple[str, ...] = ()
    """The ids of the goals, the automation and the company whose caps it also counts toward."""
    currency: str = ""
    """Makes it revenue, whose sum stands in `amounts.cost` and counts toward no cap."""

    @property
    def book(self) -> str | None:
        """The calls to providers, or the revenue, of one company. A run's entry is in none."""
        return self.key.rpartition(" ")[0] if _kind_of(self.key) else None

    @property
    def shared_scopes(self) -> list[str]:
        """Those of which each machine's part is also kept."""
        if self.currency:
            return []
        own = [VAULT_SCOPE, *map(origin_scope, self.origins)]
        own += [agent_scope(links.target_of(self.agent))] if self.agent or not self.book else []
        if book := self.book:
            targets = {self.purpose, self.purpose.partition("/")[0]}
            own += [*map(calls_scope, own), *(scope_in(book, target) for target in targets)]
        return own

    @property
    def scopes(self) -> list[str]:
        if book := self.book:
            return [scope_in(book, self.currency)] if self.currency else self.shared_scopes
        return [*self.shared_scopes, task_scope(self.task_id)]

    @property
    def row(self) -> str:
        state = "spent" if self.is_settled else "reserved"
        purpose, amounts = self.purpose, self.amounts
        if self.currency:
            purpose = ": ".join(filter(None, [f"{plain(amounts.cost)} {self.currency}", purpose]))
            state, amounts = "earned", Amounts()
        elif self.book:
            purpose = f"{amounts.requests} request{'s' * (amounts.requests != 1)} to {purpose}"
        cells = [time.strftime("%H:%M:%S"), state, purpose, self.agent]
        ids = " ".join([self.task_id, *self.origins])
        return f"| {' | '.join([*cells, *amounts.as_text(), ids, self.key])} |\n"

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
        entry = cls(key, purpose, agent, task_id, amounts, _STATES[state], tuple(origins))
        kind = _kind_of(key)
        if (kind == REVENUE) != (state == "earned"):
            raise ValueError(line)
        if kind is None:
            return entry
        if not (found := re.fullmatch(_CALL if kind == CALL else _REVENUE, purpose)):
            raise ValueError(line)
        if kind == CALL:
            amounts = amounts._replace(requests=int(found["requests"]))
            return entry._replace(purpose=found["to"], amounts=amounts)
        earned, source = Amounts(Decimal(found["sum"])), found["source"] or ""
        return entry._replace(purpose=source, amounts=earned, currency=found["currency"])


def book_of(kind: str, company_id: str) -> str:
    return f"{kind} {company_id}"


def scope_in(book: str, name: str) -> str:
    """Of a provider, an operation or a currency."""
    return f"{book} {name}"


def calls_scope(scope: str) -> str:
    """The part of it that went to providers."""
    return f"calls of {scope}"


def _kind_of(key: str) -> str | None:
    kind, _, rest = key.partition(" ")
    return kind if rest and kind in (CALL, REVENUE) else None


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
