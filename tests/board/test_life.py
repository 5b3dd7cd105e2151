"""A task from ready to done or needs-you."""

import pytest

from tests.support.user import properties_of, statement_in


def test_a_ready_task_becomes_checked_work_with_linked_records(user):
    user.agent(
        "cat > report.md; echo Total >> report.md; echo $HIVEVAULT_ROLE $HIVEVAULT_TASK",
        body="Be brief.",
    )
    user.task(
        body="Sum the sales.\n", deliverables=["report.md"], checks=["grep -q Total report.md"]
    )

    assert "1 done" in user.run("run").stdout

    task, (receipt,), (run,) = user.properties(), user.receipts(), user.records("Runs")
    assert (task["status"], task["verdict"]) == ("done", "accepted")
    assert task["receipt"] == f"[[{receipt.stem}]]" == properties_of(run)["receipt"]
    assert properties_of(receipt)["run"] == f"[[{run.stem}]]"
    report = user.deliverable("report.md")
    assert str(report.relative_to(user.vault))[:-3] in receipt.read_text()
    for told in ("Be brief.", "# Task: Report", "Sum the sales.", "grep -q Total report.md"):
        assert told in report.read_text()
    assert user.answer() == "work Report"
    assert user.git("status", "--porcelain", "Hive") == ""
    user.run("check")


@pytest.mark.parametrize(
    ("command", "contract", "verdict", "reason", "attempts"),
    [
        (
            "echo I have done all that was asked.",
            {"checks": ["echo no; exit 3"]},
            "rejected",
            "exited with 3",
            3,
        ),
        (
            "echo I have done all that was asked.",
            {"deliverables": ["a.md"], "checks": ["false"]},
            "needs-evidence",
            "a.md is missing",
            3,
        ),
        ("touch a; echo Oops >&2; exit 2", {"deliverables": ["a"]}, "rejected", "2: Oops", 3),
        ("true", {}, "rejected", "no answer", 3),
        ("sleep 99", {"timeout": "200ms"}, "rejected", "timeout of 0.2s", 3),
        (
            "echo I have done all that was asked.",
            {"checks": ["sleep 99"], "timeout": "1s", "max_attempts": 1},
            "rejected",
            "timeout",
            1,
        ),
        ("yes $(seq 30)", {"max_attempts": 1}, "rejected", "limit of 32 MB", 1),
        (
            "echo I have done all that was asked.",
            {"checks": ["no-such-tool -x"]},
            "evaluation-error",
            "neither installed",
            1,
        ),
        (
            "echo I have done all that was asked.",
            {"checks": ["if true; then"]},
            "evaluation-error",
            "not valid",
            1,
        ),
        (
            "touch a",
            {"deliverables": ["a"], "checks": ["echo x > a", "grep x a"]},
            "evaluation-error",
            "changed a",
            1,
        ),
        (
            "echo I have done all that was asked.",
            {"checks": ["false\ntrue"], "max_attempts": 1},
            "rejected",
            "exited with 1",
            1,
        ),
        ("echo I have done all that was asked.", {"review": True}, "needs-evidence", "review", 1),
    ],
)
def test_work_that_does_not_pass_comes_to_the_person(
    user, command, contract, verdict, reason, attempts
):
    user.agent(command)
    user.task(**contract)

    user.run("run")

    task = user.properties()
    assert (task["status"], task["verdict"]) == ("needs-you", verdict)
    assert reason in task["waiting_on"]
    assert [run["attempt"] for run in user.runs()] == list(range(1, attempts + 1))
    assert not user.sleepers()
    user.run("verify")


def test_a_retry_is_told_what_failed_and_carries_on_from_its_files(user):
    user.agent("if test -e first; then cat > out.txt; else touch first out.txt; fi")
    failing = "test -s out.txt || { echo empty$((6 * 7)); touch litter; exit 7; }"
    user.task(deliverables=["out.txt"], checks=["test ! -e litter", failing])

    user.run("run")

    assert [run["verdict"] for run in user.runs()] == ["rejected", "accepted"]
    told = user.deliverable("out.txt").read_text().partition("previous attempt")[2]
    assert all(part in told for part in (failing, "exited with 7", "empty42"))
    assert "test ! -e litter" not in told


@pytest.mark.parametrize("column", ["ready", "working"])
def test_moving_a_task_back_gives_it_fresh_attempts(user, column):
    user.agent("echo I have done all that was asked.")
    user.task(checks=["false"], max_attempts=2)
    for _ in range(2):
        user.run("run")
    user.set_status(column)
    user.run("run")
    assert [run["attempt"] for run in user.runs()] == [1, 2, 1, 2]


def test_tasks_run_by_priority_then_due_date(user):
    user.settings(max_runs=1)
    user.agent("echo I have done all that was asked.")
    user.task("F", priority="low")
    user.task("E")
    user.task("D", due="2027-03-01")
    user.task("C", due="2027-02-01T09:00")
    user.task("A", priority="urgent")
    user.task("B", priority="high", depends_on=["[[A]]"])
    before = user.snapshot()
    assert [row["title"] for row in user.json("run", "--dry-run")] == list("ABCDEF")
    assert user.snapshot() == before

    lines = user.run("run").stdout.splitlines()

    assert [line.split()[1][0] for line in lines if line.startswith("started")] == list("ABCDEF")


def test_no_more_than_max_runs_work_at_once(user):
    user.settings(max_runs=3)
    user.agent("python3 -c 'import time; a = time.time(); time.sleep(0.6); print(a, time.time())'")
    for number in range(7):
        user.task(f"T{number}")
    user.run("run")
    spans = [list(map(float, user.answer(f"T{number}").split())) for number in range(7)]
    assert max(sum(a <= start < b for a, b in spans) for start, _ in spans) == 3


def test_routing_prefers_a_specialist_and_never_swaps_an_assignee(user):
    user.write("People/Ada.md", "Another Ada.")
    user.agent("echo Ada has done all that was asked.")
    user.agent("echo Bo has done all that was asked.", name="Bo", specialties=["tax returns"])
    user.agent("echo Cy has done all that was asked.", name="Cy", specialties=["review"])
    user.agent("echo Di has done all that was asked.", name="Di", machine="elsewhere")
    user.task("Plain", body="Please review this.")
    user.task("Special", body="Do my tax returns.")
    user.task("Assigned", body="Do my tax returns.", assignee="ada")
    user.task("Remote", assignee="[[Di]]")
    user.task("Pinned", machine="server")

    user.run("run")

    assert [user.answer(t).split()[0] for t in ("Plain", "Special", "Assigned")] == [
        "Ada",
        "Bo",
        "Ada",
    ]
    assert "only on [[elsewhere]]" in user.json("why", "Remote")["reason"]
    assert "only on [[server]]" in user.json("why", "Pinned")["reason"]


def test_with_no_agent_a_task_waits_and_says_why(user):
    user.task()
    assert "No agent can take it" in user.run("run").stdout
    assert user.status() == "ready"


def test_a_flat_price_is_recorded(user):
    user.agent("echo I have done all that was asked.", cost_per_run=0.25)
    user.task()
    user.run("run")
    assert user.runs()[0]["cost"] == 0.25


def test_linked_notes_attachments_and_skills_go_to_the_agent_and_nothing_further(user):
    user.write("Notes/Pricing.md", "Ten a jar. See [[Diary]].")
    user.write("Notes/Diary.md", "PRIVATE")
    user.write("Notes/Quoted.md", "PRIVATE")
    user.write("Files/sales.csv", "jars,3\n")
    user.write("Files/photos/a.png", b"\x89PNG")
    user.write("Hive/Skills/adding/SKILL.md", "---\nname: adding\n---\nAdd carefully.")
    user.agent("cat; find inputs -type f; echo tampered > inputs/sales.csv")
    user.task(
        body="Use [[pricing|the prices]] and [[Not written yet]], not `[[Quoted]]`.",
        attachments=["[[sales.csv]]", "Files/photos"],
        skills=["adding"],
        checks=["grep -q jars inputs/sales.csv"],
    )

    user.run("run")

    assert user.status() == "done"
    for given in ("Ten a jar", "inputs/sales.csv", "inputs/photos/a.png", "Add carefully."):
        assert given in user.answer()
    assert "PRIVATE" not in user.answer()
    assert (user.vault / "Files/sales.csv").read_text() == "jars,3\n"


@pytest.mark.parametrize(
    "title", ["$(touch x); `y` 'z\"", "-rf", "C# [draft] | 50%", "日本語" * 25]
)
def test_any_title_stays_text(user, title):
    user.agent('printf %s "$HIVEVAULT_TASK" > out.txt')
    user.task(title, deliverables=["out.txt"])
    user.run("run")
    assert user.status(title) == "done"
    assert user.deliverable("out.txt").read_text() == title
    assert statement_in(user.receipts()[0])["predicate"]["task"]["title"] == title
    user.run("verify")
    user.run("check")


def test_what_a_person_typed_under_our_property_names_is_kept(user):
    user.agent("echo I have done all that was asked.", status=["active"], id=["a", "b"])
    user.task(waiting_on="Bob to call back", checks=["true"], body="See [[Typo.csv]].")
    user.run("run")
    assert (user.status(), user.properties()["my_waiting_on"]) == ("done", "Bob to call back")
    assert "links to Typo.csv, which the vault lacks" in user.records("Runs")[0].read_text()
