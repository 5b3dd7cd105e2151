"""What a digest says: the results and spending of a span of time, and how things stand now."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from hivevault import wording
from hivevault.board.deciding import decide
from hivevault.board.steps import Start
from hivevault.board.survey import Survey
from hivevault.governance.amounts import Amounts, money
from hivevault.host import clock
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.views import activity
from hivevault.views.digest_results import results
from hivevault.views.home_costs import in_words
from hivevault.views.listings import MOST_LOOKED_AT, Item, Listing

_NOT_RUNNING = "hivevault was not running, or this machine was asleep."


@dataclass(frozen=True)
class Digest:
    since: float
    until: float
    spent: Amounts
    why_nothing_ran: str | None
    lists: dict[str, Listing]

    @property
    def summary(self) -> list[str]:
        since, until = (
            f"{datetime.fromtimestamp(t):%Y-%m-%d %H:%M}" for t in (self.since, self.until)
        )
        accepted, not_accepted = self.lists["accepted"].total, self.lists["not_accepted"].total
        lines = [f"From {since} to {until}."]
        others = "".join(
            f", {count:,} {name}"
            for name in ("overridden", "unverified")
            if (count := self.lists[name].total)
        )
        if accepted or not_accepted or others:
            tasks = wording.counted(accepted, "task")
            lines.append(f"{tasks} accepted, {not_accepted:,} not{others}.")
        if self.why_nothing_ran:
            lines.append(f"No task ran. {self.why_nothing_ran}")
        return [*lines, in_words(self.spent) if any(self.spent) else "Nothing was spent."]

    @property
    def sections(self) -> dict[str, Listing]:
        """By heading, without the empty ones."""
        return {n.replace("_", " ").capitalize(): v for n, v in self.lists.items() if v.total}

    def as_json(self) -> dict[str, Any]:
        return {
            "since": clock.timestamp(self.since),
            "until": clock.timestamp(self.until),
            "spent": self.spent.as_json(),
            "why_nothing_ran": self.why_nothing_ran,
            **{name: listing.as_json() for name, listing in self.lists.items()},
        }


def gather(survey: Survey, since: float, until: float, *, was_watched: bool) -> Digest:
    runs = survey.hive.vault.index.ended_between(Kind.RUN, since, until)
    waiting, could_start = _waiting(survey)
    lists = {
        "needs_you": activity.needing_you(survey),
        **results(survey, runs, since, until),
        "running": activity.running(survey),
        "waiting": waiting,
    }
    if any(run.properties.get("role", "work") != "chat" for run in runs):
        why = None
    elif could_start or lists["running"].total:
        why = None if was_watched else _NOT_RUNNING
    else:
        why = "Those that are ready have to wait." if waiting.total else "None was ready."
    return Digest(since, until, _spent_on(runs), why, lists)


def _waiting(survey: Survey) -> tuple[Listing, bool]:
    """Ready tasks, with one entry for all that share a cause; and whether any could start."""
    index, by_cause, could_start = survey.hive.vault.index, defaultdict(list), False
    for note in index.first_with_status(Kind.TASK, "ready", MOST_LOOKED_AT):
        step = decide(Task.of(note), survey)
        could_start |= isinstance(step, Start)
        by_cause["It can start." if isinstance(step, Start) else step.reason].append(note)
    items = []
    for cause, (first, *others) in sorted(by_cause.items(), key=lambda pair: -len(pair[1])):
        alike = f" The same goes for {wording.counted(len(others), 'other')}." if others else ""
        items.append(Item(first.title, first.path, wording.one_line(cause, 350) + alike))
    shown = Listing.of(items).items
    covered = sum(sorted(map(len, by_cause.values()), reverse=True)[: len(shown)])
    total = index.status_counts(Kind.TASK).get("ready", 0)
    return Listing(shown, total, covered - len(shown)), could_start


def _spent_on(runs: list[Note]) -> Amounts:
    def total(name: str) -> Any:
        return sum((money(run.properties.get(name, 0)) for run in runs), money(0))

    by_agents = sum("agent" in run.properties for run in runs)
    tokens = int(total("tokens"))
    return Amounts(total("cost"), total("notional_cost"), tokens, by_agents, total("seconds"))
