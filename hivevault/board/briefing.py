"""Puts together what the agent gets for a task."""

import os
from collections.abc import Iterator
from pathlib import Path

from hivevault import wording
from hivevault.board.deciding import Start
from hivevault.board.survey import Survey
from hivevault.host import processes
from hivevault.records.task import Task
from hivevault.runs.brief import Brief, Input, Section
from hivevault.vault import markdown
from hivevault.vault.layout import Kind
from hivevault.vault.names import fold, is_note, safe_title

# Past these, material is only handed over as files, and the model reads what it needs.
_LONGEST_QUOTED = 30 * wording.KB
_MOST_QUOTED = 200 * wording.KB
_MOST_LINKS = 200


def compose(task: Task, body: str, start: Start, survey: Survey) -> Brief:
    material = _Material(survey)
    sections = []
    if start.agent.note.has_body:
        instructions = survey.hive.vault.body(start.agent.note)
        sections.append(Section("Standing instructions", instructions))
    sections += [Section(f"Task: {task.title}", body), _contract(task, start)]
    sections += material.skills(task, start)
    sections += material.linked_files(task, body)
    sections += material.dependencies(task)
    if start.after:
        sections += _feedback(task, survey)
    if material.unresolved:
        names = wording.listed(material.unresolved)
        sections.append(Section("Missing inputs", f"The vault has nothing named {names}."))
    return Brief(sections, material.inputs, material.unresolved)


def _contract(task: Task, start: Start) -> Section:
    lines = [
        "Work in the current folder. Nobody is watching, so ask no questions. "
        "End with a short account of what you did and what you could not do."
    ]
    if task.deliverables:
        names = "\n".join(f"- {path}" for path in task.deliverables)
        lines += ["Only that account and these paths are handed over:", names]
    else:
        lines += ["Only that account is handed over, so put the whole result in it."]
    if task.checks:
        lines += ["Afterwards these commands run on a copy of the folder, and each must exit 0:"]
        lines += [markdown.fenced(command, "sh") for command in task.checks]
    if start.agent.read:
        folders = wording.listed([f"$HIVEVAULT_VAULT/{folder}" for folder in start.agent.read])
        lines += [f"You may also read {folders}."]
    return Section("How the work is judged", "\n\n".join(lines))


def _feedback(task: Task, survey: Survey) -> Iterator[Section]:
    finding = survey.finding(task)
    if finding is None or not (receipt := survey.verifier.whole(finding)):
        return
    found = " ".join([receipt["reason"], *(fault.text for fault in finding.faults)])
    heading = "The previous attempt was not accepted"
    yield Section(heading, "What is left of its files is in the folder. This was found:", found)
    for check in receipt["checks"]:
        if check["ending"] != "exited" or check["exit_code"]:
            how = processes.describe(check["ending"], check["exit_code"], task.timeout_seconds)
            text = f"{markdown.fenced(check['command'], 'sh')}\n\nIt {how}"
            text += " and printed this." if check["output"] else " and printed nothing."
            yield Section("Failed check", text, check["output"] or None)
    if receipt["agent"]["exit_code"] and receipt["agent"]["output"]:
        yield Section("Its standard error", data=receipt["agent"]["output"])


class _Material:
    """Gathers the files for `inputs/`, each under a name of its own."""

    def __init__(self, survey: Survey) -> None:
        self.inputs: list[Input] = []
        self.unresolved: list[str] = []
        self._survey = survey
        self._vault = survey.hive.vault
        self._taken: set[str] = set()
        self._room = _MOST_QUOTED

    def skills(self, task: Task, start: Start) -> Iterator[Section]:
        linked = [
            self._survey.inspector.resolve(link, Kind.SKILL, source.note)
            for source in (task, start.agent)
            for link in source.skills
        ]
        for note in {note.path: note for note in linked if note}.values():
            text = self._vault.body(note)
            if note.path.endswith("/SKILL.md"):
                name = self._free_name(note.title)
                self.inputs.append(Input(name, (self._vault.root / note.path).parent))
                text = f"Its files are in inputs/{name}/.\n\n{text}"
            yield Section(f"Skill: {note.title}", text)

    def linked_files(self, task: Task, body: str) -> Iterator[Section]:
        """Only the task's own links count: a link inside linked material grants nothing."""
        attached = [link[2:-2] for link in task.attachments]
        targets = attached + markdown.link_targets(body)[:_MOST_LINKS]
        paths = self._vault.files.resolve(targets, task.path)
        self.unresolved = [t for t, path in zip(targets, paths, strict=True) if path is None]
        seen = {None, task.path}
        for position, path in enumerate(paths):
            source = self._vault.root / (path or "")
            if path in seen or not (source.is_file() or position < len(attached)):
                continue
            seen.add(path)
            name = self._free_name(source.name)
            self.inputs.append(Input(name, source))
            yield Section(f"Input: {name}", f"It is at inputs/{name}.", self._quoted(source))

    def dependencies(self, task: Task) -> Iterator[Section]:
        for dependency in self._survey.dependencies(task):
            heading = f"Result of the earlier task: {dependency.title}"
            finding = self._survey.finding(dependency)
            if finding is None or not finding.is_accepted:
                yield Section(heading, "A person closed it. It has no checked result.")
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
            yield Section(heading, text, answer or None)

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
