"""Asks whether work that passes its checks would still pass the tests as they were."""

from hivevault import wording
from hivevault.evaluation.commands import kinds_of, programs_in
from hivevault.evaluation.gates import Gate, broken
from hivevault.evaluation.protection import Protection
from hivevault.evaluation.trials import Bench, CheckResult, Trial

_ONLY_LOOKS = {"grep", "rg", "test", "[", "ls", "wc", "cat"}


def compare(
    bench: Bench, protection: Protection, after: Trial, original: Trial, before: Trial
) -> Gate | None:
    """`original` ran with what is protected put back. None where there is nothing to compare."""
    if original.fault:
        return original.fault
    changed = wording.listed(protection.touched or protection.new_tests, most=4)
    for check in original.results:
        if _depends_on_changes(check, after, protection, bench):
            finding = (
                f"{check.name} passes only through changes to tests or what steers them: {changed}."
            )
            return Gate("tests", "needs-evidence", finding, agent_can_mend=False)
    if before.results or before.fault:
        for check in after.checks:
            if check.tests and before.of(check.purpose, check.command) is None:
                finding = f"{check.name} could not be run on the code before the work."
                return broken("tests", finding)
    for check in after.checks + original.checks:
        if lost := _lost_tests(check, before):
            if protection.touched:
                finding = f"{check.name} {lost}, after changes to {changed}."
                return Gate("tests", "needs-evidence", finding, agent_can_mend=False)
            return Gate("tests", "rejected", f"{check.name} {lost}.")
    compared = sum((c.tests.passed + c.tests.failed).total() for c in before.checks if c.tests)
    findings = [f"Every test that ran before still runs ({compared:,})."] * bool(compared)
    findings += [f"The checks also pass without the changes to {changed}."] * bool(original.results)
    return Gate("tests", "accepted", " ".join(findings)) if findings else None


def _depends_on_changes(
    check: CheckResult, after: Trial, protection: Protection, bench: Bench
) -> bool:
    if check.purpose == "score":
        # Timings differ from run to run, so only a changed script can be held against a score.
        return any(path in check.command for path in protection.touched)
    if not check.failure(bench.rules.timeout_seconds):
        return False
    if protection.steering or check.purpose == "setup":
        return True
    # A task may be to write or tidy tests, and its check to look for that.
    programs = programs_in(check.command)
    if set(programs) <= _ONLY_LOOKS or "test" not in kinds_of(check.command):
        return False
    is_plain_runner = len(programs) == 1 and check.tests and programs[0] in check.tests.runners
    return not (
        is_plain_runner
        and check.tests
        and not check.tests.failures
        and check.result.ending == "exited"
    )


def _lost_tests(check: CheckResult, before: Trial) -> str | None:
    baseline = before.of(check.purpose, check.command)
    if baseline is None or baseline.tests is None:
        return None
    if check.tests is None:
        return "no longer reports its tests"
    if lost := check.tests.lost_since(baseline.tests):
        named = (
            wording.counted(len(lost), "test")
            if check.purpose == "hidden"
            else wording.listed(lost, most=3)
        )
        return f"no longer runs {named}"
    return None
