"""An agent asks for a subagent, and reads what became of it. The daemon runs it."""

from typing import Any

from hivevault import runtimes, wording
from hivevault.agency import holding
from hivevault.agency.caller import Caller, Identity
from hivevault.board.leases import alone, holder_of
from hivevault.errors import Refusal
from hivevault.host.clock import timestamp
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.records.subagent import Subagent, open_ones
from hivevault.runs import run_note
from hivevault.vault import durations
from hivevault.vault.inert import JOINER, as_brief
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to, wikilink
from hivevault.vault.names import fold, name_with_id, new_id, safe_title, title_from

DEEPEST = 2
LONGEST = "20m"
CANCELLED = "It was cancelled."
_AT_ONCE, _AT_ONCE_IN_ALL, _MOST_IN_A_RUN = 4, 16, 12
_CUT = "\n[… cut to `max_chars`]"


def spawn(
    caller: Caller,
    task: str,
    runtime: str | None = None,
    agent: str | None = None,
    max_chars: int | None = None,
    timeout_seconds: float | None = None,
) -> dict[str, Any]:
    """`timeout_seconds` is for whoever waits."""
    hive, text, job_id = caller.hive, caller.told(task).strip(), new_id("s")
    if not text:
        raise Refusal(
            "Say in `task` all that the subagent needs. It sees nothing of your conversation."
        )
    held = [] if caller.run else holding.held_by(caller)
    payer = caller.payer or max((t.note for t in held), key=lambda n: n.saved_at, default=None)
    is_nested = caller.place is not None and caller.place.kind is Kind.SUBAGENT
    depth = 1 + (caller.place.properties["depth"] if caller.place and is_nested else 0)
    timeouts = [LONGEST, payer.properties.get("timeout", LONGEST) if payer else LONGEST]
    properties = {
        "status": "open",
        "assignee": agent and link_to(caller.find(agent, Kind.AGENT).path),
        "runtime": runtime and _runtime_named(caller, runtime),
        "max_chars": max_chars,
        "project": payer and payer.properties.get("project"),
        "timeout": min(timeouts, key=durations.seconds),
        "machine": wikilink(safe_title(hive.machine.name)),
        **caller.marks,
        "asked": timestamp(),
        "asked_in": caller.run and caller.run.id,
        "depth": depth,
        "id": job_id,
        "origin_id": payer and payer.properties["id"],
    }
    path = f"{Kind.SUBAGENT}/{name_with_id(title_from(text.partition(chr(10))[0]), job_id)}.md"
    with alone(hive):
        hive.vault.refresh(Kind.SUBAGENT)
        _refuse_sprawl(caller, depth)
        return state_of(
            hive, Subagent.of(hive.vault.create(path, properties, f"{as_brief(text)}\n"))
        )


def check(caller: Caller, job_id: str, timeout_seconds: float | None = None) -> dict[str, Any]:
    return state_of(caller.hive, _find(caller, job_id))


def cancel(hive: Hive, identity: Identity, job_id: str) -> dict[str, Any]:
    job = _find(_caller(hive, identity), job_id)
    if not _has_ended(hive, job):
        job = Subagent.of(hive.vault.edit(job.note, {"status": "failed", "reason": CANCELLED}))
    return state_of(hive, job)


def listing(hive: Hive, identity: Identity) -> list[dict[str, Any]]:
    caller = _caller(hive, identity)
    jobs = map(Subagent.of, hive.vault.index.of_kind(Kind.SUBAGENT))
    own = sorted(
        (job for job in jobs if _is_the_callers(caller, job)), key=lambda j: (j.asked, j.id)
    )
    return [state_of(hive, job) for job in own]


def state_of(hive: Hive, job: Subagent) -> dict[str, Any]:
    """By its run, which ends a moment before its own note says so."""
    run = next(reversed(hive.runs_of(job.id, ["subagent"])), None)
    updated = run.note.properties.get("finished", run.started) if run else job.asked
    state = {
        "job_id": job.id,
        "agent": run and holder_of(run),
        "created": job.asked,
        "updated": updated,
    }
    if job.status == "failed":
        return state | {"status": "failed", "error": job.reason.replace(JOINER, "")}
    if run is None or run.status == "running":
        return state | {"status": "working" if run else "waiting"}
    if failure := failure_of(run):
        return state | {"status": "failed", "error": failure.replace(JOINER, "")}
    answer = run_note.answer_in(hive.vault.body(run.note)).replace(JOINER, "")
    if len(answer) > job.max_chars:
        answer = answer[: job.max_chars - len(_CUT)] + _CUT
    return state | {"status": "done", "answer": answer}


def failure_of(run: Run) -> str | None:
    if run.status == "interrupted":
        return "hivevault was stopped or restarted while the subagent ran. Spawn it again."
    if run.status == "cancelled":
        return "It was ended, because the run that asked for it had ended."
    return None if run.verdict == "accepted" else run.reason


def _caller(hive: Hive, identity: Identity) -> Caller:
    hive.vault.refresh(Kind.SUBAGENT, Kind.RUN)
    return Caller(hive, identity)


def _find(caller: Caller, job_id: str) -> Subagent:
    jobs = map(Subagent.of, caller.hive.vault.index.with_id(Kind.SUBAGENT, job_id))
    if job := next((job for job in jobs if _is_the_callers(caller, job)), None):
        return job
    raise Refusal(f"You have no subagent {job_id[:40]!r}. Give the `job_id` of spawn_subagent.")


def _is_the_callers(caller: Caller, job: Subagent) -> bool:
    """Also one of an earlier run on the same task, as after a restart."""
    is_in_place = job.origin_id == (caller.payer.properties["id"] if caller.payer else None)
    is_from_here = (job.asked_in and is_in_place) if caller.run else not job.asked_in
    return (
        bool(is_from_here) and fold(job.started_by) == fold(caller.name) and not job.note.problems
    )


def _has_ended(hive: Hive, job: Subagent) -> bool:
    runs = hive.runs_of(job.id, ["subagent"])
    return job.status != "open" or any(run.status != "running" for run in runs)


def _runtime_named(caller: Caller, typed: str) -> str:
    name = "-".join(typed.lower().replace("_", " ").split())
    there = sorted({agent.runtime for agent in caller.survey.roster.workers})
    if name not in there:
        lack = "has no agent" if name in runtimes.names() else "is no runtime"
        choice = wording.listed(there, "or") or "none"
        raise Refusal(
            f"{typed[:40]!r} {lack} here, and no other is put in its place. There is {choice}."
        )
    return name


def _refuse_sprawl(caller: Caller, depth: int) -> None:
    hive = caller.hive
    if depth > DEEPEST:
        raise Refusal(f"Subagents nest at most {DEEPEST} deep. Do this work yourself.")
    here = (job for job in open_ones(hive) if not caller.survey.is_elsewhere(job.machine))
    live = [job for job in here if not _has_ended(hive, job)]
    asked_in = caller.run and caller.run.id
    own = [job for job in live if job.asked_in == asked_in and _is_the_callers(caller, job)]
    if len(own) >= _AT_ONCE or len(live) >= _AT_ONCE_IN_ALL:
        raise Refusal(
            f"You may have {_AT_ONCE} subagents at once, and this machine {_AT_ONCE_IN_ALL}. "
            "Await one of yours, or do this work yourself."
        )
    earlier = (
        hive.vault.index.owned_by(Kind.SUBAGENT, caller.payer.properties["id"])
        if caller.payer
        else []
    )
    if sum(note.properties.get("asked_in") == asked_in for note in earlier) >= _MOST_IN_A_RUN:
        raise Refusal(f"A run may have {_MOST_IN_A_RUN} subagents. Put further work on the board.")
