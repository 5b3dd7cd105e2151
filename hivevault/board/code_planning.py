"""Says where a code task's checkout starts, and which branch its work is for."""

from dataclasses import replace

from hivevault.board.survey import Survey
from hivevault.evaluation.sealed import Predicate
from hivevault.records.agent import Agent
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
    project, codes = Project.of(note), _code_of_dependencies(task, note.path, survey)
    checkout = project.checkout_on(survey.hive)
    identity = digest_of(str(checkout or project.repo).encode(errors="replace"))[:12]
    builds_on = [name for code in codes for name in code["dependencies"]]
    builds_on += [code["branch"] for code in codes if code["commit"] != code["base"]]
    plan = CodePlan(
        store=survey.hive.local / "projects" / f"{identity}.git",
        checkout=checkout,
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
        return replace(plan, resume=Commit(previous.commit, ""))
    if code := earlier.get("code"):
        plan = replace(plan, target=code["target"], roots=code["roots"], base=code["base"])
        resume = Commit(code["commit"], code["branch"])
        return replace(plan, builds_on=code["dependencies"], resume=resume)
    return plan


def _code_of_dependencies(task: Task, project_path: str, survey: Survey) -> list[Predicate]:
    codes = []
    for dependency in survey.dependencies(task):
        project, finding = survey.linked(dependency, "project"), survey.finding(dependency)
        if project and project.path == project_path and finding and finding.counts:
            codes.append(finding.signed("code"))
    return list(filter(None, codes))
