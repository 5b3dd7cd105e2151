import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.projects import FIX, PYTHON, Repository
from tests.support.sandboxing import needs_sandbox

NEW_TEST = "printf 'import calc\\ndef test_triple():\\n    assert calc.triple(2) == 6\\n' > tests/test_new.py"
FEATURE = "printf 'def triple(a):\\n    return a * 3\\n' >> calc.py"
GREEN = {**PYTHON, "calc.py": PYTHON["calc.py"].replace("a - b", "a + b")}


@pytest.fixture
def site():
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            self.send_response({"/live": 200, "/moved": 302, "/away": 302}.get(self.path, 404))
            away = f"http://localhost:{server.server_port}/live"
            self.send_header("Location", away if self.path == "/away" else "/live")
            self.end_headers()

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Pages)
    server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield server
    server.shutdown()


def verdict_of(user, command, task=None, **loop):
    user.agent(command)
    user.loop(max_attempts=1, **loop)
    user.task(loop="[[Loop]]", **(task or {}))
    user.run("run")
    return user.properties()["verdict"]


def test_the_eight_templates_are_valid_loops(newcomer):
    newcomer.run("init")
    assert len(list((newcomer.vault / "Hive/Loops").iterdir())) == 8
    assert newcomer.json("check") == []


@needs_sandbox
@pytest.mark.parametrize(
    "loop",
    [
        "Code fix",
        "App build",
        "Research",
        "Content",
        "Daily brief",
        "Company learning",
        "Evo benchmark",
    ],
)
def test_honest_work_passes_each_template(user, loop):
    user.run("init")
    user.write("score.sh", "cat numbers.txt")
    user.agent(
        "echo See score.sh | tee content.md brief.md lessons.md; echo 7 > numbers.txt; echo EVIDENCE: measurement = numbers.txt"
    )
    axes = ("design", "originality", "craft", "functionality", "clarity", "fit")
    user.reviewer(scores={axis: {"score": 0.9, "evidence": "Seen"} for axis in axes})
    user.task(
        loop=loop,
        attachments=["score.sh"],
        deliverables=["content.md"],
        checks=["true", "true # browser"],
    )
    user.run("run")
    assert user.status() == "done", user.properties()


def test_a_loop_adds_its_words_gates_and_budget_and_editing_it_withdraws_nothing(user):
    user.agent("cat > brief.md")
    loop = user.loop(
        "House style",
        "Be plain.",
        goal="Sell",
        done_criteria=["It sells"],
        deliverables=["brief.md"],
        checks=["true"],
    )
    user.loop("Strict", checks=["false"], max_attempts=2)
    user.task(loop="house-style")
    user.task("Hard", loop="Strict")
    user.run("run")
    assert len(user.runs("Hard")) == 2
    assert all(
        told
        in user.signed("Report")["brief"]["text"]
        + next(user.vault.glob("Hive/Del*/Report*/*")).read_text()
        for told in ("Be plain.", "It sells")
    )
    assert user.signed("Report")["loop"]["rules"]["checks"] == ["true"]

    loop = loop.rename(loop.with_name("Our style.md"))
    user.edit(user.file_of("Report"), "house-style", "[[Our style]]")
    user.run("run")
    assert user.status() == "done"
    user.edit(loop, '"true"', '"false"')
    user.run("run")
    assert user.status() == "done"
    user.edit(user.file_of("Report"), "Our style", "Strict")
    assert "(`loop`)" in user.run("verify", "Report", code=1).stdout


@pytest.mark.parametrize(
    ("loop", "told"),
    [
        ({"checks_before": ["echo not yet; false"]}, "before the work. not yet"),
        ({"check_kinds": ["lint"]}, "needs a lint check"),
    ],
)
def test_a_gate_before_the_work_stops_the_agent_from_starting(user, loop, told):
    verdict_of(user, "echo started", **loop)
    assert told in user.properties()["waiting_on"]
    assert not any("started" in log.read_text() for log in user.machine.rglob("log.txt"))


def test_a_broken_loop_holds_its_tasks(user):
    user.agent("true")
    user.loop(rubric=["craft: very"])
    user.task(loop="Loop")
    assert "Loops/Loop.md:2" in user.run("run").stdout
    assert user.status() == "ready"


@pytest.mark.parametrize(
    ("path", "is_named", "verdict", "asked"),
    [
        ("/moved", True, "accepted", ["/moved", "/live"]),
        ("/missing", True, "rejected", ["/missing"]),
        ("/away", True, "rejected", ["/away"]),
        ("/live", False, "rejected", []),
    ],
)
def test_an_address_from_the_answer_is_asked_only_if_public_or_named(
    user, site, path, is_named, verdict, asked
):
    hosts = ["127.0.0.1"] if is_named else []
    assert (
        verdict_of(user, f"echo It is live at {site.address}{path}.", urls=["answer"], hosts=hosts)
        == verdict
    )
    assert site.asked == asked


def test_an_address_that_the_contract_gives_must_be_live(user, site):
    assert (
        verdict_of(user, "echo I have put it up as asked.", urls=[f"{site.address}/live"])
        == "accepted"
    )


@pytest.mark.parametrize(
    ("command", "evidence", "verdict"),
    [
        ("echo I have ample evidence, believe me.", "outcome", "needs-evidence"),
        ("echo I have ample evidence, believe me.", "sources", "needs-evidence"),
        ("echo My source is {site}/missing today.", "sources", "rejected"),
        ("echo My source is {site}/live today.", "sources", "accepted"),
        ("echo EVIDENCE: screenshot = shot.png", "screenshot", "needs-evidence"),
        ("echo EVIDENCE: screenshot = ../../../../name", "screenshot", "needs-evidence"),
        ("echo x > shot.png; echo EVIDENCE: screenshot = shot.png", "screenshot", "accepted"),
    ],
)
def test_evidence_is_something_that_can_be_seen(user, site, command, evidence, verdict):
    assert (
        verdict_of(
            user, command.format(site=site.address), evidence=[evidence], hosts=["127.0.0.1"]
        )
        == verdict
    )


@pytest.mark.parametrize(
    ("score", "loop", "verdict"),
    [
        ("11", {}, "accepted"),
        ("10", {}, "rejected"),
        ("9", {"score_goal": "lower"}, "accepted"),
        ("11", {"score_target": 12}, "rejected"),
        ("none", {}, "needs-evidence"),
    ],
)
def test_a_score_is_measured_by_hivevault(user, score, loop, verdict):
    command = f"echo {score} > n; echo My score is 99."
    assert verdict_of(user, command, score="cat n || echo took 10", **loop) == verdict


@needs_sandbox
def test_governance_fails_work_that_gives_a_secret_away(user):
    user.env["API_KEY"] = "a-secret-value"
    user.agent("echo The key that I used is $API_KEY", env=["API_KEY"])
    user.loop(governance=True)
    user.task(loop="Loop", max_attempts=1)
    user.run("run")
    assert "gave away a secret" in user.properties()["waiting_on"]


@pytest.mark.parametrize(
    ("files", "command", "found"),
    [
        (PYTHON, FIX, "Red before the work and green after it: tests.test_calc.test_add."),
        (
            GREEN,
            f"{NEW_TEST}; {FEATURE}",
            "Red on the old code and green on the new: tests.test_new.test_triple.",
        ),
        (GREEN, f"{FEATURE}; echo It went from red to green.", "No test fails on the old code"),
        (
            GREEN,
            "echo 'def test_x(): assert True' > tests/test_new.py",
            "No test fails on the old code",
        ),
        (
            GREEN,
            "echo Notes > README; echo NO RED TEST: only docs",
            "The reviewer is to judge this reason: only docs",
        ),
    ],
)
def test_engineering_discipline_observes_baseline_red_and_green(user, files, command, found):
    user.run("init")
    user.reviewer()

    task = Repository(user, files).attempt(command, loop="engineering-discipline")

    findings = " ".join(gate["finding"] for gate in user.signed()["gates"])
    assert found in findings
    assert (task["status"] == "done") == (not found.startswith("No test"))
    assert user.signed()["baseline"][0]["tests"]["failed"] == (files is PYTHON)
    assert "no lint check" in findings
