"""The note that records a run."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.governance.amounts import spoken
from hivevault.host.clock import timestamp
from hivevault.records.hive import Hive
from hivevault.records.record import Record
from hivevault.records.run import Run, RunStatus
from hivevault.runs.brief import Brief
from hivevault.runs.folders import RunFolder
from hivevault.runs.meter import Reading
from hivevault.runs.turn import Work
from hivevault.vault import markdown
from hivevault.vault.inert import JOINER, inert, inert_line, linkless, quoted
from hivevault.vault.layout import Kind
from hivevault.vault.links import titled, wikilink
from hivevault.vault.names import name_with_id

_CALLOUTS = {
    "accepted": "success",
    "rejected": "failure",
    "failed": "failure",
    "blocked": "question",
}
_DOINGS = {
    "work": "{agent} worked on {task}",
    "review": "{agent} reviewed the work on {task}",
    "chat": "{agent} answered in {task}",
    "plan": "{agent} planned {task}",
    "subagent": "{agent} was the subagent for {task}",
    "check": "What there is of {task} was checked",
    "merge": "This was the merge of {task}",
}
_END_OF_TIME = 1e10
_ANSWER = "The agent's answer"
_SHORT_ANSWER = 600
_GUESSED = (
    "No price is known for its model, so a high one was assumed. "
    "Set the agent's `cost_per_run` to use your own."
)


class Closing(NamedTuple):
    """What is added to a run's note when it ends."""

    properties: dict[str, Any]
    text: str


def begin(
    hive: Hive, task: Record, task_id: str, run_id: str, own: dict[str, Any], brief: Brief
) -> Run:
    """`own` has the properties that only the caller knows, such as the agent and the attempt."""
    started = timestamp()
    # Obsidian shows them above the body, so the place of the result is kept at the top.
    properties = {
        "status": "running",
        "reason": "",
        "task": task.link,
        "agent": own.get("agent"),
        "started": started,
        "machine": hive.machine.name,
        **own,
        "number": next_number(hive, task_id),
        "id": run_id,
        "task_id": task_id,
    }
    names = quoted(wording.listed(brief.unresolved))
    warning = markdown.callout("warning", f"The brief links to {names}, which the vault lacks")
    path = path_of(task.title, run_id, started)
    return Run.of(hive.vault.create(path, properties, f"{warning}\n\n" if names else ""))


def path_of(title: str, run_id: str, started: str) -> str:
    return f"{Kind.RUN}/{started[:7]}/{name_with_id(title, run_id)}.md"


def next_number(hive: Hive, task_id: str) -> int:
    earlier = hive.vault.index.owned_by(Kind.RUN, task_id) + hive.receipts_of(task_id)
    return int(1 + max((note.properties.get("number", 0) for note in earlier), default=0))


def closing(
    status: RunStatus, reason: str, work: Work | None = None, recap: str = "", **properties: Any
) -> Closing:
    outcome = properties.get("verdict", status)
    parts = [headline(outcome, reason)]
    if work and (answer := work.report.answer):
        # The headline has what a reviewer's JSON says, and a recap should not be far to seek.
        is_aside = answer.startswith(("{", "```json")) or bool(recap and is_long(answer))
        parts.append(markdown.callout("quote", _ANSWER, linkless(answer), folded=is_aside))
    parts += [recap, *(_evidence_of(work) if work else [])]
    properties |= _failure_of(work) if work else {}
    ended = {"status": status, "finished": timestamp(), "reason": inert_line(reason, 1000)}
    return Closing(ended | properties, "\n\n".join(filter(None, parts)) + "\n")


def placed(text: str, run: Mapping[str, Any], related: Mapping[str, str]) -> str:
    """Adds, under the result that opens `text`, who did what at what cost, and links."""
    doing = _DOINGS[run["role"]].format(agent=_named(run, "agent"), task=_named(run, "task"))
    doing += f" for {wording.duration(run['seconds'])}" if run.get("seconds") else ""
    doing += f", attempt {run['attempt']}" if run["role"] == "work" and run["attempt"] > 1 else ""
    links = [wikilink(title, label) for label, title in related.items()]
    sentences = [f"{doing}.", _spending(run), f"See {wording.listed(links)}." if links else ""]
    result, _, rest = text.partition("\n\n")
    parts = [result.strip(), " ".join(filter(None, sentences)), rest.strip()]
    return "\n\n".join(filter(None, parts)) + "\n"


def headline(outcome: str, reason: str) -> str:
    title = outcome.replace("-", " ").capitalize()
    return markdown.callout(_CALLOUTS.get(outcome, "warning"), title, quoted(reason))


def quoted_output(title: str, output: str, *, kind: str = "note", folded: bool = True) -> str:
    text = linkless(markdown.fenced(output)) if output else ""
    # A command in the title stays fit to copy, which `quoted` would spoil.
    return markdown.callout(kind, inert_line(title), text, folded=folded and bool(output))


def is_long(answer: str) -> bool:
    return len(answer) > _SHORT_ANSWER


def answer_in(body: str) -> str:
    """Inert, and with its links again: a chat's answer may point to a note."""
    found = re.search(rf"(?m)^> \[!quote\]-? {_ANSWER}\n((?:>.*\n?)*)", body)
    return inert(re.sub(rf"(?m)^> ?|{JOINER}", "", found[1]).strip()) if found else ""


def metered(folder: RunFolder, role: str) -> Closing:
    """What a run spent and could see. It is kept in files, so it is known after a crash too."""
    used, is_guessed = Reading.saved_in(folder.meter(role)) or Reading()
    xray = folder.xray(role)
    figures = {"cost": used.cost, "notional_cost": used.notional, "seconds": used.seconds}
    properties = {name: float(value) for name, value in figures.items() if value}
    parts = [markdown.callout("warning", "The cost is a guess", _GUESSED)] if is_guessed else []
    parts += [xray.read_text("utf-8")] if xray.exists() else []
    return Closing(properties | {"tokens": used.tokens or None}, "".join(f"\n{p}\n" for p in parts))


def _failure_of(work: Work) -> dict[str, Any]:
    if trouble := work.trouble:
        stated = trouble.resets_at and math.ceil(min(trouble.resets_at, _END_OF_TIME))
        return {"failure": trouble.kind, "resume_at": timestamp(stated) if stated else None}
    return {"failure": "crash"} if work.has_crashed else {}


def _named(run: Mapping[str, Any], name: str) -> str:
    return titled(run[name]) if run.get(name) else f"its {name}"


def _spending(run: Mapping[str, Any]) -> str:
    amounts = {"cost": "{}", "notional_cost": "{} of a subscription"}
    used = [
        phrase.format(spoken("cost", Decimal(str(run[name]))))
        for name, phrase in amounts.items()
        if run.get(name)
    ]
    used += [wording.counted(run["tokens"], "token")] if run.get("tokens") else []
    return f"It used {wording.listed(used)}." if used else ""


def _evidence_of(work: Work) -> list[str]:
    parts = []
    if commands := work.report.commands:
        title = f"The agent ran {wording.counted(len(commands), 'command')}"
        parts.append(
            quoted_output(title, wording.clipped("\n".join(c for c, _ in commands), 20_000))
        )
    if work.process.output:
        parts.append(quoted_output("Standard error", work.process.output))
    return parts
