"""A page of Work History as Markdown."""

from itertools import groupby

from hivevault.records.record import Record
from hivevault.vault import markdown
from hivevault.vault.inert import quoted
from hivevault.vault.links import link_to
from hivevault.views.history_entries import Entry, Page, Query
from hivevault.views.listings import named

_HOW = "To filter or turn the page, edit this note's properties `project`, `search` and `page`."


def text_of(page: Page, query: Query) -> str:
    asked = [f"Page {query.page:,}, newest first"]
    asked += [f"of {quoted(query.project)}"] if query.project else []
    asked += [f"holding “{quoted(query.search)}”"] if query.search else []
    parts = [f"{', '.join(asked)}. {_HOW}"]
    for day, entries in groupby(page.entries, lambda entry: entry.day):
        parts += [f"## {day}", "\n".join(map(_item, entries))]
    if page.has_older:
        parts.append(f"For older entries, set `page` to {query.page + 1}.")
    elif not page.entries:
        parts.append("Nothing is on this page." + " Set `page` to 1." * (query.page > 1))
    if page.gaps:
        gaps = "\n".join(f"- {quoted(gap)}" for gap in page.gaps)
        parts.append(markdown.callout("info", "Some commits are not shown", gaps, folded=True))
    return "\n\n".join(parts)


def complaint(cause: str) -> str:
    return f"{markdown.callout('warning', 'Nothing can be shown', quoted(cause))}\n\n{_HOW}"


def _item(entry: Entry) -> str:
    """A repository's text comes last, where nothing that it leaves open can take in a link."""
    project = f" in {_named(entry.project)}" if entry.project else ""
    if entry.task:
        label = "overridden" if entry.is_overridden else "receipt"
        receipt = entry.receipt and link_to(entry.receipt.path, label)
        proof = f" · {receipt}" if receipt else ""
        state = "Unverified" if entry.is_unverified else "Done"
        return f"- **{state}**{project}: {_named(entry.task)}{proof}"
    if entry.commit:
        by = f"{entry.author}, {entry.commit[:7]}"
        return f"- Commit{project}: {quoted(f'{entry.title} ({by})')}"
    changes = (f"    - {quoted(change)}" for change in entry.changes)
    return "\n".join([f"- **Changelog**{project}: {quoted(entry.title)}", *changes])


def _named(record: Record) -> str:
    return named(record.title, record.path)
