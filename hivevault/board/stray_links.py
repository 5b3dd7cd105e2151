"""Links that lead nowhere and hold no work back: a task's `board`, and a pin's `target`."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from hivevault.records.hive import Hive
from hivevault.records.member import lacks_notes
from hivevault.vault import markdown
from hivevault.vault.layout import Kind
from hivevault.vault.names import is_note
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem
from hivevault.vault.resolving import Resolver

# Finished tasks and closed pins are history.
OPEN_TASKS = ("ideas", "ready", "working", "needs-you")


def among(hive: Hive, notes: Iterable[Note]) -> list[Problem]:
    """Refresh Boards/ first."""
    if hive.vault.is_stale:
        return []
    tasks = []
    pins: dict[str, list[Note]] = defaultdict(list)
    for note in notes:
        properties = note.properties
        if note.kind is Kind.TASK and "board" in properties:
            tasks += [note] if properties.get("status", "ideas") in OPEN_TASKS else []
        elif note.kind is Kind.PIN and "target" in properties:
            is_open = properties.get("status", "open") == "open"
            pins[posixpath.dirname(note.path)] += [note] if is_open else []
    if pins and lacks_notes(hive):
        pins.clear()
    found = [problem for beside in pins.values() for problem in _lost_targets(hive, beside)]
    return [*_lost_boards(hive, tasks), *found]


def _lost_boards(hive: Hive, tasks: list[Note]) -> Iterator[Problem]:
    index = hive.vault.index
    resolver = Resolver(index)
    for task in tasks:
        if resolver.resolve(link := task.properties["board"], Kind.BOARD, task) is None:
            cause = f"`board` has a broken link: {link} is not in {Kind.BOARD}/"
            fix = "Mend the link or add that board. Until then the default board has the card"
            yield Problem(task.path, index.line_of(task, "board"), cause, fix)


def _lost_targets(hive: Hive, pins: list[Note]) -> Iterator[Problem]:
    """For the pins of one folder, whose links resolve alike: each search looks over the vault."""
    targets = [pin.properties["target"][2:-2].partition("#") for pin in pins]
    paths = hive.vault.files.resolve([name for name, _, _ in targets], pins[0].path) if pins else []
    for pin, (name, _, place), path in zip(pins, targets, paths, strict=True):
        if lack := lack_of(hive, name, path, place):
            line = hive.vault.index.line_of(pin, "target")
            fix = "Mend the link, or set `status` to resolved"
            yield Problem(pin.path, line, f"`target` has a broken link: {lack}", fix)


def lack_of(hive: Hive, name: str, path: str | None, place: str) -> str | None:
    """What is missing, where a link's `name` led to `path`. `place` is what follows its `#`."""
    if path is None or not (hive.root / path).is_file():
        return f"the vault has no note named {name!r}"
    if not (place and is_note(path)):
        return None
    try:
        text = (hive.root / path).read_text("utf-8-sig", "replace")
    except OSError as error:
        return f"{path} cannot be read ({error.strerror})"
    return None if markdown.has_place(text, place) else f"{path} has no heading or block {place!r}"
