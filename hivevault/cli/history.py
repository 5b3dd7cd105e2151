"""`hivevault history`."""

from itertools import groupby

import click

from hivevault.board import cards
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, print_table, say, typed_text
from hivevault.records.hive import Hive
from hivevault.views.history_entries import LAST_PAGE, PAGE_SIZE, Entry, Query
from hivevault.views.history_pages import page_of


@click.command()
@click.option("--project", default="", help="Only this project's entries.")
@click.option("--search", default="", callback=typed_text, help="Only entries with every word.")
@click.option("--page", type=click.IntRange(1, LAST_PAGE), default=1, help=f"{PAGE_SIZE} a page.")
@json_option
@with_hive
def history(hive: Hive, project: str, search: str, page: int, as_json: bool) -> None:
    """List finished tasks, commits and changelog entries, newest first."""
    found = page_of(hive, Query(project, search, page))
    if as_json:
        print_json([entry.as_json() for entry in found.entries])
    elif not found.entries:
        is_whole = not (project or search or page > 1)
        say("Nothing is finished yet." if is_whole else "Nothing is on this page.", err=True)
    else:
        for day, entries in groupby(found.entries, lambda entry: entry.day):
            say(day)
            print_table([row for entry in entries for row in _rows(entry)], "  ")
    if found.has_older:
        say(f"See older entries with --page {page + 1}.", err=True)
    for gap in found.gaps:
        say(gap, err=True)
    mention(cards.unreadable(hive))


def _rows(entry: Entry) -> list[tuple[str, str]]:
    kind = "done" if entry.task else entry.kind
    title = f"{entry.project.title}: {entry.title}" if entry.project else entry.title
    title += f" ({entry.author}, {entry.commit[:7]})" if entry.commit else ""
    title += " (overridden)" if entry.is_overridden else ""
    title += " (unverified)" if entry.is_unverified else ""
    return [(f"{kind:<9}", title), *(("", f"  - {change}") for change in entry.changes)]
