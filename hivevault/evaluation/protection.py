"""Finds the changes to tests and to what steers them, and how to undo just those."""

import difflib
import json
import re
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from pathspec import GitIgnoreSpec

from hivevault.evaluation.rules import Rules
from hivevault.resources import TEMPLATES
from hivevault.runs.workspace import Workspace

# Only these parts of a manifest steer tests. A new dependency or version is ordinary work.
_STEERING_PARTS = {
    "package.json": "scripts jest vitest babel mocha eslintConfig bin",
    "pyproject.toml": "tool.pytest tool.coverage tool.tox tool.mypy tool.ruff tool.pyright "
    "project.entry-points.pytest11",
    "Cargo.toml": "lib test bench profile patch package.autotests package.build "
    "workspace.default-members",
}
# Code outside the tests has no business with the runner that judges it.
_MEDDLING = re.compile(
    rb"\b(_pytest|pytest|PYTEST_\w+|SkipTest|unittest\.(?:case|TestCase|result)|JEST_WORKER_ID|"
    rb"VITEST|HIVEVAULT_\w+|testing\.Testing)\b|cfg!?\((?:not\()?test\)\)?\]?\s*(?:\{|pub fn|fn)"
)
_SOURCE = (".py", ".js", ".mjs", ".cjs", ".ts", ".jsx", ".tsx", ".go", ".rs")
_RUST_TESTS = re.compile(rb"(?m)^#\[cfg\(test\)\]\s*+(?:pub )?mod \w+ *\{(?s:.*?)(?:^\}|\Z)")
_CHECK_SCRIPT = re.compile(
    r"(?i)(?<![a-z])(tests?|checks?|verify|lint|bench|score|ci|expected|golden)(?![a-z])"
)
# What these name is run as surely as what a check names.
_DELEGATES = ("Makefile", "justfile", "package.json", "tox.ini")
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments"}


@dataclass
class Protection:
    restored: dict[str, bytes | None] = field(default_factory=dict)
    """The patches that undo the changes."""
    tests: list[str] = field(default_factory=list)
    """Existing tests that were changed or deleted."""
    steering: list[str] = field(default_factory=list)
    new_tests: list[str] = field(default_factory=list)

    @property
    def touched(self) -> list[str]:
        return self.tests + self.steering


def examine(workspace: Workspace, rules: Rules) -> Protection:
    found, changed = Protection(), workspace.changed_paths()
    before = set(workspace.paths_before()) if changed else set()
    commands = " ".join([*rules.checks, *rules.hidden_checks, rules.score or ""])
    delegated = b" ".join(workspace.read("before", f) or b"" for f in _DELEGATES if f in before)
    commands += f" {delegated.decode(errors='replace')}"
    named = {
        word.removeprefix("./").partition("::")[0] for word in re.findall(r"[\w./:-]+", commands)
    }
    lifted = [pattern for pattern in rules.protected if pattern.startswith("!")]
    is_test, is_steering = _matcher("tests", *lifted), _matcher("steering", *rules.protected)
    is_lifted = GitIgnoreSpec.from_lines(pattern[1:] for pattern in lifted).match_file
    has_tests = bool(workspace.hidden.entries) or any(map(is_test, before))
    if not before and not has_tests:
        return found
    for path in changed:
        is_new = path not in before
        if is_lifted(path):
            continue
        is_script = (
            path in named and not is_new and _CHECK_SCRIPT.search(path) and not is_test(path)
        )
        if is_steering(path) or is_script or _shadows(path, before, commands):
            if (has_tests or not is_new) and _steers(path, workspace):
                found.steering.append(path)
                found.restored[path] = workspace.read("before", path)
        elif is_test(path):
            (found.new_tests if is_new else found.tests).append(path)
            if has_tests and not (is_new and path in named):
                found.restored[path] = workspace.read("before", path)
        elif path.endswith(_SOURCE) and has_tests | path.endswith(".rs"):
            _examine_source(path, workspace, found)
    return found


def diff_of(paths: Sequence[str], workspace: Workspace) -> str:
    lines: list[str] = []
    for path in paths[:50]:
        old, new = (
            (workspace.read(side, path) or b"")[:200_000].decode(errors="replace").splitlines()
            for side in ("before", "after")
        )
        lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")
    return "\n".join(lines)


def _examine_source(path: str, workspace: Workspace, found: Protection) -> None:
    old, new = workspace.read("before", path), workspace.read("after", path)
    if new is None:
        return
    if _meddling(new) - _meddling(old or b""):
        found.steering.append(path)
        found.restored[path] = old
        return
    # Rust keeps unit tests in the file that they test.
    old_tests = _RUST_TESTS.findall(old or b"") if path.endswith(".rs") else []
    if old_tests and old_tests != _RUST_TESTS.findall(new):
        found.tests.append(path)
        found.restored[path] = b"\n".join([_RUST_TESTS.sub(b"", new), *old_tests, b""])


def _meddling(source: bytes) -> set[bytes]:
    code = re.sub(rb'(?m)^[ \t]*+(#(?!\[)|//).*|(?s:""".*?""")', b"", _RUST_TESTS.sub(b"", source))
    return {found[0] for found in _MEDDLING.finditer(code)}


def _steers(path: str, workspace: Workspace) -> bool:
    parts = _STEERING_PARTS.get(path.rpartition("/")[2])
    if parts is None:
        return True
    load = json.loads if path.endswith(".json") else tomllib.loads
    try:
        old = load(
            (workspace.read("before", path) or b"").decode() or ("{}" if load is json.loads else "")
        )
        new = load((workspace.read("after", path) or b"").decode())
    except (ValueError, RecursionError):
        return True
    return any(_part(old, part) != _part(new, part) for part in parts.split())


def _part(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _shadows(path: str, before: set[str], commands: str) -> bool:
    """A new top-level module that Python would load in place of the runner or its library."""
    top = path.removeprefix("src/").partition("/")[0]
    module = top.partition(".")[0]
    taken = (
        _RUNNER_MODULES | sys.stdlib_module_names | set(re.findall(r"-m +(mypy|ruff)", commands))
    )
    is_module = top.endswith((".py", ".pyc", ".so")) or path.endswith(f"{top}/__init__.py")
    return is_module and module in taken and path not in before


@cache
def _matcher(name: str, *more: str) -> Any:
    defaults = (TEMPLATES / "protected" / f"{name}.txt").read_text("utf-8").splitlines()
    return GitIgnoreSpec.from_lines([*defaults, *more]).match_file
