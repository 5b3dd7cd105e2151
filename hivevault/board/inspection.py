"""Problems that show only between notes: broken links, dependency cycles and copied ids."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hivevault import wording
from hivevault.board import stray_links
from hivevault.board.cycles import Cycles
from hivevault.records.hive import Hive
from hivevault.vault import links, schemas
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.names import is_note, title_of
from hivevault.vault.note import Note
from hivevault.vault.problems import Problem
from hivevault.vault.resolving import Resolver

CHECKED_KINDS = (
    *(Kind.SETTINGS, Kind.TASK, Kind.AGENT, Kind.LOOP, Kind.PROJECT, Kind.PROPOSAL),
    *(Kind.CHAT, Kind.LEDGER, Kind.BOARD, Kind.PIN, Kind.BLUEPRINT, Kind.LAB),
    *(Kind.AUTOMATION, Kind.EVENT, Kind.FLOW, Kind.SUBAGENT, Kind.COMPANY, Kind.DISPATCH),
    *(Kind.RUN, Kind.RECEIPT, Kind.MACHINE, Kind.RECOVERED),
)
# What typed properties link to.
LINKED_KINDS = (Kind.TASK, Kind.AGENT, Kind.SKILL, Kind.LOOP, Kind.PROJECT, Kind.FLOW, Kind.COMPANY)
_MOST_NAMED = 6
_PLAIN_FOLDERS = (Kind.VIEW, Kind.SKILL, f"{HIVE}/Templates")


class Inspector:
    """Remembers what it looked up, so make a new one after the vault changes."""

    def __init__(self, hive: Hive, expected: Sequence[Note] = ()) -> None:
        """Name the notes that it is `expected` to look at, if they are many."""
        self._hive = hive
        self._vault = hive.vault
        index, paths = hive.vault.index, {note.path for note in expected}
        self._shared_ids = index.shared_ids(Kind.TASK) if paths else None
        self._well_linked = paths - index.with_doubtful_links(paths) if paths else paths
        self._cycles = Cycles(self._unfinished_dependencies)
        self._has_read_runs = False
        self.resolve = Resolver(index).resolve

    def problems(self, note: Note) -> list[Problem]:
        found, properties = list(note.problems), note.properties
        is_task = note.kind is Kind.TASK
        task_id = properties.get("id") if is_task else None
        if (
            task_id
            and not self._vault.is_stale
            and (self._shared_ids is None or task_id in self._shared_ids)
        ):
            found += self._copied_id(note, task_id)
        # Finished work is history: it is no fault that its agent has since been deleted.
        if _is_finished(note) or self._vault.is_stale:
            return found
        if note.path not in self._well_linked:
            found += self._broken_links(note)
            found += self._cycle(note) if is_task and _needs(note) else ()
        if note.kind is Kind.COMPANY:
            found += self._faulty_crew(note)
        if note.kind is Kind.FLOW and not found:
            found += self._faulty_steps(note)
        if "attachments" in properties or "hidden_files" in properties:
            for name in schemas.rules(note.kind).keys() & {"attachments", "hidden_files"}:
                found += self._missing_files(note, name)
        return found

    def owner_of(self, task_id: str) -> Note | None:
        """The note that an id belongs to. None if none has it, or copies cannot be told apart."""
        notes = self._vault.index.with_id(Kind.TASK, task_id)
        notes = [note for note in notes if not note.problems] or notes
        if len(notes) < 2:
            return next(iter(notes), None)
        if not self._has_read_runs:
            self._vault.refresh(Kind.RUN)
            self._has_read_runs = True
        from hivevault.records.run import body_digest

        runs = self._hive.runs_of(task_id)
        recorded = links.target_of(runs[-1].task) if runs else ""
        titles = [note.title for note in notes] + [recorded.rpartition("/")[2]]
        at_recorded = [note for note in notes if links.best_match(recorded, "", [note.path])]
        originals = at_recorded + [
            note
            for note in notes
            if note not in at_recorded and not any(_is_copy_name(note.title, t) for t in titles)
        ]
        if not at_recorded or len(originals) == 1:
            return originals[0] if len(originals) == 1 else None
        # The original may have been renamed, and a reworded copy given its old name.
        kept_brief = [n for n in originals if body_digest(self._hive.brief_of(n)) == runs[-1].brief]
        return None if kept_brief and originals[0] not in kept_brief else originals[0]

    def _copied_id(self, note: Note, task_id: str) -> Iterator[Problem]:
        others = [n for n in self._vault.index.with_id(Kind.TASK, task_id) if n.path != note.path]
        owner = self.owner_of(task_id) if others else note
        if owner is None or owner.path != note.path:
            cause = f"it has the same id, {task_id}, as {(owner or others[0]).path}"
            fix = "To make a copy a task of its own, delete its `id`; otherwise delete the copy"
            if owner and is_named_as_twin(self._hive, note.path, owner.path):
                from hivevault.vault.reading import OFFER

                fix = f"{OFFER}. To make it a task of its own, delete its `id`"
            yield self._problem(note, "id", cause, fix)

    def _broken_links(self, note: Note) -> Iterator[Problem]:
        for name, cause, fix in self._dangling(note.properties, note.kind, note):
            yield self._problem(note, name, cause, fix)

    def _faulty_crew(self, note: Note) -> Iterator[Problem]:
        from hivevault.records.company import Companies, Company

        company = Company.of(note)
        for name in company.pairs("member_budgets"):
            if links.name_in(name) not in company.members:
                cause = f"{name} is not in its crew, so that cap binds nobody"
                yield self._problem(note, "member_budgets", cause, "Give the member's name")
        for link, other in Companies(self._hive).conflicts_of(company):
            cause = f"{link} is also in the crew of {other.title}, so neither company spends"
            fix = "Take it out of one crew. `hivevault agent duplicate` makes a separate agent"
            yield self._problem(note, "crew", cause, fix)

    def _faulty_steps(self, note: Note) -> Iterator[Problem]:
        from hivevault.records.flow import Flow

        yield from (flow := Flow.of(self._vault, note)).problems
        for step in flow.steps:
            for _, cause, fix in self._dangling(step.settings, Kind.TASK, note):
                yield Problem(note.path, step.line, cause, fix)

    def _dangling(
        self, properties: Mapping[str, Any], of_kind: Kind, source: Note
    ) -> Iterator[tuple[str, str, str]]:
        for name, kind in schemas.link_targets(of_kind).items():
            for link in links.links_in(properties, name):
                if self.resolve(link, kind, source) is None:
                    cause = f"`{name}` has a broken link: {link} is not in {kind}/"
                    yield name, cause, f"Mend the link or add that {kind.noun}"

    def _missing_files(self, note: Note, name: str) -> Iterator[Problem]:
        from hivevault.records.member import lacks_notes

        if name == "attachments" and lacks_notes(self._hive):
            return
        attached = links.links_in(note.properties, name)
        paths = self._vault.files.resolve([link[2:-2] for link in attached], note.path)
        for link, path in zip(attached, paths, strict=True):
            if path is None or not os.path.exists(self._vault.root / path):
                cause = f"`{name}` has a broken link: {link} is not in the vault"
                yield self._problem(note, name, cause, "Mend the link or add the file")

    def _cycle(self, note: Note) -> Iterator[Problem]:
        if members := self._cycles.around(note):
            names = [links.wikilink(title_of(path)) for path in members[:_MOST_NAMED]]
            names += [f"{len(members) - len(names):,} more"] if len(members) > len(names) else []
            name = "depends_on" if "depends_on" in note.properties else "parts"
            cause = f"`{name}` forms a cycle through {wording.listed(names)}"
            yield self._problem(note, name, cause, "Remove one of those links")

    def _unfinished_dependencies(self, note: Note) -> list[Note]:
        """Those that could be part of a cycle, which takes dependencies of their own."""
        linked = [self.resolve(link, Kind.TASK, note) for link in _needs(note)]
        return [n for n in linked if n and _needs(n) and not _is_finished(n)]

    def _problem(self, note: Note, name: str, cause: str, fix: str) -> Problem:
        return Problem(note.path, self._vault.index.line_of(note, name), cause, fix)


def all_problems(hive: Hive, kinds: tuple[Kind, ...] = CHECKED_KINDS) -> tuple[list[Problem], int]:
    """Every problem among these kinds, and how many notes were looked at."""
    hive.vault.refresh(*{*kinds, *LINKED_KINDS, Kind.BOARD})
    notes = [note for kind in kinds for note in hive.vault.index.of_kind(kind)]
    inspector = Inspector(hive, notes)
    found = {problem for note in notes for problem in inspector.problems(note)}
    found.update(stray_links.among(hive, notes))
    if Kind.LEDGER in kinds:
        from hivevault.governance.ledger import Ledger

        found.update(Ledger(hive).problems())
    if kinds == CHECKED_KINDS:
        found.update(problem for note in plain_with_problems(hive) for problem in note.problems)
    return sorted(found), len(notes)


def notes_at_the_top(hive: Hive) -> list[str]:
    names = () if hive.vault.is_stale else os.listdir(hive.root / HIVE)
    return [f"{HIVE}/{name}" for name in names if is_note(name)]


def plain_with_problems(hive: Hive) -> list[Note]:
    """Of the notes that have no schema, the conflict copies and those with markers."""
    vault = hive.vault

    def indexed() -> list[Note]:
        kinds = (Kind.OTHER, Kind.VIEW, Kind.SKILL)
        notes = (note for kind in kinds for note in vault.index.with_problems(kind))
        return [n for n in notes if n.path.count("/") == 1 or n.path.startswith(_PLAIN_FOLDERS)]

    paths = {*notes_at_the_top(hive), *(note.path for note in indexed())} - {Kind.SETTINGS}
    vault.refresh(*paths, *(folder for folder in _PLAIN_FOLDERS if folder is not Kind.SKILL))
    return indexed()


def is_named_as_twin(hive: Hive, path: str, original: str) -> bool:
    """As by iCloud, `Name 2`, or OneDrive, `Name-Laptop`. Obsidian's copies begin at `Name 1`."""
    stem = original[:-3]
    found = re.fullmatch(rf"{re.escape(stem)}(?: ([2-9])|-[^/]+)\.md", path)
    return found is not None and not (found[1] and (hive.root / f"{stem} 1.md").exists())


def _needs(note: Note) -> list[str]:
    return [*note.properties.get("depends_on", ()), *note.properties.get("parts", ())]


def _is_finished(note: Note) -> bool:
    return note.kind is Kind.TASK and note.properties.get("status") in ("done", "archived")


def _is_copy_name(title: str, original: str) -> bool:
    """`Name 1`, `Name copy`, `Name-Laptop`: copies are named by adding to the original's name."""
    return bool(original) and bool(re.fullmatch(rf"{re.escape(original)}[ ._(-].*", title))
