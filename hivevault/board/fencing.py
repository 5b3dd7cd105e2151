"""A claimed run's result goes to the remote first, in one push with the proof that it holds."""

from hivevault.board import landing
from hivevault.board.claiming import is_pinned_here
from hivevault.board.minding import LiveRun
from hivevault.board.outlets import Draft
from hivevault.board.survey import Survey
from hivevault.board.undertaking import Result
from hivevault.records.hive import Hive
from hivevault.records.run import ROLES, Run
from hivevault.runs import run_note
from hivevault.sync.claims import Claims
from hivevault.sync.leaks import Scanner
from hivevault.vault.layout import Kind


def may_land(live: LiveRun, survey: Survey) -> bool:
    """Here and now, as on a machine that is alone."""
    run, fleet = live.run, survey.fleet
    if not run.claim or not fleet.others or live.is_overtaken or has_arrived(run, survey.hive):
        return True
    tasks = survey.hive.owners_of(run.task_id)
    return bool(fleet.trouble) and any(is_pinned_here(note, survey) for note in tasks)


def has_arrived(run: Run, hive: Hive) -> bool:
    return any("finished" in n.properties for n in hive.vault.index.with_id(Kind.RUN, run.id))


def is_overtaken(run: Run, claims: Claims, hive: Hive) -> bool:
    """One without a claim began while this machine was alone, or cut off."""
    claim = claims.by_task.get(run.task_id)
    if has_arrived(run, hive):
        return False
    runs = hive.runs_of(run.task_id, ROLES)
    rival = max((other.number for other in runs if other.machine != run.machine), default=0)
    if run.claim:
        # A machine that took itself to be alone has gone on without a claim.
        return claim is None or claim.nonce != run.claim or rival >= run.number
    return run.task_id in claims.standing(apart_from=run.machine) or rival >= run.number


def give_up(live: LiveRun, hive: Hive) -> None:
    """Its note says so at once, or the next push would pass it off as the task's last run."""
    live.is_overtaken = True
    if live.undertaking:
        live.undertaking.stop("overtaken")
    for note in hive.vault.index.with_id(Kind.RUN, live.run.id):
        if not note.problems:
            hive.vault.edit(note, {"status": "overtaken"})


def drafted(live: LiveRun, result: Result, hive: Hive, scanner: Scanner) -> Draft:
    """A result with a secret in it would stop every later push, so it becomes a failure."""
    draft = landing.draft(hive, live.run, result)
    hits = (hit for path, data in draft.files.items() for hit in scanner.hits(path, data or b""))
    if (hit := next(hits, None)) is None:
        return draft
    advice = f"If it is no secret, add that mark to `not_secrets` in {Kind.SETTINGS}."
    return landing.draft(hive, live.run, fail(live, f"{hit} {advice}"))


def fail(live: LiveRun, cause: str) -> Result:
    """For a result that cannot be shared. Its files stay in the run's folder."""
    live.result = Result(*run_note.closing("failed", f"Its result was not shared. {cause}"))
    return live.result
