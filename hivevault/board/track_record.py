"""How an agent's recent work on tasks was judged, by receipts that verify."""

from typing import NamedTuple

from hivevault.evaluation.verifying import Verifier
from hivevault.records.hive import Hive
from hivevault.records.run import Run

_RUNS = 20
# The other verdicts say nothing about the worker.
_TELLING = ("accepted", "rejected", "needs-evidence")


class TrackRecord(NamedTuple):
    accepted: int
    judged: int

    @property
    def rate(self) -> float:
        """Starts at a half, so that one result does not settle it."""
        return (self.accepted + 1) / (self.judged + 2)


def of(hive: Hive, agent_name: str, verifier: Verifier) -> TrackRecord:
    index = hive.vault.index

    def work_out() -> tuple[int, int]:
        runs = [Run.of(note) for note in index.last_runs_of(agent_name, _RUNS)]
        verdicts = {}
        for task_id in {run.task_id for run in runs if run.role == "work"}:
            for finding in map(verifier.alone, hive.receipts_of(task_id)):
                if finding.predicate and not finding.faults:
                    run = finding.signed("run")
                    # Work that was sent for review is judged by the receipt of that review.
                    verdict = None if "parcel" in run else finding.signed("verdict")
                    verdicts[run.get("reviews", run)["id"]] = verdict
        told = [verdicts[run.id] for run in runs if verdicts.get(run.id) in _TELLING]
        return told.count("accepted"), len(told)

    basis = f"{index.stamp_of_last_runs(agent_name, _RUNS)} {verifier.keys_digest}"
    return TrackRecord(*index.remembered(f"record of {agent_name}", basis, work_out))
