"""Each dispatch with what came of it: briefly in the cockpit, and in full in its own note."""

from hivevault.board.survey import Survey
from hivevault.companies import dispatches
from hivevault.records.dispatch import Dispatch
from hivevault.records.run import Run
from hivevault.vault import markdown
from hivevault.vault.inert import quoted
from hivevault.vault.links import target_of
from hivevault.vault.names import title_of
from hivevault.views.activity import as_recorded
from hivevault.views.cockpit.board import proposal_line
from hivevault.views.cockpit.deliverables import files_of
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bullets, figure, folded, titled
from hivevault.views.listings import MOST_LISTED, MOST_LOOKED_AT, named, paragraphs

_MOST_TRACED = 5
_DID = {
    "plan": "planned",
    "work": "worked on",
    "review": "reviewed",
    "check": "checked",
    "merge": "merged",
}
_UNOBSERVED = "It was handed to another system, whose work hivevault does not see or check."


def section(facts: Facts) -> Section:
    traced, earlier = facts.dispatches[:_MOST_TRACED], facts.dispatches[_MOST_TRACED:]
    why = "Its first cycle is yet to begin." if facts.company.launched else "It is not launched."
    return Section.of(
        "Runs",
        *(_in_brief(d, facts.survey, is_open=d is traced[0]) for d in traced),
        folded("Earlier", bullets(named(_title(d), d.path) for d in earlier[:MOST_LISTED])),
        if_empty=f"Nothing has been dispatched. {why}",
    )


def in_full(dispatch: Dispatch, survey: Survey) -> str:
    parts = _parts(dispatch, survey, MOST_LOOKED_AT)
    if_empty = {
        "Events": _UNOBSERVED if dispatch.verdict else "No agent has run for it.",
        "Outputs": "None is on the board." if dispatch.verdict else "None has been accepted.",
        "Proposals": "It has raised none.",
    }
    return paragraphs(*(f"## {name}\n\n{text or if_empty[name]}" for name, text in parts.items()))


def _in_brief(dispatch: Dispatch, survey: Survey, *, is_open: bool) -> str:
    given = f"{named('Its input', dispatch.path)}, with the goal at {figure(dispatch.progress)}."
    said = quoted(dispatch.reason) or (_UNOBSERVED if dispatch.verdict else "")
    parts = (titled(*part) for part in _parts(dispatch, survey, MOST_LISTED).items())
    kind = "failure" if dispatch.status == "failed" else "abstract"
    text = paragraphs(f"{given} {said}".strip(), *parts)
    return markdown.callout(kind, _title(dispatch), text, folded=not is_open)


def _title(dispatch: Dispatch) -> str:
    outcome = dispatch.verdict or dispatch.status
    return f"{dispatch.occasion.title()} of {as_recorded(dispatch.fired_at)}, {outcome}"


def _parts(dispatch: Dispatch, survey: Survey, most: int) -> dict[str, str]:
    """Sorted anew, since a trace breaks ties by when this machine saved a note."""
    trace = dispatches.trace(dispatch, survey)
    titles = {task.id: task.title for task in trace.tasks}
    events = trace.events
    lines = [_event(run, titles[run.task_id]) for run in events[-most:]]
    lines = [f"{len(events) - most:,} earlier"] * (len(events) > most) + lines
    outputs = [
        f"{named(task.title, task.path)}: {' · '.join(files[:MOST_LISTED])}"
        for task in sorted(trace.tasks, key=lambda task: task.path)
        if (files := [shown for _, shown in files_of(task, survey.hive)])
    ]
    proposals = sorted(trace.proposals, key=lambda proposal: proposal.path)
    return {
        "Events": bullets(lines, most=most + 1),
        "Outputs": bullets(outputs, most=most),
        "Proposals": bullets(map(proposal_line, proposals), most=most),
    }


def _event(run: Run, task: str) -> str:
    who = quoted(title_of(target_of(run.agent))) if run.agent else "hivevault"
    outcome = named((run.verdict or run.status).replace("-", " "), run.path)
    return f"{run.started[11:16]} {who} {_DID.get(run.role, 'ran for')} “{quoted(task)}”: {outcome}"
