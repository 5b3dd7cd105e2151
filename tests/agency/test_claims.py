"""A claim is a lease, and `complete` only hands the work in."""

import os
from pathlib import Path

from tests.support.projects import Repository
from tests.support.user import ANSWER, until

RESULT = "I wrote report.md with the totals."
CONTRACT = {"deliverables": ["report.md"], "checks": ["grep -q Total report.md"]}


def board(door, action, task="Report", **arguments):
    return door.call("work_board", action=action, task=task, **arguments)


def refusal(door, action, task="Report", **arguments):
    return door.refusal("work_board", action=action, task=task, **arguments)


def expire(user):
    for lease in user.machine.glob("vaults/*/runs/*/lease"):
        os.utime(lease, (1, 1))


def test_a_claim_hands_over_the_brief_and_the_work_is_checked(user, door):
    user.write("Sales.md", "Pears: 3")
    user.task(
        body="Add up [[Sales]].\n",
        hidden_checks=["grep -q 3 report.md # secret"],
        review=True,
        **CONTRACT,
    )
    user.task("Wrong", **CONTRACT)
    user.reviewer()
    ada = door("Ada")
    claim = board(ada, "claim")
    assert (
        "Pears: 3" in claim["brief"] and "secret" not in str(claim) and claim["status"] == "working"
    )
    assert Path(claim["workspace"], "inputs/Sales.md").exists()
    Path(claim["workspace"], "report.md").write_text("Total 3")
    Path(ada.call("work_board", action="claim")["workspace"], "report.md").write_text("Nothing")
    user.run("run")
    assert (
        user.statuses() == {"working": 2}
        and "Ada has claimed it" in user.run("why", "Report").stdout
    )
    for title in ("Report", "Wrong"):
        assert board(ada, "complete", title, result=RESULT)["status"] == "working"
    assert "handed in" in refusal(ada, "complete", result=RESULT)
    user.run("run")
    assert (user.status(), user.status("Wrong")) == ("done", "needs-you")
    assert (
        user.signed("Report")["agent"]["name"] == "Ada"
        and user.signed("Report")["review"]["agent"] == "Rita"
    )
    assert (
        board(ada, "show")["result"] == RESULT
        and user.deliverable("Report*/report.md").read_text() == "Total 3"
    )
    assert board(ada, "show", "Wrong")["verdict"] == "rejected"
    user.run("verify")
    user.set_status("ready", "Wrong")
    again = board(ada, "claim", "Wrong")
    assert "Failed check" in again["brief"] and Path(again["workspace"], "report.md").exists()


def test_eight_processes_claiming_one_task_give_one_winner(user, door):
    user.task()
    doors = [door(f"Agent {n}") for n in range(8)]
    assert all(each.greeting for each in doors)
    claim = {"name": "work_board", "arguments": {"action": "claim", "task": "Report"}}
    sent = [each.send("tools/call", **claim) for each in doors]
    answers = [each.reply(n)["result"] for each, n in zip(doors, sent, strict=True)]
    (winner,) = [n for n, answer in enumerate(answers) if not answer.get("isError")]
    assert sum(f"held by Agent {winner}" in str(answer) for answer in answers) == 7
    assert len(user.runs()) == 1
    loser = doors[winner - 1]
    for action in ("complete", "fail", "heartbeat"):
        assert "You do not hold" in refusal(loser, action)
    assert "You do not hold" in refusal(loser, "block", result="Why?")


def test_an_expired_holder_can_do_nothing_and_another_takes_over(user, door):
    user.task()
    ada, bo = door("Ada"), door("Bo")
    board(ada, "claim")
    before = user.snapshot()
    user.run("task", "list")
    board(ada, "heartbeat")
    assert user.snapshot() == before
    expire(user)
    for action in ("heartbeat", "complete", "fail"):
        assert "expired" in refusal(ada, action)
    Path(board(bo, "claim")["workspace"], "half.txt").touch()
    expire(user)
    assert Path(board(bo, "claim")["workspace"], "half.txt").exists()
    assert "held by Bo" in refusal(ada, "complete", result=RESULT)
    user.run("task", "comment", "Report", "Round it.")
    assert "Round it." in board(bo, "heartbeat")["the_person_adds"]
    user.edit(user.file_of("Report"), "Write it.", "Write it in French.")
    assert "in French" in refusal(bo, "complete", result=RESULT)
    assert board(bo, "fail", result="No data")["status"] == "needs-you"
    assert "Bo gave it up: No data" in user.properties()["waiting_on"]
    assert "needs-you" in refusal(ada, "claim")


def test_the_daemon_leaves_a_claim_alone_until_it_runs_out(user, door):
    user.agent(ANSWER, name="Bo")
    user.task(timeout="2s")
    user.task("Moved")
    ada = door("Ada")
    for title in ("Moved", "Report"):
        board(ada, "claim", title)
    user.watch()
    user.await_status("done")
    assert [run["status"] for run in user.runs("Report")] == ["interrupted", "finished"]
    assert user.status("Moved") == "working"
    user.set_status("ideas", "Moved")
    assert "You do not hold" in refusal(ada, "complete", "Moved")


def test_a_claim_passes_no_gate(user, door):
    user.agent(ANSWER, name="Ada", cost_per_run=1, daily_budget=1)
    user.agent(ANSWER, name="Bo")
    user.loop(approval="before")
    user.task("Theirs", assignee="Bo")
    user.task("Gated", loop="Loop", id="t-gated")
    user.task("Later", depends_on=["Theirs"])
    user.task("Idea", status="ideas")
    user.write("Hive/Loops/Torn.md", "---\nhidden_checks:\n  - grep zebra: 42\n---\n")
    user.task("Torn", loop="Torn")
    user.task("First")
    user.task("Second")
    ada = door("Ada")
    for title, cause in [
        ("Theirs", "assigned to Bo"),
        ("Gated", "approval"),
        ("Later", "waits for"),
        ("Idea", "Promote"),
    ]:
        assert cause in refusal(ada, "claim", title)
    assert "zebra" not in refusal(ada, "claim", "Torn")
    board(ada, "claim", "First")
    assert "daily_budget" in refusal(ada, "claim", "Second") and user.charged() == 1


def test_a_holder_asks_and_goes_on_from_its_files(user, door):
    user.task(**CONTRACT)
    ada = door("Ada")
    Path(board(ada, "claim")["workspace"], "report.md").write_text("Total")
    assert board(ada, "block", result="Which year?")["status"] == "needs-you"
    assert "only the person" in refusal(ada, "promote")
    user.run("proposal", "approve", user.proposal("question").stem, "--answer", "This year")
    user.run("run")
    claim = board(ada, "claim")
    assert "This year" in claim["brief"] and Path(claim["workspace"], "report.md").exists()


def test_claimed_code_is_committed_checked_and_offered(user, door):
    Repository(user, checks=[])
    user.task(project="Calc", checks=["test -s new.txt"])
    ada = door("Ada")
    workspace = Path(board(ada, "claim")["workspace"])
    assert (workspace / ".git").is_dir()
    (workspace / "new.txt").write_text("new")
    user.watch()
    board(ada, "complete", result="I added new.txt to the project.")
    user.await_status("done")
    code = user.signed()["code"]
    assert code["commit"] != code["base"] and until(user.proposals)
