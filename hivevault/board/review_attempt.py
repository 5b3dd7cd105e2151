"""Reviews work that another machine did and checked, and signs the outcome."""

from dataclasses import asdict

from hivevault.board.attempt import Attempt
from hivevault.board.undertaking import Result
from hivevault.errors import Refusal
from hivevault.evaluation import receipt
from hivevault.evaluation.judging import Judge
from hivevault.runs import run_note
from hivevault.sync.remote import Unreachable
from hivevault.vault.links import wikilink
from hivevault.vault.names import title_of


class ReviewAttempt(Attempt):
    @property
    def who(self) -> str:
        return f"a review by {self.turns[0].agent.title}"

    def _result(self) -> Result:
        terms, signed, courier = self.terms, self.plan.earlier, self.plan.courier
        assert courier and self.plan.delivered and self.plan.reviewer
        # Who worked is otherwise known from the runs' notes, which nobody signs.
        if (name := self.plan.reviewer.agent.title) == signed["agent"]["name"]:
            raise Refusal(f"{name} did the work, and cannot review it. Mend its run's `agent`.")
        self._prepare()
        try:
            seen = courier.receive(self._workspace, signed, self.plan.delivered)
        except Unreachable as error:
            return Result(*run_note.closing("interrupted", str(error)))
        except Refusal as refusal:
            raise Refusal(
                f"The work cannot be reviewed here. {refusal} Move the task to done to have it "
                "checked and sent again, or else mend that."
            ) from None
        judgement = Judge(terms.rules, self._workspace, self.plan.reviewer).judge_sent(signed, seen)
        sandbox = self._execution.sandbox.name
        issued = receipt.countersign(signed, terms, judgement, sandbox, self._keys)
        own = {
            "verdict": issued.properties["verdict"],
            "receipt": wikilink(title_of(issued.path)),
            "review_due": self._is_review_due(judgement) or None,
        }
        will_retry = bool(judgement.failed) and judgement.agent_can_mend
        return Result(
            *run_note.closing("finished", judgement.reason, **own),
            [*self._review_note(judgement), asdict(issued)],
            will_retry=will_retry and terms.run.attempt < terms.rules.max_attempts,
        )
