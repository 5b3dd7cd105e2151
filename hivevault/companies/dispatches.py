"""A company's record of each branch of its work: what it knew, and what came of it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hivevault import wording
from hivevault.board import cards, employment
from hivevault.board.survey import Survey
from hivevault.companies import progress
from hivevault.evaluation import answers
from hivevault.governance import proposals
from hivevault.host.clock import timestamp
from hivevault.records.company import Company
from hivevault.records.dispatch import DISPATCH_STATUSES, Dispatch, Occasion
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.records.run import ROLES, Run
from hivevault.records.task import STATUSES, Task
from hivevault.runs import privacy
from hivevault.vault import data_block, durations
from hivevault.vault.inert import JOINER
from hivevault.vault.layout import Kind
from hivevault.vault.names import id_from, name_with_id
from hivevault.vault.note import Note

_REMEMBERED = 30
MOST_TASKS = 200


class Trace(NamedTuple):
    tasks: list[Task]
    events: list[Run]
    """Oldest first."""
    outputs: list[str]
    """Links to accepted deliverables."""
    proposals: list[Proposal]


def latest(
    hive: Hive, company: Company, most: int, statuses: Sequence[str] = DISPATCH_STATUSES
) -> list[Dispatch]:
    notes = hive.vault.index.last_made_by(company.id, statuses, most, Kind.DISPATCH)
    return [Dispatch.of(n) for n in notes if not (n.problems or hive.is_a_copy(n))]


def id_of(company: Company, key: str) -> str:
    return id_from("d", f"{company.id} {key}")


def record(
    company: Company, occasion: Occasion, key: str, snapshot: Any, survey: Survey, **own: Any
) -> Dispatch:
    """One `key` makes one. It is `sent` unless `own` says otherwise."""
    dispatch_id = id_of(company, key)
    properties = {
        "occasion": occasion,
        "status": "sent",
        "of_company": company.link,
        "fired_at": timestamp(),
        "progress": progress.of(company, survey),
        **own,
        "id": dispatch_id,
        "origin_id": company.id,
    }
    name = name_with_id(f"{company.title} {occasion}", dispatch_id)
    body = f"## Input\n\n{data_block.written(snapshot)}\n"
    return Dispatch.of(cards.create(survey.hive, Kind.DISPATCH, name, properties, body))


def snapshot_in(hive: Hive, dispatch: Dispatch) -> Any:
    """Raises ValueError if a person has changed it beyond reading."""
    return data_block.read(hive.vault.body(dispatch.note))


def snapshot_of(company: Company, survey: Survey) -> dict[str, Any]:
    """All that a cycle is planned from."""
    own = {name: getattr(company, name) for name in ("goal", "metric", "target", "stage")}
    own |= {
        "progress": progress.of(company, survey),
        "charter": survey.hive.vault.body(company.note),
    }
    own |= {name: list(getattr(company, name)) for name in ("directives", "backlog")}
    own |= {name: company.pairs(name) for name in ("roles", "products")}
    past: dict[str, list[str]] = {"done": [], "rejected": [], "learned": []}
    for heading, line in _past(company, survey):
        past[heading].append(wording.one_line(line.replace(JOINER, ""), 400))
    return own | {heading: lines[:_REMEMBERED] for heading, lines in past.items()}


def tasks_of(hive: Hive, dispatch: Dispatch) -> list[Note]:
    notes = hive.vault.index.with_id(Kind.TASK, dispatch.task_id or "")
    for note in notes:
        # A person's copy of a part may have no id yet.
        made = hive.vault.index.last_made_by(note.properties.get("id", ""), STATUSES, MOST_TASKS)
        notes += [each for each in made if each not in notes][: MOST_TASKS - len(notes)]
    return notes


def trace(dispatch: Dispatch, survey: Survey) -> Trace:
    hive = survey.hive
    tasks = list(map(Task.of, tasks_of(hive, dispatch)))
    runs = [run for task in tasks for run in hive.runs_of(task.id, (*ROLES, "review"))]
    outputs = (link for task in tasks for link in task.note.properties.get("delivered", ()))
    own = proposals.of_task(hive, dispatch.origin_id)
    subjects = {dispatch.id, *(task.id for task in tasks if task.id)}
    related = [p for p in own if p.id == dispatch.proposal_id or p.about in subjects]
    related += [proposal for task in tasks for proposal in survey.proposals(task)]
    return Trace(
        tasks,
        sorted(runs, key=_order),
        list(dict.fromkeys(outputs)),
        related,
    )


def _is_all_local(company: Company, survey: Survey) -> bool:
    crew = (agent for agent in survey.agents if agent.name in company.members)
    return company.engine == "crew" and all(privacy.is_local(a, survey.hive) for a in crew)


def _order(run: Run) -> tuple[float, bool, str, int, bool, str]:
    started = durations.moment(run.started)
    return started, run.role != "plan", run.task_id, run.number, run.role == "review", run.path


def _past(company: Company, survey: Survey) -> Iterator[tuple[str, str]]:
    ended = ("done", "needs-you", "archived")
    is_guarded = company.privacy == "balanced" and not _is_all_local(company, survey)
    for task in map(
        Task.of, survey.hive.vault.index.of_company(company.name, ended, 3 * _REMEMBERED)
    ):
        finding = survey.finding(task)
        is_secret = is_guarded and employment.has_material([task], survey)
        if finding and finding.counts:
            yield "done", task.title
            answer = "" if is_secret else survey.verifier.whole(finding)["answer"]
            yield from (("learned", line) for line in answers.lines_led_by("LEARNED", answer)[:3])
        elif task.status != "done" and not task.parts:
            reason = task.waiting_on or "The person put it aside."
            yield "rejected", task.title if is_secret else f"{task.title}: {reason}"
    asked = sorted(proposals.of_task(survey.hive, company.id), key=lambda p: -p.note.saved_at)
    for proposal in asked[:_REMEMBERED]:
        said = proposals.written_answer(survey.hive, proposal)
        if proposal.status == "rejected":
            yield "rejected", f"The person rejected: {proposal.title}. {said}"
        elif proposal.status == "applied" and said:
            yield "learned", f"The person said: {said}"
