"""Problems that show only between notes: broken links, dependency cycles and copied ids."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from hivevault import wording
from hivevault.records.hive import Hive
from hivevault.vault import links, schemas
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem

CHECKED_KINDS = (
    *(Kind.SETTINGS, Kind.TASK, Kind.AGENT),
    *(Kind.RUN, Kind.RECEIPT, Kind.MACHINE, Kind.RECOVERED),
)


class Inspector:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, hive: Hive, *, many: bool = False) -> None:
        """With `many`, it finds all copied ids in one query instead of asking for each task."""
        self._hive = hive
        self._vault = hive.vault
        self._many = many
        self._resolved: dict[tuple[str, Kind, str], Note | None] = {}
        self._cycles: dict[str, frozenset[str] | None] = {}
        self._refreshed: set[Kind] = set()

    def problems(self, note: Note) -> list[Problem]:
        found = list(note.problems)
        if note.kind is Kind.TASK:
            found += self._copied_id(note)
        # Finished work is history: it is no fault that its agent has since been deleted.
        if not _is_finished(note):
            found += self._broken_links(note)
            found += self._cycle(note) if "depends_on" in note.properties else ()
        return found

    def resolve(self, link: str, kind: Kind, source: Note) -> Note | None:
        key = link, kind, source.path.rpartition("/")[0]
        if key not in self._resolved:
            self._resolved[key] = self._vault.resolve(link, kind, source.path)
        return self._resolved[key]

    def owner_of(self, task_id: str) -> Note | None:
        """The note that an id belongs to. None if none has it, or copies cannot be told apart."""
        notes = self._vault.index.with_id(Kind.TASK, task_id)
        notes = [note for note in notes if not note.problems] or notes
        if len(notes) < 2:
            return next(iter(notes), None)
        self._vault.refresh(*{Kind.RUN} - self._refreshed)
        self._refreshed.add(Kind.RUN)
        runs = self._hive.runs_of(task_id)
        recorded = links.target_of(runs[-1].task) if runs else ""
        for note in notes:
            if links.name_in(recorded) == links.name_in(note.path) and links.best_match(
                recorded, "", [note.path]
            ):
                return note
        titles = [note.title for note in notes] + [recorded.rpartition("/")[2]]
        originals = [n for n in notes if not any(_is_copy_name(n.title, t) for t in titles)]
        return originals[0] if len(originals) == 1 else None

    @cached_property
    def _shared_ids(self) -> set[str]:
        return self._vault.index.shared_ids(Kind.TASK)

    def _copied_id(self, note: Note) -> Iterator[Problem]:
        task_id = note.properties.get("id")
        if not task_id or (self._many and task_id not in self._shared_ids):
            return
        others = [n for n in self._vault.index.with_id(Kind.TASK, task_id) if n.path != note.path]
        owner = self.owner_of(task_id) if others else note
        if owner is None or owner.path != note.path:
            cause = f"it has the same id, {task_id}, as {(owner or others[0]).path}"
            fix = "To make a copy a task of its own, delete its `id`; otherwise delete the copy"
            yield self._problem(note, "id", cause, fix)

    def _broken_links(self, note: Note) -> Iterator[Problem]:
        for name, kind in schemas.link_targets(note.kind).items():
            value = note.properties.get(name, ())
            for link in [value] if isinstance(value, str) else value:
                if self.resolve(link, kind, note) is None:
                    cause = f"`{name}` has a broken link: {link} is not in {kind}/"
                    yield self._problem(note, name, cause, f"Mend the link or add that {kind.noun}")
        if note.kind is Kind.TASK and (attached := note.properties.get("attachments")):
            paths = self._vault.files.resolve([link[2:-2] for link in attached], note.path)
            for link, path in zip(attached, paths, strict=True):
                if path is None or not os.path.exists(self._vault.root / path):
                    cause = f"`attachments` has a broken link: {link} is not in the vault"
                    yield self._problem(note, "attachments", cause, "Mend the link or add the file")

    def _cycle(self, note: Note) -> Iterator[Problem]:
        if note.kind is Kind.TASK and note.path not in self._cycles:
            self._find_cycles(note)
        if members := self._cycles.get(note.path):
            first = sorted(members)[:8] if len(members) < 100 else [note.path]
            names = [links.wikilink(path.rpartition("/")[2]) for path in first]
            names += [f"{len(members) - len(first):,} more"] if len(members) > len(first) else []
            cause = f"`depends_on` forms a cycle through {wording.listed(names, most=9)}"
            yield self._problem(note, "depends_on", cause, "Remove one of those links")

    def _unfinished_dependencies(self, note: Note) -> list[Note]:
        linked = (self.resolve(d, Kind.TASK, note) for d in note.properties.get("depends_on", ()))
        return [found for found in linked if found and not _is_finished(found)]

    def _find_cycles(self, start: Note) -> None:
        """Tarjan's strongly connected components, without recursion: chains can be very long."""
        order, low, open_paths = {start.path: 0}, {start.path: 0}, [start.path]
        trail = [(start.path, self._unfinished_dependencies(start))]
        loops_on_itself = set()
        while trail:
            path, remaining = trail[-1]
            if remaining:
                following = remaining.pop()
                if following.path == path:
                    loops_on_itself.add(path)
                elif following.path in self._cycles:
                    continue
                elif following.path in order:
                    low[path] = min(low[path], order[following.path])
                else:
                    order[following.path] = low[following.path] = len(order)
                    open_paths.append(following.path)
                    trail.append((following.path, self._unfinished_dependencies(following)))
                continue
            trail.pop()
            if trail:
                low[trail[-1][0]] = min(low[trail[-1][0]], low[path])
            if low[path] == order[path]:
                members = {open_paths.pop()}
                while path not in members:
                    members.add(open_paths.pop())
                is_cycle = len(members) > 1 or path in loops_on_itself
                self._cycles |= dict.fromkeys(members, frozenset(members) if is_cycle else None)

    def _problem(self, note: Note, name: str, cause: str, fix: str) -> Problem:
        return Problem(note.path, self._vault.line_of(note, name), cause, fix)


def all_problems(hive: Hive, kinds: tuple[Kind, ...] = CHECKED_KINDS) -> tuple[list[Problem], int]:
    """Every problem among these kinds, and how many notes were looked at."""
    hive.vault.refresh(*{*kinds, Kind.TASK, Kind.AGENT, Kind.SKILL})
    inspector = Inspector(hive, many=True)
    notes = [note for kind in kinds for note in hive.vault.index.of_kind(kind)]
    return sorted(problem for note in notes for problem in inspector.problems(note)), len(notes)


def _is_finished(note: Note) -> bool:
    return note.kind is Kind.TASK and note.properties.get("status") in ("done", "archived")


def _is_copy_name(title: str, original: str) -> bool:
    """`Name 1`, `Name copy`, `Name-Laptop`: copies are named by adding to the original's name."""
    return bool(original) and bool(re.fullmatch(rf"{re.escape(original)}[ ._(-].*", title))
