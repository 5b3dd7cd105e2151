"""Puts together what the worker and the reviewer are told."""

from collections.abc import Iterator

from hivevault import wording
from hivevault.board import background, groundwork
from hivevault.board.asks import question
from hivevault.board.material import Material
from hivevault.board.steps import Start
from hivevault.board.survey import Survey
from hivevault.evaluation import evidence
from hivevault.evaluation.rules import Rules
from hivevault.governance import proposals
from hivevault.records.agent import Agent
from hivevault.records.task import Task
from hivevault.runs.brief import Brief, Section
from hivevault.vault import markdown
from hivevault.vault.inert import JOINER

_ANSWERED = "a question of this task, and its proposal"
_FOUND = "the last receipt"
_EVIDENCE_WORDING = {
    "red-green": "A test must fail on the old code and pass on yours. If none can, say why on a "
    "line that starts with NO RED TEST and a colon.",
    "sources": "Cite your sources, by web address or by the name of an input. They are looked up.",
}


def compose(task: Task, start: Start, survey: Survey) -> Brief:
    """Without an agent, only its inputs matter."""
    material, rules = Material(survey, task), survey.rules(task)
    sections = [*instructions(start.agent, survey), *_task(task, survey)]
    sections += [
        Section("How the work is judged", "\n\n".join(_contract(task, rules, start.agent)))
    ]
    sections += material.skills(start.agent)
    sections += material.linked_files(groundwork.persons_words(task, survey))
    sections += material.dependencies()
    sections += background.agents_comments(task, survey)
    sections += background.earlier_results(task, survey)
    sections += _answers(task, survey)
    if start.changes_asked:
        sections += _changes(task, start, survey)
    if start.after and (start.attempt > 1 or start.changes_asked):
        sections += _feedback(task, survey)
    if material.unresolved:
        names = wording.listed(material.unresolved)
        sections.append(
            Section(
                "Missing inputs", f"The vault has nothing named {names}.", why="linked in the task"
            )
        )
    hidden, withheld = material.hidden
    return Brief(sections, material.inputs, hidden, withheld, material.unresolved)


def for_review(task: Task, reviewer: Agent, survey: Survey) -> Brief:
    rules = survey.rules(task)
    sections = [*instructions(reviewer, survey), *_task(task, survey), *_answers(task, survey)]
    contract = [f"- It delivers {path}" for path in rules.deliverables]
    contract += [f"- It passes {markdown.code(command)}" for command in rules.checks]
    sections += [Section("The contract", "\n".join(contract))] if contract else []
    return Brief(sections, withheld=Material(survey, task).hidden[1])


def instructions(agent: Agent | None, survey: Survey) -> Iterator[Section]:
    if agent and agent.note.has_body:
        yield Section(
            "Standing instructions",
            survey.hive.vault.body(agent.note),
            why=f"the body of {agent.title}",
        )


def _task(task: Task, survey: Survey) -> Iterator[Section]:
    vault, rules = survey.hive.vault, survey.rules(task)
    yield Section(
        f"Task: {task.title}", background.as_told(task.note, survey), why="the task's own note"
    )
    yield from background.occasion(task, survey)
    if loop := survey.linked(task, "loop"):
        criteria = "\n".join(f"- {criterion}" for criterion in rules.done_criteria)
        parts = [rules.goal, criteria and f"It is done when:\n{criteria}", vault.body(loop)]
        yield Section(
            f"Loop: {loop.title}", "\n\n".join(filter(None, parts)), why="the task's `loop`"
        )
    if (project := survey.linked(task, "project")) and project.has_body:
        yield Section(f"Project: {project.title}", vault.body(project), why="the task's `project`")


def _contract(task: Task, rules: Rules, agent: Agent | None) -> Iterator[str]:
    yield (
        "Work in the current folder. End with a short account of what you did and what you could "
        "not do. Files and commands that it claims are compared with what can be seen."
    )
    if task.project:
        yield (
            "The folder is a git checkout, on a branch of your own. Read its AGENTS.md or "
            "CLAUDE.md if it has one. What is in it at the end is "
            "committed. You may add tests. Work that passes only by changing existing tests or "
            "their configuration is not accepted."
        )
    if rules.deliverables:
        yield "These paths must be there:\n" + "\n".join(f"- {p}" for p in rules.deliverables)
    elif not task.project:
        yield "Only your account is handed over, so put the whole result in it."
    if rules.checks:
        yield "Afterwards these commands run on a fresh copy, and each must exit 0:"
        yield from (markdown.fenced(command, "sh") for command in rules.checks)
    yield from _gates(rules)
    if agent and agent.read:
        yield f"You may also read {wording.listed([f'$HIVEVAULT_VAULT/{f}' for f in agent.read])}."
    yield (
        "If it cannot be done honestly, or you need a decision, stop and write a line that starts "
        "with BLOCKED and a colon, then your question. You may add a line that starts with OPTIONS "
        "and a colon, with choices between | signs. A person will answer. It costs you no attempt."
    )


def _gates(rules: Rules) -> Iterator[str]:
    if rules.hidden_checks:
        yield "There are further checks that you will not see."
    if rules.score:
        bar = (
            "the one before your work" if rules.score_target is None else f"{rules.score_target:g}"
        )
        yield f"{markdown.code(rules.score)} prints a score: {rules.score_goal} than {bar} wins."
    for address in rules.urls:
        yield (
            "Give the address of the result. It must be live."
            if address == "answer"
            else f"{address} must be live."
        )
    for name in rules.evidence:
        if name in _EVIDENCE_WORDING:
            yield _EVIDENCE_WORDING[name]
        elif name not in evidence.OBSERVED_KINDS:
            yield f"Put evidence in a file, and name it on a line like `EVIDENCE: {name} = path`."
    if rules.level == "high-assurance":
        axes = wording.listed([axis.name for axis in rules.axes])
        yield f"Another agent will review the work{f', and score it on {axes}' if axes else ''}."


def _answers(task: Task, survey: Survey) -> Iterator[Section]:
    for run in survey.hive.runs_of(task.id):
        if run.status == "blocked" and (proposal := survey.decided(task, question(task, run))):
            # An option is the agent's own wording.
            chosen = "\n".join(proposal.chosen).replace(JOINER, "") or None
            written = proposals.written_answer(survey.hive, proposal)
            yield Section("A question that was asked earlier", data=run.reason, why=_ANSWERED)
            yield Section(
                "The person's answer",
                written or ("They chose this." if chosen else "Go ahead."),
                chosen,
                _ANSWERED,
            )


def _changes(task: Task, start: Start, survey: Survey) -> Iterator[Section]:
    finding = survey.finding(task)
    if answer := survey.verifier.whole(finding).get("answer") if finding else None:
        yield Section("Your earlier answer", data=answer, why=_FOUND, is_agents_own=True)
    text = f"Your earlier files are in the folder. Change what this asks:\n\n{start.changes_asked}"
    yield Section("The person asks for changes", text, why="added to the task since its last run")


def _feedback(task: Task, survey: Survey) -> Iterator[Section]:
    finding = survey.finding(task)
    if finding is None or finding.counts or not (receipt := survey.verifier.whole(finding)):
        return
    found = [gate["finding"] for gate in receipt["gates"] if gate["verdict"] != "accepted"]
    found += [fault.text for fault in finding.faults]
    heading = "The previous attempt was not accepted"
    yield Section(
        heading,
        "What is left of its files is in the folder. This was found:",
        "\n".join(found),
        _FOUND,
    )
    for check in receipt["checks"]:
        if check["failure"] and check["purpose"] != "hidden":
            text = f"{markdown.fenced(check['command'], 'sh')}\n\nIt {check['failure']}"
            text += " and printed this." if check["output"] else " and printed nothing."
            yield Section("Failed check", text, check["output"] or None, _FOUND)
    if receipt["agent"]["exit_code"] and receipt["agent"]["output"]:
        yield Section("Its standard error", data=receipt["agent"]["output"], why=_FOUND)
