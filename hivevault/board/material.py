"""Gathers what goes with a brief: skills, linked files, and the results of dependencies."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from hivevault import wording
from hivevault.board import groundwork
from hivevault.board.survey import Survey
from hivevault.host.sandbox.toolchains import is_within
from hivevault.records.agent import Agent
from hivevault.records.task import Task
from hivevault.runs.brief import Input, Section
from hivevault.vault import links, markdown
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold, is_note, safe_title
from hivevault.vault.note import Note

# Past these, material is only handed over as files, and the model reads what it needs.
_LONGEST_QUOTED = 30 * wording.KB
_MOST_QUOTED = 200 * wording.KB
_MOST_LINKS = 200
# These may quote a hidden check.
_TELLING = (Kind.TASK, Kind.LOOP, Kind.PROJECT, Kind.AUTOMATION, Kind.FLOW, Kind.RUN, Kind.RECEIPT)
_NEEDED = "in `depends_on`"


class Material:
    """Gathers the files for `inputs/`, each under a name of its own."""

    def __init__(self, survey: Survey, task: Task) -> None:
        self.inputs: list[Input] = []
        self.unresolved: list[str] = []
        self._survey = survey
        self._task = task
        self._vault = survey.hive.vault
        self._taken: set[str] = set()
        self._room = _MOST_QUOTED

    def skills(self, agent: Agent | None) -> Iterator[Section]:
        sources = (
            self._task.note,
            self._survey.linked(self._task, "loop"),
            agent.note if agent else None,
        )
        linked: dict[str, tuple[Note, Note]] = {}
        for source in filter(None, sources):
            for link in links.links_in(source.properties, "skills"):
                if note := self._survey.inspector.resolve(link, Kind.SKILL, source):
                    linked.setdefault(note.path, (note, source))
        for note, source in linked.values():
            text = self._vault.body(note)
            if note.path.endswith("/SKILL.md"):
                name = self._free_name(note.title)
                self.inputs.append(self._input(name, note.path.rpartition("/")[0]))
                text = f"Its files are in inputs/{name}/.\n\n{text}"
            yield Section(f"Skill: {note.title}", text, why=f"in the {source.kind.noun}'s `skills`")

    def linked_files(self, body: str) -> Iterator[Section]:
        """Only the person's own links count: a link inside linked material grants nothing."""
        task = self._task
        attached = [link[2:-2] for link in task.attachments]
        targets = attached + markdown.link_targets(body)[:_MOST_LINKS]
        paths = self._vault.files.resolve(targets, task.path)
        self.unresolved = [t for t, path in zip(targets, paths, strict=True) if path is None]
        seen, withheld = {None, task.path}, self.hidden[1]
        for position, path in enumerate(paths):
            source = self._vault.root / (path or "")
            if any(is_within(path or "", place) for place in withheld):
                continue
            if path in seen or not (source.is_file() or position < len(attached)):
                continue
            seen.add(path)
            name = self._free_name(source.name)
            self.inputs.append(self._input(name, path or ""))
            why = "in `attachments`" if position < len(attached) else "linked in the note"
            yield Section(f"Input: {name}", f"It is at inputs/{name}.", self._quoted(source), why)

    def dependencies(self) -> Iterator[Section]:
        for dependency in groundwork.of(self._task, self._survey):
            heading = f"Result of the earlier task: {dependency.title}"
            finding = self._survey.finding(dependency)
            if finding is None or not finding.counts:
                yield Section(heading, "A person closed it. It has no checked result.", why=_NEEDED)
                continue
            receipt = self._survey.verifier.whole(finding)
            folder = self._free_name(safe_title(dependency.title) or receipt["task"]["id"])
            stored = self._survey.verifier.folder_of(receipt) if receipt["deliverables"] else Path()
            files = [
                Input(
                    f"{folder}/{entry['name']}",
                    stored / entry["file"],
                    entry["sha256"],
                    entry["executable"],
                )
                for entry in receipt["deliverables"]
            ]
            names = wording.listed([f"inputs/{file.name}" for file in files], most=30)
            text = f"It delivered {names}." if files else ""
            answer = receipt["answer"]
            if len(answer) > self._room:
                files.append(Input(self._free_name(f"{folder} answer.txt"), answer.encode()))
                text, answer = f"{text} Its answer is at inputs/{files[-1].name}.", ""
            self._room -= len(answer)
            self.inputs += files
            yield Section(heading, text, answer or None, _NEEDED)

    @cached_property
    def hidden(self) -> tuple[list[Input], list[str]]:
        """The files for hidden checks, and each place in the vault that would give those away."""
        goals = map(Task.of, self._survey.hive.goals_above(self._task.note))
        hiding = [task for task in (self._task, *goals) if self._survey.rules(task).hidden_checks]
        if not hiding:
            return [], []
        own = self._hidden_files(self._task) if self._task in hiding else []
        files = [Input(Path(path).name, self._vault.root / path) for path in dict.fromkeys(own)]
        return files, [*(path for task in hiding for path in self._hidden_files(task)), *_TELLING]

    def _hidden_files(self, task: Task) -> list[str]:
        linked = (self._survey.linked(task, name) for name in ("loop", "project"))
        return [
            path
            for note in filter(None, (task.note, *linked))
            for path in self._vault.files.resolve(
                [link[2:-2] for link in note.properties.get("hidden_files", ())], note.path
            )
            if path
        ]

    def _input(self, name: str, path: str) -> Input:
        inside = [os.path.relpath(p, path) for p in self.hidden[1] if is_within(p, path)]
        return Input(name, self._vault.root / path, without=inside)

    def _quoted(self, file: Path) -> str | None:
        if not is_note(file.name) or not file.is_file() or not os.access(file, os.R_OK):
            return None
        size = file.stat().st_size
        if size > min(_LONGEST_QUOTED, self._room):
            return None
        self._room -= size
        return file.read_text("utf-8-sig", "replace")

    def _free_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while fold(name) in self._taken:
            number += 1
            name = f"{number} {wanted}"
        self._taken.add(fold(name))
        return name
