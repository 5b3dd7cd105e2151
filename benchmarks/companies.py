"""A reservation and a cockpit's refresh among many companies, beside those in an empty vault."""

from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from decimal import Decimal
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import corpus
from benchmarks.commands import Tool
from benchmarks.mcp import Server
from benchmarks.measuring import HIVEVAULT, Row, environment, medians, run, seconds
from hivevault.board.survey import FOLDERS, Survey
from hivevault.companies import calls, controls
from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import HEADING, Entry, member_id
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault.editing import compose
from hivevault.vault.layout import Kind
from hivevault.views.cockpit import tending

_COMPANIES, _CREW, _DAYS, _DAILY = 50, 10, 100, 1000
_SIZE = f"{_COMPANIES} companies, {_COMPANIES * _CREW} agents, {_DAYS * _DAILY:,} ledger entries"
_LIMITS = ["maps: 1M requests a day", "maps: $900 a month", "maps/search: 1M requests a month"]
_ASKED = {"provider": "maps", "operation": "search", "requests": 1, "cost": 0.001}


def vault(folder: Path, *, is_full: bool) -> Tool:
    """An empty one has the one company and the one agent that it takes to reserve."""
    folder.mkdir()
    root = corpus.new_vault(folder / "vault", env := environment(folder, HIVEVAULT_MACHINE="desk"))
    for number in range(_COMPANIES if is_full else 1):
        crew = [f"Agent {number}-{n}" for n in range(_CREW if is_full else 1)]
        for name in crew:
            _write(root / Kind.AGENT / f"{name}.md", {"command": "echo Done"})
        own = {"id": f"y-{number}", "goal": "Grow", "crew": [f"[[{name}]]" for name in crew]}
        own |= {"daily_budget": 40, "member_daily_budget": 20, "limits": _LIMITS}
        _write(root / Kind.COMPANY / f"Company {number}.md", own)
    for ago in range(_DAYS * is_full):
        day = date.today() - timedelta(ago)
        rows = "".join(_entry(ago * _DAILY + n).row for n in range(_DAILY))
        file = root / Kind.LEDGER / f"{day:%Y-%m}/{day} desk.md"
        _write(file, {"day": str(day), "machine": "desk"}, HEADING + rows)
    run([HIVEVAULT, "check"], root, env)
    asked = [word for name, value in _ASKED.items() for word in (f"--{name}", str(value))]
    reserve = [HIVEVAULT, "limit", "reserve", "--company", "Company 0", *asked, "--key"]
    return Tool(root, env, {"reserve": lambda number: [*reserve, f"command {number}"]})


def measure(folder: Path) -> Iterator[Row]:
    vaults = vault(folder / "full", is_full=True), vault(folder / "empty", is_full=False)
    timers = [partial(each.time, "reserve", count(), "Reserved:") for each in vaults]
    medians(timers, rounds=1)
    ours, empty = medians(timers, rounds=15)
    yield Row(f"`limit reserve`, {_SIZE}", ours, "an empty vault", empty, within=2)

    def call(number: int) -> tuple[str, dict[str, object]]:
        return "limit_reserve", {**_ASKED, "key": f"tool {number}"}

    command = [HIVEVAULT, "mcp", "--agent", "Agent 0-0"]
    with closing(Server(command, vaults[0])) as full, closing(Server(command, vaults[1])) as bare:
        timers = [partial(server.time, call, count(), '"reserved"') for server in (full, bare)]
        medians(timers, rounds=1)
        ours, empty = medians(timers, rounds=41)
    yield Row(f"MCP `limit_reserve`, {_SIZE}", ours, "an empty vault", empty, within=2)

    with _opened(vaults[0]) as crowded, _opened(vaults[1]) as lone:
        timers = [partial(_refresh, hive, count()) for hive in (crowded, lone)]
        medians(timers, rounds=2)
        ours, empty = medians(timers, rounds=41)
    yield Row(f"Cockpits after a reservation, {_SIZE}", ours, "an empty vault", empty, within=2)


def _opened(tool: Tool) -> Hive:
    hive = Hive(tool.folder, Machine(Path(tool.env["HIVEVAULT_HOME"])))
    hive.vault.refresh(*FOLDERS)
    return hive


def _refresh(hive: Hive, numbers: Iterator[int]) -> float:
    """As in the daemon, whose index is up to date by then."""
    company, key = controls.named(hive, "Company 0"), f"view {next(numbers)}"
    calls.reserve(company, "maps/search", Amounts(requests=1), key, Survey(hive))
    return seconds(lambda: tending.tend(Survey(hive), 0, print))


def _entry(number: int) -> Entry:
    """Half are runs, and half are calls, of which half were never observed."""
    company, agent = number // 4 % _COMPANIES, number // 200 % _CREW
    name, cost = f"Agent {company}-{agent}", Decimal("0.001")
    origins = f"y-{company}", member_id(f"y-{company}", name)
    if number % 2:
        fields = f"r-{number}/work", f"[[Job r-{number}]]", f"[[{name}]]", f"t-{number}"
        return Entry(*fields, Amounts(cost, runs=1), True, origins)
    fields = f"call y-{company} {number}", "maps/search", f"[[{name}]]", "-"
    return Entry(*fields, Amounts(cost, requests=1), number % 4 == 0, origins)


def _write(file: Path, properties: dict[str, object], body: str = "") -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(compose(properties, body))
