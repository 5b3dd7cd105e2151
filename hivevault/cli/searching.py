"""`hivevault search`."""

import os

import click

from hivevault.board import cards
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, mention, print_json, say
from hivevault.records.hive import Hive
from hivevault.vault import search as full_text


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(0), default=200, help="At most so many; 0 for all.")
@json_option
@with_hive
def search(hive: Hive, text: tuple[str, ...], limit: int, as_json: bool) -> None:
    """Find the notes in Hive/ that hold every word and "quoted phrase"."""
    query = os.fsencode(" ".join(text)).decode(errors="replace")
    hits, total = full_text.search(hive.vault, query, limit)
    if as_json:
        print_json([{**hit.note.as_json(), "excerpt": hit.excerpt} for hit in hits])
    elif hits:
        say("\n".join(_lines(hit) for hit in hits))
    else:
        say("No note holds all of that. Try fewer words.", err=True)
    if total > len(hits):
        say(f"These are the first {len(hits):,} of {total:,}. See all with --limit 0.", err=True)
    mention(cards.unreadable(hive))


def _lines(hit: full_text.Hit) -> str:
    mark = "  (has a problem)" if hit.note.problems else ""
    return hit.note.path + mark + (f"\n    {hit.excerpt}" if hit.excerpt else "")
