"""Shows what the daemon does: a line for each event and, on a terminal, what is running now."""

import os
import sys
import time
from collections import Counter
from contextlib import suppress
from typing import TYPE_CHECKING, Self

import click

from hivevault import wording
from hivevault.board.minding import LiveRun
from hivevault.board.news import News
from hivevault.cli.output import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_COLOURS = {
    "done": "green",
    "needs-you": "yellow",
    "retrying": "yellow",
    "paused": "yellow",
    "problem": "red",
}


class Reporter:
    def __init__(self, greeting: str = "") -> None:
        self._greeting = greeting
        self._counts: Counter[str] = Counter()
        self._display: Progress | None = None
        self._rows: dict[str, TaskID] = {}

    def __enter__(self) -> Self:
        if sys.stdout.isatty():
            from rich import progress

            self._display = progress.Progress(
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
                progress.TimeElapsedColumn(),
                transient=True,
                auto_refresh=False,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._display.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._display:
            with suppress(OSError):
                self._display.stop()

    def ready(self) -> None:
        if self._greeting:
            self._print(printable(self._greeting))

    def tell(self, news: News) -> None:
        self._counts[news.kind] += 1
        text = news.text if news.kind == "problem" else f"{news.subject}: {news.text}"
        label = f"{news.kind:<9}"
        if not os.environ.get("NO_COLOR"):
            label = click.style(label, fg=_COLOURS.get(news.kind))
        clock = time.strftime("%H:%M:%S ") if self._greeting else ""
        self._print(f"{clock}{label} {printable(text)}", err=news.kind == "problem")

    def progress(self, live: list[LiveRun], queued: int) -> None:
        if not self._display or not (live or self._rows):
            return
        under_way = [run.undertaking for run in live if run.undertaking]
        wanted = {u.run.id: f"{u.title} · {u.who} · {u.phase}" for u in under_way}
        wanted |= {"queue": f"{queued:,} more waiting to start"} if queued and wanted else {}
        for key in self._rows.keys() - wanted.keys():
            self._display.remove_task(self._rows.pop(key))
        for key, description in wanted.items():
            if key not in self._rows:
                self._rows[key] = self._display.add_task("", total=None)
            self._display.update(self._rows[key], description=printable(description))
        with suppress(OSError):
            self._display.refresh()

    def summary(self) -> str:
        counts = self._counts
        parts = [f"{counts['done']:,} done"] if counts["done"] else []
        parts += [f"{counts['needs-you']:,} for you to look at"] if counts["needs-you"] else []
        parts += [f"{counts['decided']:,} decided"] if counts["decided"] else []
        parts += [f"{counts['waiting']:,} held up"] if counts["waiting"] else []
        parts += [f"{counts['answered']:,} answered"] if counts["answered"] else []
        parts += ["some work is paused"] if counts["paused"] else []
        parts += [wording.counted(counts["problem"], "problem")] if counts["problem"] else []
        if not parts and counts["started"]:
            return f"{wording.counted(counts['started'], 'run')} ended. See `hivevault status`."
        if not parts and counts["queued"]:
            return f"{counts['queued']:,} queued. See `hivevault status`."
        if not parts:
            return "Nothing could be done now. See `hivevault status`."
        needs_a_look = counts["needs-you"] or counts["waiting"] or counts["paused"]
        return (
            f"{', '.join(parts).capitalize()}.{' See `hivevault status`.' if needs_a_look else ''}"
        )

    def _print(self, line: str, *, err: bool = False) -> None:
        # A closed terminal or pipe must not end the night's work.
        with suppress(OSError):
            if self._display and (not err or sys.stderr.isatty()):
                from rich.text import Text

                self._display.console.print(Text.from_ansi(line), soft_wrap=True)
            else:
                click.echo(line, err=err)
