"""What a step of a flow came to."""

import re
from typing import NamedTuple

from hivevault.board import groundwork
from hivevault.board.survey import Survey
from hivevault.evaluation import answers
from hivevault.evaluation.evidence import score_in
from hivevault.evaluation.review import weighted_score
from hivevault.evaluation.verifying import Finding
from hivevault.records.task import Task


class StepResult(NamedTuple):
    has_succeeded: bool
    score: float | None = None
    reason: str = ""
    basis: str = ""
    """Changes if the step is done again."""
    remark: str = ""
    """What the person wrote with their decision."""

    def __str__(self) -> str:
        outcome = "succeeded" if self.has_succeeded else "failed"
        return outcome + ("" if self.score is None else f", with a score of {self.score:g}")


def of_task(task: Task, survey: Survey) -> StepResult | None:
    """None while it may yet succeed, as when it waits for an answer, a reviewer or a budget."""
    finding = survey.finding(task)
    basis = finding.receipt.title if finding else ""
    if task.is_finished and not groundwork.unmet(task, survey):
        return StepResult(True, _score(task, finding, survey), "", basis)
    if finding and finding.faults:
        return None
    has_failed = finding and (
        finding.signed("verdict") == "rejected" or finding.signed("agent_can_mend")
    )
    is_given_up = task.status == "archived"
    if not (is_given_up or (task.status == "needs-you" and task.receipt and has_failed)):
        return None
    reason = finding.signed("reason") if finding else "It was archived."
    return StepResult(False, _score(task, finding, survey), reason, basis)


def _score(task: Task, finding: Finding | None, survey: Survey) -> float | None:
    """Measured, else a reviewer's under a rubric, else what the step's own agent gives."""
    signed = survey.verifier.whole(finding) if finding and not finding.faults else {}
    for check in signed.get("checks", ()):
        if check["purpose"] == "score":
            return None if check["failure"] else score_in(check["output"])
    if axes := survey.rules(task).axes:
        scored = (signed.get("review") or {}).get("scores", {})
        is_whole = all(axis.name in scored for axis in axes)
        return round(weighted_score(signed["review"], axes), 6) if is_whole else None
    said = (
        answers.lines_led_by("(?i:SCORE)", signed["answer"]) if finding and finding.counts else []
    )
    # Only 0 to 1: "3/10" and "65" would else pass a bar of 0.7.
    found = said and re.fullmatch(r"\**(0?\.\d+|0|1(?:\.0+)?)\**\.?", said[-1])
    return float(found[1]) if found else None
