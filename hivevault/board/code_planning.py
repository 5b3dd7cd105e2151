"""Says where a code task's checkout starts, and which branch its work is for."""

from dataclasses import replace
from pathlib import Path

from hivevault.board import groundwork
from hivevault.board.survey import Survey
from hivevault.evaluation.sealed import Predicate
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.records.project import Project
from hivevault.records.run import Run
from hivevault.records.task import Task
from hivevault.runs.checkout import CodePlan, Commit
from hivevault.vault.names import slug
from hivevault.vault.scanning import digest_of


def code_plan(
    task: Task,
    agent: Agent | None,
    run_id: str,
    previous: Run | None,
    earlier: Predicate,
    survey: Survey,
) -> CodePlan | None:
    """It goes on from the `previous` run, else from the `earlier` receipt, else starts afresh."""
    note = survey.linked(task, "project")
    if note is None:
        return None
    project, codes = Project.of(note), [code for _, code in code_of_dependencies(task, survey)]
    builds_on = [name for code in codes for name in code["dependencies"]]
    builds_on += [code["branch"] for code in codes if code["commit"] != code["base"]]
    plan = CodePlan(
        store=store_of(project, survey.hive),
        checkout=project.checkout_on(survey.hive),
        address=project.repo,
        target=project.branch,
        setup=project.setup,
        title=task.title,
        branch=f"hivevault/{slug(task.title)}-{run_id[2:8]}",
        author=agent.title if agent else "hivevault",
        dependencies=[Commit(code["commit"], code["branch"]) for code in codes],
        builds_on=list(dict.fromkeys(builds_on)),
        roots=[root for code in codes for root in code["roots"]],
    )
    if previous and previous.commit:
        plan = replace(plan, target=previous.target, roots=previous.roots, base=previous.base)
        # The person may have fetched another machine's branch.
        branch = (previous.machine != survey.hive.machine.name and previous.branch) or ""
        return replace(plan, resume=Commit(previous.commit, branch))
    if code := earlier.get("code"):
        plan = replace(plan, target=code["target"], roots=code["roots"], base=code["base"])
        resume = Commit(code["commit"], code["branch"])
        return replace(plan, builds_on=code["dependencies"], resume=resume)
    return plan


def store_of(project: Project, hive: Hive) -> Path:
    identity = digest_of(str(project.checkout_on(hive) or project.repo).encode(errors="replace"))
    return hive.local / "projects" / f"{identity[:12]}.git"


def code_of_dependencies(task: Task, survey: Survey) -> list[tuple[Task, Predicate]]:
    """Those in the task's own project."""
    own, found = survey.linked(task, "project"), []
    for dependency in groundwork.of(task, survey):
        project, finding = survey.linked(dependency, "project"), survey.finding(dependency)
        if project and own and project.path == own.path and finding and finding.counts:
            found.append((dependency, finding.signed("code")))
    return [(dependency, code) for dependency, code in found if code]
