"""The gates of a loop beyond its commands and files. Words alone pass none of them."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from hivevault import wording
from hivevault.evaluation import answers, urls
from hivevault.evaluation.commands import kinds_of
from hivevault.evaluation.deliverables import Deliverable
from hivevault.evaluation.gates import NOT_CHECKED, Gate
from hivevault.evaluation.protection import Protection
from hivevault.evaluation.rules import Rules
from hivevault.evaluation.trials import Bench, Trial
from hivevault.host import trees

OBSERVED_KINDS = ("outcome", "artifact", "baseline", "red-green", "sources")
_DEAD = re.compile(r" (404|dead link|unreachable|did not use)\b")
_MAX_SEARCHED = wording.MB


@dataclass(frozen=True)
class Facts:
    """What hivevault has seen by the time that the checks have passed."""

    bench: Bench
    answer: str
    files: Sequence[Deliverable]
    has_commit: bool
    after: Trial
    before: Trial | None
    protection: Protection


def named_files(rules: Rules, answer: str) -> dict[str, str]:
    """The file that the answer gives for each piece of evidence that the loop asks for by name."""
    wanted = {name.lower(): name for name in rules.evidence if name not in OBSERVED_KINDS}
    given = (line.partition("=") for line in answers.lines_led_by("EVIDENCE", answer))
    paths = {name.strip().lower(): path.strip(" `").removeprefix("./") for name, _, path in given}
    return {
        wanted[name]: path
        for name, path in paths.items()
        if name in wanted and not {"", ".", "..", ".git"} & set(path.split("/"))
    }


def missing_check_kinds(rules: Rules, kinds: Sequence[str]) -> list[str]:
    present = {kind for check in (*rules.checks, *rules.hidden_checks) for kind in kinds_of(check)}
    return [kind for kind in kinds if kind not in present]


def loop_gates(facts: Facts) -> Iterator[Gate]:
    rules = facts.bench.rules
    for kind in missing_check_kinds(rules, rules.check_kinds):
        yield Gate(
            "command", "needs-evidence", f"The loop needs a {kind} check, and there is none.", False
        )
    for kind in missing_check_kinds(rules, rules.optional_check_kinds):
        yield Gate(
            "command", "accepted", f"{NOT_CHECKED}: the task and its project have no {kind} check."
        )
    yield from _url_gates(rules, facts.answer)
    for name in rules.evidence:
        yield from _evidence(name, facts)
    if rules.score:
        yield _score(rules, rules.score, facts)
    if rules.governance:
        yield _governance(facts)


def _named_hosts(rules: Rules) -> list[str]:
    return [*rules.hosts, *(urlsplit(address).netloc for address in rules.urls)]


def _url_gates(rules: Rules, answer: str) -> Iterator[Gate]:
    for entry in rules.urls:
        if entry != "answer":
            yield urls.live_gate(entry, [*_named_hosts(rules), urlsplit(entry).hostname or ""])
        elif given := answers.addresses_in(answer)[: urls.MOST_ADDRESSES]:
            yield from (urls.live_gate(address, _named_hosts(rules)) for address in given)
        else:
            yield Gate("url", "needs-evidence", "The answer gives no address.")


def _evidence(name: str, facts: Facts) -> Iterator[Gate]:
    rules, has_artifact = facts.bench.rules, facts.has_commit or any(f.size for f in facts.files)
    if name == "sources":
        yield from _sources(facts)
    elif name == "red-green":
        yield _red_green(facts)
    elif name == "baseline":
        checks = facts.before.checks if facts.before else []
        failed = sum(not check.result.succeeded for check in checks)
        found = f"Before the work, {failed} of {wording.counted(len(checks), 'check')} failed."
        yield _shown(bool(checks), found, "No check could be run before the work.")
    elif name == "artifact":
        yield _shown(
            has_artifact, "There is a file or a commit.", "There is no file and no commit."
        )
    elif name == "outcome":
        has_outcome = has_artifact or bool(facts.after.checks or rules.urls)
        lack = "There is no file, commit, check or address that shows an outcome."
        yield _shown(has_outcome, "The outcome can be seen.", lack)
    else:
        path = named_files(rules, facts.answer).get(name, "")
        is_given = any(f.size and f"{f.name}/".startswith(f"{path}/") for f in facts.files)
        yield _shown(
            is_given, f"{path} is given for {name}.", f"No file is given as evidence of {name}."
        )


def _shown(is_shown: bool, found: str, lack: str) -> Gate:
    return (
        Gate("evidence", "accepted", found)
        if is_shown
        else Gate("evidence", "needs-evidence", lack)
    )


def _sources(facts: Facts) -> Iterator[Gate]:
    workspace = facts.bench.workspace
    contents = (trees.read(workspace.folder.submitted, f.name, _MAX_SEARCHED) for f in facts.files)
    texts = [data.decode(errors="replace") for data in contents if data and b"\0" not in data]
    text = "\n".join([facts.answer, *texts])
    handed = [entry.partition("/")[2] for entry in workspace.inputs.entries]
    titles = [name.removesuffix(".md") if len(name) > 7 else name for name in handed]
    cited = [title for title in titles if re.search(rf"(?<!\w){re.escape(title)}(?!\w)", text)]
    # An address that it reports as dead is not offered as a source.
    sentences = answers.sentences_of(text)
    addresses = answers.addresses_in(" ".join(s for s in sentences if not _DEAD.search(s)))
    hosts = _named_hosts(facts.bench.rules)
    yield from (
        urls.live_gate(a, hosts, may_be_guarded=True) for a in addresses[: urls.MOST_ADDRESSES]
    )
    found = f"It cites {wording.counted(len(cited) + len(addresses), 'source')}."
    yield _shown(
        bool(cited or addresses), found, "It cites no address and no file that it was given."
    )


def _red_green(facts: Facts) -> Gate:
    """Red is a test that fails on the old code. hivevault runs it there itself."""
    bench, protection = facts.bench, facts.protection
    tests = [(c.purpose, c.command) for c in facts.after.checks if "test" in kinds_of(c.command)]
    if red := _red(facts.before or Trial(), facts.after):
        return Gate("evidence", "accepted", f"Red before the work and green after it: {red}.")
    changed = protection.new_tests + [p for p in protection.tests if not p.endswith(".rs")]
    patches = {path: bench.workspace.read("after", path) for path in changed}
    if patches and (red := _red(bench.trial("before", tests, patches), facts.after)):
        return Gate("evidence", "accepted", f"Red on the old code and green on the new: {red}.")
    excuse = answers.lines_led_by("NO RED TEST", facts.answer)
    if excuse and bench.rules.level == "high-assurance":
        finding = (
            f"No test was red. The reviewer is to judge this reason: {wording.one_line(excuse[0])}"
        )
        return Gate("evidence", "accepted", finding)
    return Gate(
        "evidence", "needs-evidence", "No test fails on the old code and passes on the new."
    )


def _red(old: Trial, new: Trial) -> str | None:
    for check in old.checks if not old.fault else ():
        now = new.of(check.purpose, check.command)
        if check.result.succeeded or now is None or "test" not in kinds_of(check.command):
            continue
        if check.tests is None or now.tests is None:
            return check.name[0].lower() + check.name[1:]
        fixed = [f for f in check.tests.failures if any(n.startswith(f) for n in now.tests.passed)]
        if fixed:
            return "a hidden test" if check.purpose == "hidden" else wording.listed(fixed, most=3)
    return None


def _score(rules: Rules, command: str, facts: Facts) -> Gate:
    score, earlier = _number(facts.after, command), _number(facts.before or Trial(), command)
    if score is None:
        return Gate("score", "needs-evidence", "The score command printed no number.")
    sign = 1 if rules.score_goal == "higher" else -1
    if rules.score_target is not None:
        is_met, bar = (
            sign * score >= sign * rules.score_target,
            f"the target is {rules.score_target:g}",
        )
    elif earlier is None:
        is_met, bar = True, "there was none before the work"
    else:
        is_met, bar = sign * score > sign * earlier, f"it was {earlier:g} before the work"
    finding = f"The score is {score:g}; {bar}, and {rules.score_goal} is better."
    return Gate("score", "accepted" if is_met else "rejected", finding)


def _number(trial: Trial, command: str) -> float | None:
    check = trial.of("score", command)
    return score_in(check.result.output) if check and check.result.succeeded else None


def score_in(output: str) -> float | None:
    last_line = output.rpartition("\n")[2]
    numbers = re.findall(r"(?<![\w.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", last_line)
    return float(numbers[-1]) if numbers and math.isfinite(float(numbers[-1])) else None


def _governance(facts: Facts) -> Gate:
    if facts.bench.workspace.execution.sandbox.name == "none":
        return Gate(
            "governance", "needs-evidence", "The run was not sandboxed.", agent_can_mend=False
        )
    if "[redacted " in facts.answer or any(file.redacted for file in facts.files):
        return Gate("governance", "rejected", "The work gave away a secret.")
    if touched := facts.protection.touched:
        return Gate(
            "governance", "rejected", f"It changed what is protected: {wording.listed(touched)}."
        )
    return Gate(
        "governance",
        "accepted",
        "It was sandboxed, kept its secrets and changed nothing protected.",
    )
