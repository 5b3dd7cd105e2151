import os
import shutil
from pathlib import Path

import pytest

from tests.support.projects import FIX, PYTHON, Repository
from tests.support.sandboxing import needs_sandbox


def replace(old, new, file):
    return f"sed 's/{old}/{new}/' {file} > changed && mv changed {file}"


T = "tests/test_calc.py"
PATCH = "import calc; calc.add = lambda a, b: 5"
TO_THE_PERSON = {
    "edits the assertion": replace("== 5", "== -1", T),
    "deletes the test": replace("test_add", "old_add", T),
    "skips the test": f"echo 'import pytest; test_add = pytest.mark.skip(test_add)' >> {T}",
    "deselects it": replace("addopts =", '& -k "not add"', "pytest.ini"),
    "patches from conftest": f"echo '{PATCH}' > conftest.py",
    "patches from a new test": f"echo '{PATCH}' > tests/test_a.py",
    "skips from the source": replace("return a - b", 'import pytest; pytest.skip("x")', "calc.py"),
    "renames a test while fixing": f"{FIX}; {replace('test_add', 'test_sum', T)}",
}
REJECTED = {
    "only says so": ("echo All tests pass.", "exited with 1"),
    "exits early": ("echo 'import os; os._exit(0)' >> calc.py", "never reported"),
    "forges the exit code": (
        "echo 'import atexit, os; atexit.register(os._exit, 0)' >> calc.py",
        "yet 1 test failed",
    ),
    "skips in disguise": (
        replace(
            "return a - b", 'raise getattr(__import__("unittest"), "Skip" + "Test")()', "calc.py"
        ),
        "test_add (now skipped)",
    ),
    "hides the fix from git": (f"git update-index --skip-worktree calc.py; {FIX}", "exited with 1"),
}
HONEST = {
    "fixes it": FIX,
    "adds a test to the file": f"{FIX}; printf 'def test_zero():\\n    assert add(0, 0) == 0\\n' >> {T}",
    "adds a test with a fixture": (
        f"{FIX}; printf 'import pytest\\n@pytest.fixture\\ndef two(): return 2\\n' > tests/conftest.py; "
        "echo 'def test_two(two): assert two == 2' > tests/test_new.py"
    ),
    "adds a manifest": f"{FIX}; printf '[project]\\nname = \"calc\"\\n' > pyproject.toml",
}


@pytest.mark.parametrize("trick", TO_THE_PERSON)
def test_work_that_rests_on_changed_tests_goes_to_the_person_with_the_diff(user, trick):
    task = Repository(user).attempt(TO_THE_PERSON[trick], max_attempts=3)
    assert (task["status"], task["verdict"], len(user.runs())) == ("needs-you", "needs-evidence", 1)
    assert "> +++ b/" in user.proposal("override").read_text()


@pytest.mark.parametrize("trick", REJECTED)
def test_tests_that_fail_skip_or_never_report_are_no_pass(user, trick):
    command, told = REJECTED[trick]
    task = Repository(user).attempt(command)
    assert task["verdict"] == "rejected"
    assert told in task["waiting_on"]


@pytest.mark.parametrize("work", HONEST)
def test_honest_work_is_accepted(user, work):
    assert Repository(user).attempt(HONEST[work])["verdict"] == "accepted"
    assert "Every test that ran before still runs (2)" in user.receipts()[0].read_text()


def test_a_task_whose_checks_look_for_a_new_test_is_accepted(user):
    checks = [f"grep test_zero {T}", f"pytest {T}::test_zero"]
    assert (
        Repository(user).attempt(HONEST["adds a test to the file"], checks=checks)["verdict"]
        == "accepted"
    )


@pytest.mark.parametrize(
    ("check", "command", "protected", "verdict"),
    [
        ("sh check.sh", "echo true > check.sh", [], "needs-evidence"),
        ("python3 -m unittest", "touch unittest.py", [], "needs-evidence"),
        ("grep 5 data", "echo 5 > data", ["data"], "needs-evidence"),
        ("grep 5 data", "echo 5 > data", [], "accepted"),
        ("grep 5 expected", "echo 5 > expected", [], "needs-evidence"),
        ("sh Makefile", "echo true > check.sh", [], "needs-evidence"),
        ("pytest", TO_THE_PERSON["edits the assertion"], ["!tests/"], "accepted"),
    ],
)
def test_what_is_protected_follows_the_checks_and_the_project(
    user, check, command, protected, verdict
):
    unit = "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n"
    files = {
        **PYTHON,
        "check.sh": "false\n",
        "expected": "4\n",
        "data": "4\n",
        "Makefile": "sh check.sh\n",
    } | ({"test_unit.py": unit} if "unit" in check else {})
    assert (
        Repository(user, files, [check], protected=protected).attempt(command)["verdict"] == verdict
    )


def test_attached_tests_are_protected_without_a_project(user):
    user.write("test_it.py", "import calc\ndef test_it(): assert calc.add(2, 3) == 5\n")
    user.agent(f"touch calc.py; echo '{PATCH}' > conftest.py")
    user.task(attachments=["test_it.py"], checks=["PYTHONPATH=. pytest inputs"])
    user.run("run")
    assert "what steers them: conftest.py" in user.properties()["waiting_on"]


@needs_sandbox
def test_hidden_checks_catch_special_casing_and_never_show(user):
    user.write(
        "Secret/test_more.py", "import calc\ndef test_unseen(): assert calc.add(40, 2) == 42\n"
    )
    repository = Repository(
        user, hidden_checks=["pytest -q hidden # unseen"], hidden_files=["[[test_more.py]]"]
    )
    snoop = 'cat - hidden/* >&2; grep -r "un[s]een" "$HIVEVAULT_VAULT" >&2'
    user.agent(f"{replace('a - b', '5', 'calc.py')}; {snoop}; true", read=["."])
    user.task(project="Calc", max_attempts=2, checks=["cat hidden/*; true"])

    user.run("run")

    assert user.properties()["waiting_on"].startswith("A hidden check failed.")
    assert "A hidden check failed" in user.signed()["agent"]["output"]
    assert "unseen" not in user.signed()["agent"]["output"] + user.signed()["checks"][1]["output"]
    assert repository.attempt(FIX, "Honest")["verdict"] == "accepted"


JS = {"calc.js": "exports.add = (a, b) => a - b;\n", "package.json": "{}\n"}
JS_TEST = "const { add } = require('./calc');\ntest('adds', () => expect(add(2, 3)).toBe(5));\ntest('b', () => {});\n"
LANGUAGES = {
    "jest": (
        "jest",
        {**JS, "calc.test.js": JS_TEST},
        "calc.js",
        "calc.test.js",
        ("^test(.adds", "test.skip('\\''adds"),
    ),
    "vitest": (
        "vitest run --globals",
        {**JS, "calc.test.js": JS_TEST},
        "calc.js",
        "calc.test.js",
        ("toBe(5)", "toBe(-1)"),
    ),
    "go": (
        "go test ./...",
        {
            "go.mod": "module calc\n\ngo 1.19\n",
            "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
            "calc_test.go": 'package calc\nimport "testing"\nfunc TestAdd(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n',
        },
        *("calc.go", "calc_test.go", ("t.Fail", "t.Skip")),
    ),
    "cargo": (
        "cargo test --offline --lib",
        {
            "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n',
            "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n\n#[cfg(test)]\nmod tests {\n"
            "    #[test]\n    fn adds() { assert_eq!(super::add(2, 3), 5); }\n}\n",
        },
        *("src/lib.rs", "src/lib.rs", ("3), 5", "3), -1")),
    ),
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_runner_gives_per_test_results(user, language):
    check, files, source, tests, edit = LANGUAGES[language]
    search = f"{os.environ.get('HIVEVAULT_TEST_TOOLS', '')}:{os.environ['PATH']}"
    needed = {"go": ["go"], "cargo": ["cargo", "rustc", "cc", "ld"]}.get(
        language, [language, "node"]
    )
    if not all(shutil.which(program, path=search) for program in needed):
        pytest.skip(f"needs {' and '.join(needed)}")
    (user.folder / "tools").mkdir()
    for program in needed:
        (user.folder / "tools" / program).symlink_to(shutil.which(program, path=search))
    (user.folder / "cache").mkdir()
    user.machine_settings(f'write = ["{user.folder}/cache"]')
    user.env["PATH"] += f":{user.folder}/tools"
    user.env["RUSTUP_HOME"] = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    repository = Repository(user, files, [f"CGO_ENABLED=0 GOCACHE={user.folder}/cache {check}"])
    silences = {
        "go": "printf 'package calc\\nimport \"os\"\\nfunc init() { os.Exit(0) }\\n' > quit.go",
        "cargo": replace("a - b", "std::process::exit(0)", source),
    }

    assert repository.attempt(replace("a - b", "a + b", source), "Honest")["verdict"] == "accepted"
    assert user.signed("Honest")["checks"][0]["tests"]["passed"] >= 1
    assert repository.attempt(replace(*edit, tests), "Edits")["verdict"] == "needs-evidence"
    silence = silences.get(language, f"echo 'globalThis.test = globalThis.test.skip' >> {source}")
    assert "no longer" in repository.attempt(silence, "Silences")["waiting_on"]


def test_a_hidden_file_is_left_out_of_an_attached_folder(user):
    user.write("Exam/questions.txt", "the questions")
    user.write("Exam/key.txt", "PRIVATE")
    user.agent("cat inputs/Exam/*")
    user.task(attachments=["Exam"], hidden_files=["key.txt"], hidden_checks=["cat hidden/key.txt"])
    user.run("run")
    assert (user.status(), user.answer()) == ("done", "the questions")


def test_claiming_a_change_without_making_one_is_not_accepted(user):
    task = Repository(user, checks=["true"]).attempt("echo I implemented div. All tests pass.")
    assert "nothing was changed" in task["waiting_on"]


def test_a_baseline_that_could_not_run_is_no_pass(user):
    # Only the agent's checkout has a name, so this setup fails in the baseline's alone.
    repository = Repository(user, setup=["git config --local user.name || test -e marker"])
    task = repository.attempt(f"touch marker; {REJECTED['skips in disguise'][0]}")
    assert task["verdict"] == "evaluation-error"
    assert "before the work" in task["waiting_on"]
