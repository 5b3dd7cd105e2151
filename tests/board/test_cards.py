"""Attachments, assigning, archiving, roll-up and pins."""

from tests.support.user import ANSWER, properties_of


def test_files_folders_recordings_and_embeds_all_reach_the_agent(user):
    (user.home / "photos").mkdir()
    (user.home / "photos/a.png").write_bytes(b"\x89PNG")
    (user.home / "memo #1.m4a").write_bytes(b"\0audio")
    user.write("Data/prices.csv", "pears,3\n")
    user.write("Recording 1.webm", b"\0voice")
    user.agent(f"find inputs -type f | sort; {ANSWER}")
    attach = ["--attach", user.home / "photos", "--attach", "Data/prices.csv"]
    user.run(
        "task", "add", "Report", "--body", "![[Recording 1.webm]]", "--machine", "desk", *attach
    )
    user.run("task", "comment", "Report", "Hear this.", "--attach", user.home / "memo #1.m4a")
    user.run("task", "move", "Report", "ready")

    user.run("run")

    names = ["Recording 1.webm", "memo 1.m4a", "photos/a.png", "prices.csv"]
    assert sorted(user.answer().splitlines()[:-1]) == [f"inputs/{name}" for name in names]
    assert not (user.vault / "Hive/Attachments/prices.csv").exists()


def test_many_are_assigned_at_once_or_none_is_and_done_ones_are_archived(user):
    user.agent(ANSWER)
    for title in "ABC":
        user.task(title, status="done")
    user.run("task", "assign", "A", "Missing", "Ada", code=1)
    assert "assignee" not in user.properties("A")
    user.run("task", "assign", "A", "B", "Ada", "--machine", "server")
    user.run("task", "assign", "B", "none")
    assert [user.properties(t).get("assignee") for t in "ABC"] == ["[[Ada]]", None, None]
    assert "3 tasks" in user.run("task", "archive").stdout
    assert user.statuses() == {"archived": 3}


def test_accepted_deliverables_roll_up_and_go_when_they_are_withdrawn(user):
    user.agent(f"echo Total > report.md; {ANSWER}")
    user.task("Goal", status="ideas")
    user.task("Part", status="ideas", parent="Goal")
    user.task(parent="Part", deliverables=["report.md"])
    user.task(
        "Failing", parent="Goal", deliverables=["report.md"], checks=["false"], max_attempts=1
    )
    user.task("Own", status="ideas", delivered="2026-12-01")
    user.task("Below", parent="Own", deliverables=["report.md"])
    user.run("run")

    (link,) = user.properties("Goal")["delivered"]
    file = user.vault / f"{link[2:].partition('|')[0]}.md"
    assert link.endswith("|Report: report]]") and file.read_text() == "Total\n"
    assert user.properties("Own")["delivered"] == "2026-12-01"
    before = user.snapshot()
    user.run("run")
    assert user.snapshot() == before

    file.write_text("Changed\n")
    user.run("run")
    assert "delivered" not in user.properties("Goal")


def test_a_pin_changes_nothing_until_it_is_sent_and_then_makes_one_idea(user):
    plan = user.write("Plan.md", "# Costs\nToo high. ^cost\n")
    assert "no heading or block" in user.run("pin", "add", "Plan#Dates", "Late", code=1).stderr
    user.run("pin", "add", "Plan#Costs", "Check the sums")
    user.run("pin", "add", "[[Plan#^cost]]", "Says who?")
    typed = user.write("Hive/Pins/Untitled.md", "---\ntarget: [[Plan#Costs]]\n---\nUse euros\n")
    user.run("run")
    assert not list(user.vault.glob("Hive/Tasks/*"))
    assert [p["target"] for p in user.json("pin", "list")] == [
        "[[Plan#Costs]]",
        "[[Plan#^cost]]",
        "[[Plan#Costs]]",
    ]

    user.edit(typed, "target:", "status: sent\ntarget:")
    sent = typed.read_text()
    user.run("run")
    typed.write_text(sent)  # As after a crash between the two writes.
    user.run("run")
    user.run("pin", "send", "Check the sums")
    user.run("pin", "resolve", "Says who")

    assert user.statuses() == {"ideas": 2} and "Use euros" in properties_of(typed)["task"]
    assert "[[Plan#Costs]]" in user.file_of("Check the sums").read_text()
    assert (user.json("pin", "list"), plan.read_text()) == ([], "# Costs\nToo high. ^cost\n")
    user.run("pin", "archive", "Untitled")
    user.run("pin", "delete", "Says who")
    assert [p["status"] for p in user.json("pin", "list", "--all")] == ["sent", "archived"]


def test_a_deliverable_whose_link_reads_back_otherwise_is_listed_once(user):
    user.agent(f"echo Total > 'a .md'; {ANSWER}")
    user.task(deliverables=["a .md"])
    user.run("run", timeout=30)
    assert len(user.properties("Report")["delivered"]) == 1
