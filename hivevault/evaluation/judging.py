"""Reaches a verdict from what hivevault itself can see, stage by stage until one fails."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import fields

from hivevault import wording
from hivevault.evaluation import answers, claims, deliverables, evidence, protection, tampering
from hivevault.evaluation.courier import Courier
from hivevault.evaluation.deliverables import Deliverable
from hivevault.evaluation.gates import Gate
from hivevault.evaluation.judgement import Judgement
from hivevault.evaluation.review import review
from hivevault.evaluation.rules import Rules
from hivevault.evaluation.sealed import Predicate
from hivevault.evaluation.trials import Bench, CheckResult, Purpose, Trial
from hivevault.host import trees
from hivevault.runs.brief import Section
from hivevault.runs.checkout import Checkout
from hivevault.runs.turn import Excerpt, Turn, Work
from hivevault.runs.workspace import Patches, Unusable, Workspace
from hivevault.vault import markdown

MAX_DIFF = 60_000
_TO_REVIEW = "the work under review"


class Judge:
    def __init__(
        self, rules: Rules, workspace: Workspace, reviewer: Turn | Courier | None = None
    ) -> None:
        self.judgement = Judgement()
        self.added: list[Section] = []
        """What the person added while the agent worked. The reviewer gets it too."""
        self._rules = rules
        self._workspace = workspace
        self._reviewer = reviewer
        self._bench = Bench(workspace, rules)
        self._baseline: Future[Trial] | None = None
        self._original: Future[Trial] | None = None

    def before_work(self) -> Gate | None:
        """Runs the first gates, and a baseline if the loop asks for one. Gives any failure."""
        rules = self._rules
        commands: list[tuple[Purpose, str]] = [("before", c) for c in rules.checks_before]
        wants_baseline = bool({"baseline", "red-green"} & set(rules.evidence))
        wants_baseline |= bool(rules.score) and rules.score_target is None
        trial = self._bench.trial(
            "before", commands + (self._bench.commands() if wants_baseline else [])
        )
        self.judgement.before = trial if wants_baseline else None
        for check in trial.results:
            if check.purpose in ("setup", "before"):
                failure = check.failure(rules.timeout_seconds)
                last_words = wording.one_line(check.result.output.rpartition("\n")[2])
                finding = f"{check.name} {failure or 'passed'} before the work."
                if failure:
                    return trial.fault or Gate(
                        "command", "needs-evidence", f"{finding} {last_words}".strip(), False
                    )
                self.judgement.gates += [Gate("command", "accepted", finding)] * (
                    check.purpose == "before"
                )
        self._begin_baseline()
        return trial.fault

    def unobserved(self) -> Judgement:
        """For work that was handed to something whose result hivevault cannot see."""
        self._passes([Gate("answer", "unobserved", "The result could not be seen.", False)])
        return self.judgement

    def judge(self, work: Work | None, answer: str, standing: Sequence[Gate] = ()) -> Judgement:
        """Without `work`, what exists is checked again, and `standing` faults take its place."""
        stages = (
            lambda: self._submission(work),
            lambda: self._files(answer),
            self._checks,
            self._tests,
            lambda: self._claims(work) if work else standing,
            lambda: evidence.loop_gates(self._facts(answer)),
            lambda: self._review(answer),
            self._approval,
        )
        quick = (stages[0], lambda: self._build(work), self._checks)
        for stage in quick if self._rules.level == "quick" else stages:
            if not self._passes(stage()):
                break
        return self.judgement

    def judge_merge(self, *, compare_tests: bool) -> Judgement:
        """The workspace's `after` is a merged tree. Only commands can say anything new of it."""
        if self._passes(self._checks(with_protection=False)) and compare_tests:
            self._passes(self._tests())
        return self.judgement

    def judge_sent(self, signed: Predicate, seen: Sequence[Section]) -> Judgement:
        """The gates that are left after those that another machine has `signed`."""
        found = self.judgement
        found.files = [Deliverable(**file) for file in signed["deliverables"]]
        found.after = Trial(list(map(_as_signed, signed["checks"])))
        found.gates = [Gate(**gate) for gate in signed["gates"] if gate["kind"] != "reviewer"]
        if self._passes(self._reviewed(seen, {})):
            self._passes(self._approval())
        return found

    def _begin_baseline(self) -> None:
        """A project's baseline runs while the agent works, and so costs no waiting."""
        if self._workspace.is_portable and not self._baseline and not self.judgement.before:
            self._baseline = self._bench.beside("before")

    def _passes(self, gates: Iterable[Gate]) -> bool:
        self.judgement.gates += gates
        return not self.judgement.failed

    def _submission(self, work: Work | None) -> Iterator[Gate]:
        rules = self._rules
        try:
            self._workspace.submit()
        except Unusable as error:
            yield Gate("file", "rejected", str(error))
            return
        self.judgement.is_submitted = True
        has_evidence = bool(rules.deliverables or self._bench.commands() or self._has_commit)
        if work and (
            failed := answers.quick_check(
                work, rules.timeout_seconds, has_other_evidence=has_evidence
            )
        ):
            yield failed

    def _build(self, work: Work | None) -> Iterator[Gate]:
        if failed := work and answers.failed_build(work.report.commands):
            yield Gate("command", "rejected", f"Its last build failed: {markdown.code(failed)}.")

    def _files(self, answer: str) -> Iterator[Gate]:
        folder, redactor = self._workspace.folder, self._workspace.execution.redactor
        declared = [*self._rules.deliverables, *evidence.named_files(self._rules, answer).values()]
        self.judgement.files, failed = deliverables.collect(declared, folder, redactor)
        return iter(failed)

    def _checks(self, *, with_protection: bool = True) -> Iterator[Gate]:
        found, bench, workspace = self.judgement, self._bench, self._workspace
        if with_protection and (workspace.is_portable or bench.commands()):
            found.protection = protection.examine(workspace, self._rules)
        self._begin_baseline()
        bench.delivered = found.files
        if workspace.is_portable and found.protection.restored:
            self._original = bench.beside("after", found.protection.restored)
        trial = bench.trial("after", bench.commands())
        if trial.may_have_clashed and (
            others := list(filter(None, [self._baseline, self._original]))
        ):
            wait(others)
            trial = bench.trial("after", bench.commands())
        found.after = trial
        if trial.fault:
            yield trial.fault
            return
        for check in trial.results:
            if failure := check.failure(self._rules.timeout_seconds):
                # Even an exit code could tell the worker something.
                how = "failed" if check.purpose == "hidden" else failure
                yield Gate("command", "rejected", f"{check.name} {how}.")

    def _tests(self) -> Iterator[Gate]:
        found, bench = self.judgement, self._bench
        if self._baseline:
            found.before = self._baseline.result()
        elif not found.before and any(check.tests for check in found.after.checks):
            has_own_tests = self._workspace.paths_before() or self._workspace.hidden.entries
            found.before = bench.trial("before", bench.commands() if has_own_tests else [])
        original = self._original.result() if self._original else None
        if original is None or original.may_have_clashed:
            restored = found.protection.restored
            original = bench.trial("after", bench.commands() if restored else [], restored)
        gate = tampering.compare(
            bench, found.protection, found.after, original, found.before or Trial()
        )
        if gate:
            yield gate
        if gate and not gate.agent_can_mend:
            paths = found.protection.touched or found.protection.new_tests
            diff = protection.diff_of(paths, self._workspace)
            found.protected_diff = self._workspace.execution.tidy(diff, MAX_DIFF)

    def _claims(self, work: Work) -> list[Gate]:
        is_idle = self._workspace.is_portable and not (self._has_commit or self.judgement.files)
        if is_idle and claims.claims_an_edit(work.report.answer):
            return [
                Gate(
                    "claim",
                    "needs-evidence",
                    "The answer claims a change, and nothing was changed.",
                )
            ]
        results = self.judgement.after.results
        ran = [*work.report.commands, *((check.command, True) for check in results)]
        runners = {runner for check in results if check.tests for runner in check.tests.runners}
        ran += [(runner, True) for runner in runners | ({"vitest"} if "jest" in runners else set())]
        is_checked = bool(self.judgement.after.checks)
        return claims.claim_gates(
            work.report.answer, lambda: self._workspace.paths, ran, is_checked
        )

    def _facts(self, answer: str) -> evidence.Facts:
        found = self.judgement
        return evidence.Facts(
            self._bench,
            answer,
            found.files,
            self._has_commit,
            found.after,
            found.before,
            found.protection,
        )

    def _review(self, answer: str) -> Iterator[Gate]:
        if self._rules.level != "high-assurance":
            return
        found, workspace = self.judgement, self._workspace
        facts = [f"{check.name} passed." for check in found.after.checks]
        facts += [f"Delivered: {file.name}" for file in found.files] + [
            g.finding for g in found.gates
        ]
        told = "\n".join(facts) or "Nothing was checked."
        seen = [*self.added, Section("What hivevault found", data=told, why=_TO_REVIEW)]
        if isinstance(workspace, Checkout):
            diff = workspace.store.diff(workspace.base, workspace.commit).decode(errors="replace")
            seen.append(
                Section("The change", data=workspace.execution.tidy(diff, MAX_DIFF), why=_TO_REVIEW)
            )
        submitted = workspace.folder.submitted
        contents = {f.name: trees.read(submitted, f.name, f.size) for f in found.files}
        seen += _quoted(contents)
        contents |= dict.fromkeys(self._files_with_secrets())
        seen.append(Section("What the worker said", data=answer, why=_TO_REVIEW))
        yield from self._reviewed(seen, contents)

    def _reviewed(self, seen: Sequence[Section], patches: Patches) -> Iterator[Gate]:
        found = self.judgement
        if isinstance(self._reviewer, Courier):
            delivered = [file.name for file in found.files]
            found.review = self._reviewer.send(self._workspace, seen, patches, delivered)
        else:
            found.review = review(self._reviewer, self._bench, seen, patches)
        yield found.review.gate

    def _files_with_secrets(self) -> Iterator[str]:
        """The worker's keys are not the reviewer's. A commit has already been searched for them."""
        workspace, redactor = self._workspace, self._workspace.execution.redactor
        if redactor.knows_secrets and not workspace.is_portable:
            for path in workspace.paths:
                if redactor.finds_secret_in(workspace.read("after", path) or b""):
                    yield path

    def _approval(self) -> Iterator[Gate]:
        if "after" in self._rules.approval:
            finding = "Every other gate passed, and the loop asks for your approval."
            yield Gate("approval", "needs-evidence", finding, agent_can_mend=False)

    @property
    def _has_commit(self) -> bool:
        return isinstance(self._workspace, Checkout) and bool(self._workspace.changes)


def _as_signed(check: Predicate) -> CheckResult:
    result = Excerpt(**{each.name: check[each.name] for each in fields(Excerpt)})
    return CheckResult(check["purpose"], check["command"], result)


def _quoted(contents: dict[str, bytes | None]) -> Iterator[Section]:
    """Short texts go into the brief too, for a reviewer that has no tools."""
    room = MAX_DIFF
    for name, data in contents.items():
        if data is not None and len(data) <= room and b"\0" not in data:
            room -= len(data)
            yield Section(
                "A deliverable", data=f"{name}\n\n{data.decode(errors='replace')}", why=_TO_REVIEW
            )
