"""The next step for a chat: record a rating, post an answer, or have a message answered."""

from dataclasses import replace
from functools import partial
from itertools import takewhile

from hivevault.board import holds, placing
from hivevault.board.admitting import staffed
from hivevault.board.steps import Broken, Launch, Rest, Start, Step, Wait, Write
from hivevault.board.survey import Survey
from hivevault.chat import replying, swarming, talking
from hivevault.chat.thread import Exchange, Rating, Thread
from hivevault.records.hive import Hive
from hivevault.records.run import MAX_INTERRUPTIONS, Run
from hivevault.records.task import Task
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note


def decide(note: Note, survey: Survey) -> Step:
    if problems := survey.inspector.problems(note):
        return Broken(problems)
    hive = survey.hive
    # It is routed, briefed and paid for as a task is.
    chat = replace(Task.of(note), assignee=note.properties.get("agent"))
    if claim := survey.fleet.claim_elsewhere(chat.id):
        return Wait(f"It is with {claim.machine} now.", False, ends_with_a_run=True)
    thread, runs = Thread.of(hive.vault.body(note)), hive.runs_of(chat.id, ["chat"])
    if hive.is_a_copy(note):
        return Write(partial(_edit, hive, note, id=None), "It is a copy, and gets its own id.")
    by_id = {run.id: run for run in runs}
    for exchange in thread.exchanges:
        if (run := by_id.get(exchange.run_id)) and (step := _record(hive, note, exchange, run)):
            return step
    if not thread.message:
        return Rest("It has no new message. Write one below the last answer and its boxes.")
    if (goal := swarming.goal_in(thread.message)) is not None:
        return Write(partial(swarming.queue, note, thread, goal, survey), "It has a goal to queue.")
    last = runs[-1] if runs else None
    if last and last.status == "running" and not survey.fleet.has_lapsed(last):
        return Rest("It is being answered.")
    if last and _is_to_be_posted(runs) and (at := _place_for(last, thread)) is not None:
        return Write(
            partial(talking.post, hive, note, thread, at, last), "Its answer is to be posted."
        )
    if survey.is_stopped:
        return holds.STOPPED
    if wait := placing.lack_of_notes(chat, thread.message, survey):
        return wait
    start = staffed(chat, survey, Start("work", after=last))
    if not isinstance(start, Start) or start.agent is None:
        return start if isinstance(start, Wait) else Wait(start.reason)
    begin = partial(replying.begin, chat, thread, start.agent, last, survey)
    return Launch(begin, start.agent, f"It is to be answered by {start.agent.title}.")


def waiting(survey: Survey) -> list[tuple[Note, Wait]]:
    """The chats whose message cannot be answered now."""
    steps = ((n, decide(n, survey)) for n in sorted(survey.hive.vault.index.of_kind(Kind.CHAT)))
    return [(note, step) for note, step in steps if isinstance(step, Wait)]


def _record(hive: Hive, note: Note, exchange: Exchange, run: Run) -> Write | None:
    """With both boxes ticked, the one that is not yet on record is the newer."""
    if len(exchange.ticked) > 1:
        newer: Rating = "up" if run.rating == "down" else "down"
        return Write(partial(talking.rate, hive, note, exchange, newer), "Its rating was changed.")
    rating = next(iter(exchange.ticked), None)
    if rating == run.rating and run.posted:
        return None
    own = run.unrated_verdict or run.verdict
    # A thumb up confirms what passed. It cannot make a failure pass.
    changes = {
        "verdict": "rejected" if rating == "down" else own,
        "posted": True,
        "rating": rating,
        "unrated_verdict": own if rating else None,
    }
    return Write(partial(_edit, hive, run.note, **changes), "Its run is to be brought up to date.")


def _is_to_be_posted(runs: list[Run]) -> bool:
    """One that was posted and is gone has been deleted, to have the message answered anew."""
    cut_off = list(takewhile(lambda r: r.status == "interrupted" and not r.posted, reversed(runs)))
    has_ended = runs[-1].status in ("finished", "failed") or len(cut_off) >= MAX_INTERRUPTIONS
    return has_ended and not runs[-1].posted


def _place_for(run: Run, thread: Thread) -> int | None:
    """None if the message has been reworded since. What was typed below it stays below."""
    is_kept = run.was_asked_the_start_of(thread.message)
    return thread.end_of(run.brief_length) if is_kept else None


def _edit(hive: Hive, note: Note, **changes: object) -> None:
    hive.vault.edit(note, changes)
