"""Gets each test's result out of pytest, jest, vitest, go test and cargo test, unconfigured."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from hivevault import wording
from hivevault.host import trees
from hivevault.runtimes.json_lines import pick

_MAX_REPORT = 64 * wording.MB
_NODE_REPORTER = Path(__file__).with_name("node_reporter.cjs")
_OUTCOMES = {
    **dict.fromkeys(["passed", "PASS", "ok"], "passed"),
    **dict.fromkeys(["failed", "FAIL", "FAILED"], "failed"),
}

Case = tuple[str, str, str]
"""The runner, the test, and `passed`, `failed`, `skipped` or, for a whole file, `unloadable`."""


@dataclass(frozen=True)
class Tests:
    """Counted by name, since the cases of one parametrised test may be named anew on each run."""

    runners: set[str] = field(default_factory=set)
    passed: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    unloadable: Counter[str] = field(default_factory=Counter)

    @property
    def failures(self) -> list[str]:
        return sorted(self.failed + self.unloadable)

    def totals(self) -> dict[str, int]:
        failed = self.failed.total() + self.unloadable.total()
        return {"passed": self.passed.total(), "failed": failed, "skipped": self.skipped.total()}

    def lost_since(self, baseline: "Tests") -> list[str]:
        """The tests that ran before and do not now, each with what became of it."""
        ran, lost = self.passed + self.failed, []
        for name in sorted(baseline.passed + baseline.failed - ran):
            lost.append(f"{name} ({'now skipped' if name in self.skipped else 'gone'})")
        for file in sorted(baseline.unloadable):
            if not any(name.startswith(file) for name in ran):
                lost.append(f"{file} (none of its tests ran)")
        return lost


def variables(reports: Path, *, is_baseline: bool) -> dict[str, str]:
    """What makes the runners report into the new folder `reports`."""
    reports.mkdir()
    (reports / "reporter.cjs").write_bytes(_NODE_REPORTER.read_bytes())
    pytest = [f"--junitxml={reports}/pytest.xml"]
    pytest += ["--continue-on-collection-errors"] if is_baseline else []
    return {
        "HIVEVAULT_REPORTS": str(reports),
        "PYTEST_ADDOPTS": shlex.join(pytest),
        "NODE_OPTIONS": f"--require {json.dumps(f'{reports}/reporter.cjs', ensure_ascii=False)}",
        "GOFLAGS": "-test.v",
    }


def collect(reports: Path, workspace: Path, output: bytes) -> Tests | None:
    """None where no runner reported."""
    text, tests = output.decode(errors="replace"), Tests()
    cases = [*_go(text), *_cargo(text), *_unittest(text)]
    with suppress(OSError):
        for name in sorted(file.name for file in reports.iterdir())[:1000]:
            data = trees.read(reports, name, _MAX_REPORT) or b""
            with suppress(ValueError, ElementTree.ParseError, RecursionError):
                cases += _pytest(data) if name.endswith(".xml") else _jest(data, f"{workspace}/")
    for runner, name, outcome in cases:
        tests.runners.add(runner)
        if name:
            getattr(tests, outcome)[name] += 1
    return tests if tests.runners else None


def _pytest(data: bytes) -> Iterator[Case]:
    if b"<!DOCTYPE" in data[:4096]:
        return
    report = ElementTree.fromstring(data)
    yield "pytest", "", ""
    for case in report.iter("testcase"):
        where, name = case.get("classname"), case.get("name", "").partition("[")[0]
        marks = {child.tag for child in case}
        outcome = (
            "failed"
            if marks & {"failure", "error"}
            else "skipped"
            if "skipped" in marks
            else "passed"
        )
        if where:
            yield "pytest", f"{where}.{name}", outcome
        else:
            yield "pytest", name, "unloadable" if outcome == "failed" else "skipped"


def _jest(data: bytes, workspace: str) -> Iterator[Case]:
    """Vitest writes the same format."""
    for file in pick(json.loads(data), list, "testResults"):
        path, results = (
            pick(file, str, "name").removeprefix(workspace),
            pick(file, list, "assertionResults"),
        )
        if not results:
            yield "jest", path, "unloadable" if pick(file, str, "status") == "failed" else "skipped"
        for result in results:
            outcome = _OUTCOMES.get(pick(result, str, "status"), "skipped")
            yield "jest", f"{path}: {pick(result, str, 'fullName').strip()}", outcome


def _go(text: str) -> Iterator[Case]:
    pending: list[tuple[str, str]] = []
    pattern = r"(?m)^ *--- (PASS|FAIL|SKIP): (\S+) \(|^(?:ok  |FAIL)\t(\S+)( \[\w+ failed\])?"
    for outcome, name, package, is_broken in re.findall(pattern, text):
        if not package:
            pending.append((name, _OUTCOMES.get(outcome, "skipped")))
            continue
        yield "go test", package if is_broken else "", "unloadable"
        yield from (("go test", f"{package} {name}", outcome) for name, outcome in pending)
        pending = []


def _cargo(text: str) -> Iterator[Case]:
    named = re.findall(
        r"(?m)^test (.{1,300}?)(?: \(line \d+\).{0,40})? \.\.\. (ok|FAILED|ignored)", text
    )
    yield from (("cargo test", name, _OUTCOMES.get(outcome, "skipped")) for name, outcome in named)
    totals = r"(?m)^test result: \w+\. (\d{1,6}) passed; (\d{1,6}) failed; (\d{1,6}) ignored"
    for counts in re.findall(totals, text)[:200]:
        # With --quiet there are only totals.
        yield from _unnamed("cargo test", *([0, 0, 0] if named else map(int, counts)))


def _unittest(text: str) -> Iterator[Case]:
    totals = r"(?m)^Ran (\d{1,6}) tests? in \S+\n\n(?:OK|FAILED)(.*)"
    for ran, remark in re.findall(totals, text)[:100]:
        counts = {name: int(n) for name, n in re.findall(r"[(,] ?(\w+)=(\d{1,6})", remark)}
        failed, skipped = (
            counts.get("failures", 0) + counts.get("errors", 0),
            counts.get("skipped", 0),
        )
        yield from _unnamed("unittest", int(ran) - failed - skipped, failed, skipped)


def _unnamed(runner: str, *counts: int) -> Iterator[Case]:
    yield runner, "", ""
    for outcome, count in zip(("passed", "failed", "skipped"), counts, strict=True):
        yield from [(runner, f"a test of {runner}", outcome)] * min(count, 5_000)
