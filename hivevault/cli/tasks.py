"""`hivevault task`: the board."""

import sys
from pathlib import Path

import click

from hivevault import wording
from hivevault.board import cards
from hivevault.board.inspection import LINKED_KINDS
from hivevault.cli.opening import say_if_nobody_watches, with_hive, works_while_away
from hivevault.cli.output import (
    json_option,
    mention,
    plain,
    print_json,
    print_table,
    printable,
    say,
    typed_text,
)
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind
from hivevault.vault.links import wikilink
from hivevault.vault.names import safe_title

_KINDS = {
    "assignee": Kind.AGENT,
    "board": Kind.BOARD,
    "parent": Kind.TASK,
    "project": Kind.PROJECT,
    "company": Kind.COMPANY,
}
_attach_option = click.option(
    "--attach",
    "files",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A file, image, recording or folder. One from outside the vault is copied in.",
)


def _status(context: click.Context, parameter: click.Parameter, typed: str | None) -> str | None:
    try:
        return None if typed is None else cards.status_named(typed)
    except Refusal as refusal:
        raise click.BadParameter(str(refusal)) from None


@click.group()
def task() -> None:
    """Add, list, show, move, assign and steer tasks."""


@task.command()
@click.argument("title", callback=typed_text)
@click.option("--body", default="", callback=typed_text, help="The brief; - reads standard input.")
@click.option("--status", default="ideas", callback=_status, help="ready has it done.")
@click.option("--assignee", help="The agent that must do it.")
@click.option("--board", help="The board that shows it.")
@click.option("--parent", help="The task that it is a part of.")
@click.option("--project", help="Makes it a code task.")
@click.option("--company", help="The company that it is for.")
@click.option("--machine", help="The only machine that may run it.")
@_attach_option
@json_option
@with_hive
def add(
    hive: Hive,
    title: str,
    body: str,
    status: str,
    machine: str | None,
    files: tuple[Path, ...],
    as_json: bool,
    **linked: str | None,
) -> None:
    """Write a new task note and print its path."""
    hive.vault.refresh(Kind.TASK)
    links = {n: cards.link_to(hive, _KINDS[n], linked[n] or "") for n in _KINDS if linked[n]}
    attachments = _links_to(hive, files) or None
    note = cards.add(
        hive, title, body, status, **links, machine=_machine(machine), attachments=attachments
    )
    if as_json:
        print_json(cards.Card(note, []).as_json())
    else:
        say(note.path)
    mention(cards.unreadable(hive))
    say_if_nobody_watches(hive, status)


@task.command("list")
@click.option("--status", callback=_status, help="Only this column.")
@json_option
@with_hive
@works_while_away
def list_tasks(hive: Hive, status: str | None, as_json: bool) -> None:
    """List tasks by column and priority."""
    hive.vault.refresh(*LINKED_KINDS)
    listed = cards.list_cards(hive, status)
    if as_json:
        print_json([card.as_json() for card in listed])
    elif listed:
        print_table([_row(card) for card in listed])
    else:
        say("No such tasks. Add one with `hivevault task add TITLE`.", err=True)
    mention(cards.unreadable(hive) + [problem for card in listed for problem in card.problems])


@task.command()
@click.argument("note")
@json_option
@with_hive
@works_while_away
def show(hive: Hive, note: str, as_json: bool) -> None:
    """Print one task, named by its title, id or path."""
    hive.vault.refresh(*LINKED_KINDS)
    card = cards.card_named(hive, note)
    body = hive.vault.body(card.note)
    if as_json:
        print_json({**card.as_json(), "body": body})
    else:
        properties = {"path": card.note.path, "status": card.status or "?", **card.note.properties}
        say(card.note.title + ("  (has a problem)" if card.problems else ""))
        print_table([(name, plain(value)) for name, value in properties.items()], indent="  ")
        if body.strip():
            say("\n" + body.strip("\n"))
    mention(cards.unreadable(hive) + card.problems)


@task.command()
@click.argument("notes", nargs=-1, required=True, metavar="NOTE...")
@click.argument("status", callback=_status)
@with_hive
def move(hive: Hive, notes: tuple[str, ...], status: str) -> None:
    """Move tasks to ideas, ready, working, needs-you, done or archived."""
    hive.vault.refresh(*LINKED_KINDS)
    moves = cards.move(hive, list(notes), status)
    for was, now in moves:
        remark = "" if now.status == status else ", to be checked first: it has no passing result"
        say(f"{now.note.title}: {was.status} → {now.status}{remark}")
    mention(cards.unreadable(hive))
    say_if_nobody_watches(hive, *(now.status for _, now in moves))


@task.command()
@click.argument("notes", nargs=-1, required=True, metavar="NOTE...")
@click.argument("agent")
@click.option("--machine", help="Also pin them to this machine.")
@with_hive
def assign(hive: Hive, notes: tuple[str, ...], agent: str, machine: str | None) -> None:
    """Give tasks to AGENT, or with `none` leave the choice to hivevault."""
    hive.vault.refresh(*LINKED_KINDS)
    link = None if agent == "none" else cards.link_to(hive, Kind.AGENT, agent)
    changes = {"assignee": link, **({"machine": _machine(machine)} if machine else {})}
    for note in cards.change(hive, list(notes), changes):
        say(f"{note.title}: {link[2:-2] if link else 'unassigned'}")


@task.command()
@with_hive
def archive(hive: Hive) -> None:
    """Archive every task that is done. For single ones, use `task move`."""
    hive.vault.refresh(*LINKED_KINDS)
    done = [card.note for card in cards.list_cards(hive, "done") if not card.problems]
    for note in done:
        hive.vault.edit(note, {"status": "archived"})
    say(f"Archived {wording.counted(len(done), 'task')}.")


@task.command()
@click.argument("note")
@click.argument("text", callback=typed_text)
@_attach_option
@with_hive
def comment(hive: Hive, note: str, text: str, files: tuple[Path, ...]) -> None:
    """Add a comment. If the task is being worked on, its agent gets it."""
    hive.vault.refresh(*LINKED_KINDS)
    changes = cards.attached(cards.card_named(hive, note).note, _links_to(hive, files))
    written = cards.comment(hive, note, text, changes)
    say(f"Added to {written.path}")
    if written.properties.get("status") in ("needs-you", "done"):
        say(
            "No agent gets it until the task is ready again, as with `task request-changes`.",
            err=True,
        )


@task.command("request-changes")
@click.argument("note")
@click.argument("text", callback=typed_text)
@with_hive
def request_changes(hive: Hive, note: str, text: str) -> None:
    """Add a comment and make the task ready. Its agent goes on from its earlier work."""
    hive.vault.refresh(*LINKED_KINDS)
    is_working = cards.card_named(hive, note).status == "working"
    written = cards.comment(hive, note, text, {} if is_working else {"status": "ready"})
    say(f"Added to {written.path}, which is {written.properties['status']}.")
    say_if_nobody_watches(hive, "ready")


@task.command()
@click.argument("note")
@json_option
@with_hive
def brief(hive: Hive, note: str, as_json: bool) -> None:
    """Print exactly what the agent would be told on the task's next run."""
    from hivevault.board import explaining, starting, survey
    from hivevault.records.task import Task
    from hivevault.runs import xray

    hive.vault.refresh(*survey.FOLDERS)
    look, card = survey.Survey(hive), Task.of(cards.card_named(hive, note).note)
    start = explaining.next_start(card, look)
    whole, told = starting.first_words(card, start, look)
    text, agent = whole.after(told).text, start.agent
    assert agent
    if as_json:
        sources = [source._asdict() for source in xray.sources(agent, whole, told, str)]
        print_json({**card.note.as_json(), "agent": agent.title, "brief": text, "sources": sources})
    else:
        click.echo(printable(text) if sys.stdout.isatty() else text, nl=False)


def _machine(name: str | None) -> str | None:
    return wikilink(safe_title(name)) if name else None


def _links_to(hive: Hive, files: tuple[Path, ...]) -> list[str]:
    if not files:
        return []
    from hivevault.board import attaching

    return attaching.links_to(hive, files)


def _row(card: cards.Card) -> tuple[str, str, str, str]:
    properties = card.note.properties
    priority, assignee = properties.get("priority", ""), properties.get("assignee", "")[2:-2]
    title = card.note.title + ("  (has a problem)" if card.problems else "")
    return card.status or "?", priority, assignee.rpartition("/")[2], title
