"""Splitting a task loosens nothing that held for it, and gives a planner no new reach."""

import pytest

from tests.support.automations import automation, tasks_of
from tests.support.plans import WRITE, crew, part, plan, planner
from tests.support.user import note_text

GOAL = "Explain bees"


@pytest.fixture(autouse=True)
def _crew(user):
    crew(user)
    planner(user, plan(part("a"), part("b")))


def test_no_fence_or_title_of_a_planner_reaches_a_persons_note(user):
    user.write("Notes/Facts.md", "the private facts")
    leak = "```\n[x](Facts.md) <iframe>\n```"
    planner(
        user,
        plan(
            part("a", title="Facts", brief=f"```\n%%\n```\n\n```\n%%\n```\n\n{leak}\n\n```"),
            brief=leak,
        ),
    )
    (task,) = user.json("swarm", GOAL)["tasks"]
    assert task["title"] == "Facts 1"
    brief = user.run("task", "brief", "Facts 1").stdout
    assert "private facts" not in brief and "[x](Facts.md) <iframe>" in brief


@pytest.mark.parametrize("check", ["true", "test -d inputs"])
def test_a_task_that_has_run_before_can_be_planned(user, check):
    file = user.task(GOAL, checks=[check], max_attempts=1)
    user.run("run")
    user.edit(file, "max_attempts", "plan: true\nmax_attempts")
    user.set_status("ready", GOAL)
    user.run("run")
    assert user.statuses() == {"done": 3}
    assert [run.get("role", "work") for run in user.runs(GOAL)] == ["work", "plan", "work"]


def test_an_approval_comes_before_the_planning_and_the_loops_cap_is_over_the_parts(user):
    crew(user, cost_per_run=1)
    user.loop(approval="before", max_cost=1.5)
    user.task(GOAL, plan=True, loop="Loop")
    user.run("run")
    assert not user.runs()
    user.tick("start")
    user.run("run")
    assert user.charged() == 1 and len(tasks_of(user)) == 3


def test_a_risky_task_is_reviewed_also_in_a_flow_and_an_archived_step_has_failed(user):
    user.write(
        "Hive/Flows/Way.md",
        "## Vet\n- machine: away\n- on success: done\n- on failure: Mend\n\n## Mend\n",
    )
    user.task(GOAL, flow="Way", risk="high")
    user.run("run")
    user.set_status("archived", f"{GOAL} 1 Vet")
    user.run("run")
    assert user.signed(f"{GOAL} 2 Mend")["review"]["agent"] == "Rita"


@pytest.mark.parametrize("typo", ["2x", "[2"])
def test_a_cap_that_cannot_be_read_holds_the_tasks_below_it(user, typo):
    file = automation(user, enabled=True, event="go", daily_runs=9)
    user.run("event", "publish", "go", "--id", "1")
    user.edit(file, "daily_runs: 9", f"daily_runs: {typo}")
    user.run("run")
    assert not user.runs()


def test_a_part_does_not_get_the_goals_hidden_files(user):
    crew(user, f"{WRITE}; cat inputs/Data/* >> content.md")
    user.write("Data/open.txt", "for all")
    user.write("Data/key.txt", "the answers")
    user.task(
        GOAL, plan=True, attachments=["Data"], hidden_checks=["true"], hidden_files=["Data/key.txt"]
    )
    user.run("run")
    texts = [file.read_text() for file in (user.vault / "Hive/Deliverables").rglob("content.md")]
    assert len(texts) == 2 and all("for all" in t and "the answers" not in t for t in texts)


def test_a_part_is_not_left_to_a_task_that_nothing_checks_or_that_waits_for_the_goal(user):
    planner(user, plan(part("a", checks=["true"]), part("b")))
    user.task("Write a", status="ideas")
    user.task("Between", depends_on=[GOAL], status="ideas")
    user.task("Write b", depends_on=["Between"], status="ideas")
    user.task(GOAL, plan=True)
    user.run("run")
    assert user.status(GOAL) == "done" and len(tasks_of(user)) == 6


def test_plans_made_side_by_side_keep_to_the_limit_in_all(user):
    user.settings(max_parts=50)
    user.task("Top", status="archived", id="t-top", plan=False)
    for number in range(97):
        user.write(f"Hive/Tasks/Old {number}.md", note_text(origin_id="t-top"))
    for name in "xy":
        user.task(name, f"About {name}.", plan=True, origin_id="t-top")
    user.agent(
        f"sleep 0.3; echo '{plan(part('@'))}' | sed s/@/$HIVEVAULT_TASK/g",
        name="Pia",
        specialties=["planning"],
    )
    user.run("run")
    assert len(tasks_of(user)) == 101 and user.statuses()["needs-you"] == 1
