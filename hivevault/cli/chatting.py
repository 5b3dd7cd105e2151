"""`hivevault chat`."""

import sys
from collections.abc import Iterator
from contextlib import suppress

import click

from hivevault.board.steps import Broken, Wait
from hivevault.chat import talking
from hivevault.chat.thread import Rating, Thread
from hivevault.cli import attending
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, say, typed_text
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.records.run import Run
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note

_RATINGS: dict[str, Rating | None] = {"up": "up", "down": "down", "none": None}


@click.command()
@click.argument("message", nargs=-1, callback=lambda c, p, words: typed_text(c, p, " ".join(words)))
@click.option("--agent", help="Who answers. Otherwise hivevault picks.")
@click.option("--note", "title", help="The chat to add to, or to begin under this title.")
@click.option("--continue", "-c", "goes_on", is_flag=True, help="Add to the latest chat.")
@click.option("--rate", type=click.Choice(list(_RATINGS)), help="Rate the last answer.")
@json_option
def chat(
    message: str,
    agent: str | None,
    title: str | None,
    goes_on: bool,
    rate: str | None,
    as_json: bool,
) -> None:
    """Ask an agent something. The chat is a note in Hive/Chats/.

    MESSAGE is the question; - reads standard input. Without it, a conversation begins, in which
    /up and /down rate the last answer.
    """
    if rate and message:
        raise click.UsageError("--rate goes without a message.")
    lines = [f"/{rate}"] if rate else [message] if message else _lines_typed()
    chosen = [title]
    for line in lines:
        if line.strip() in (f"/{name}" for name in _RATINGS):
            _rate(chosen=chosen, rating=_RATINGS[line.strip()[1:]])
        elif line.strip():
            _say(chosen=chosen, message=line, agent=agent, goes_on=goes_on)
            _print_answer(chosen=chosen, as_json=as_json)


def _lines_typed() -> Iterator[str]:
    if not sys.stdin.isatty():
        yield sys.stdin.read()
        return
    import readline  # noqa: F401

    say("/up and /down rate the last answer. Ctrl-D ends the chat.", err=True)
    with suppress(EOFError):
        while True:
            yield input("\n> ")


@with_hive
def _say(
    hive: Hive, chosen: list[str | None], message: str, agent: str | None, goes_on: bool
) -> None:
    """`chosen` holds the chat's name, for the commands that follow."""
    hive.vault.refresh(Kind.CHAT, Kind.AGENT)
    title = chosen[0] or (
        talking.latest(hive).title if goes_on else talking.free_title(hive, message)
    )
    who = hive.vault.find(agent, Kind.AGENT) if agent else None
    chosen[0] = talking.say(hive, title, message, who).path


@with_hive
def _rate(hive: Hive, chosen: list[str | None], rating: Rating | None) -> None:
    hive.vault.refresh(Kind.CHAT)
    note = hive.vault.find(chosen[0], Kind.CHAT) if chosen[0] else talking.latest(hive)
    talking.rate(hive, note, talking.last_exchange(hive, note), rating)
    _see_through(hive, note.path, patient=False)
    say(f"{note.title}: its last answer is {f'rated {rating}' if rating else 'not rated'}.")


@with_hive
def _print_answer(hive: Hive, chosen: list[str | None], as_json: bool) -> None:
    note = _see_through(hive, chosen[0] or "", patient=True)
    exchange = talking.last_exchange(hive, note)
    run = Run.of(hive.vault.find(exchange.run_id, Kind.RUN)) if exchange.run_id else None
    if as_json:
        judged = {"verdict": run and run.verdict, "run": run and run.path}
        print_json({**note.as_json(), "answer": exchange.answer, **judged})
    else:
        say(exchange.answer)
    if run and (run.failure or run.status != "finished"):
        raise Refusal(f"The agent gave no answer. See `hivevault logs {run.id}`.")


def _see_through(hive: Hive, path: str, *, patient: bool) -> Note:
    """Until the chat is at rest."""
    for note, step in attending.states_of(hive, path, Kind.CHAT):
        if not patient or not Thread.of(hive.vault.body(note)).message:
            break
        if isinstance(step, Broken) or (isinstance(step, Wait) and not step.ends_with_a_run):
            raise Refusal(f"{step.reason} Your message is kept in {path}.")
    hive.vault.refresh(Kind.RUN)
    return note
