"""What judging has found, and the verdict that follows from it."""

from dataclasses import dataclass, field

from hivevault import wording
from hivevault.evaluation.deliverables import Deliverable
from hivevault.evaluation.gates import Gate
from hivevault.evaluation.protection import Protection
from hivevault.evaluation.review import Review
from hivevault.evaluation.trials import Trial
from hivevault.records.task import Verdict


@dataclass
class Judgement:
    gates: list[Gate] = field(default_factory=list)
    files: list[Deliverable] = field(default_factory=list)
    after: Trial = field(default_factory=Trial)
    before: Trial | None = None
    protection: Protection = field(default_factory=Protection)
    protected_diff: str = ""
    review: Review | None = None
    is_submitted: bool = False

    @property
    def failed(self) -> list[Gate]:
        return [gate for gate in self.gates if not gate.passed]

    @property
    def verdict(self) -> Verdict:
        return self.failed[0].verdict if self.failed else "accepted"

    @property
    def agent_can_mend(self) -> bool:
        return all(gate.agent_can_mend for gate in self.failed)

    @property
    def reason(self) -> str:
        if failed := self.failed:
            return failed[0].finding + (f" {len(failed) - 1} more failed." if failed[1:] else "")
        found = [f"{wording.counted(len(self.files), 'file')} delivered"] * bool(self.files)
        found += [f"{wording.counted(len(self.after.checks), 'check')} passed"] * bool(
            self.after.checks
        )
        found += ["the review passed"] * bool(self.review)
        summary = (
            wording.listed(found) or "the agent finished and answered, and nothing else was checked"
        )
        return f"{summary[0].upper()}{summary[1:]}."
