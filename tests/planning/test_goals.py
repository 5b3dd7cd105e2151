"""A goal becomes a graph of checked tasks, and is finished when they are accepted."""

import re

import pytest

from tests.support.automations import automation, tasks_of
from tests.support.plans import WRITE, crew, part, plan, planner
from tests.support.user import WAIT, until

GOAL = "Explain bees"
TWO = plan(part("hives", files=["docs/hives.md"]), part("honey", ["hives"]), risks=["Bees sting"])


@pytest.fixture(autouse=True)
def _crew(user):
    crew(user)


def brief_of(user, title):
    (file,) = (user.vault / "Hive/Deliverables").glob(f"{title} t-*/content.md")
    return file.read_text()


def test_swarm_plans_and_the_goal_finishes_with_its_parts(user):
    planner(user, f"Here it is:\n```json\n{TWO}\n```")
    user.write("Facts.md", "Bees dance.")
    made = user.json("swarm", f"{GOAL}\nSee [[Facts]].")
    assert [(t["title"], t["loop"]) for t in made["tasks"]] == [
        ("Write hives", "[[Content]]"),
        ("Write honey", "[[Content]]"),
    ]
    assert "## Done when\n\n- It covers honey" in user.file_of("Write honey").read_text()
    user.task("Afterwards", depends_on=[GOAL], deliverables=["content.md"])
    assert "waits for Write hives" in user.run("why", GOAL).stdout
    user.run("run")
    assert user.statuses() == {"done": 4} and len(user.properties(GOAL)["delivered"]) == 2
    assert "Bees dance." in brief_of(user, "Write honey") and "Write hives/content.md" in brief_of(
        user, "Write honey"
    )
    assert "Write honey/content.md" in brief_of(user, "Afterwards")
    user.run("verify")
    user.run("check")


def test_each_plan_and_each_part_links_to_a_picture(user):
    planner(user, TWO)
    made = user.json("swarm", GOAL)
    whole, first = (
        (user.vault / f"{t['visual_plan'][2:-2]}.md").read_text() for t in (made, made["tasks"][0])
    )
    for text in (whole, first):
        assert (
            '```mermaid\nflowchart TD\n  n1["Write hives"]\n  n2["Write honey"]\n  n1 --> n2'
            in text
        )
        assert "└── docs/\n    └── hives.md" in text and "- Bees sting" in text
        assert "approves nothing" in text and "[ ]" not in text
    assert "style n1" in first and "[[Hive/Tasks/Write honey" in whole


def test_a_part_that_is_not_accepted_keeps_the_goal_open(user):
    planner(user, plan(part("hives"), part("honey", checks=["false"])))
    user.task(GOAL, plan=True)
    user.run("run")
    assert user.status(GOAL) == "working"
    assert "Write honey" in user.run("task", "move", GOAL, "done", code=1).stderr
    user.set_status("done", GOAL)
    user.task("Afterwards", depends_on=[GOAL])
    user.run("run")
    assert (user.status(GOAL), user.status("Afterwards")) == ("ready", "ready")
    user.set_status("archived", "Write honey")
    user.run("run")
    assert user.status(GOAL) == "ready"


def test_a_goal_with_a_contract_is_put_together_and_checked_itself(user):
    planner(user, TWO)
    user.task(GOAL, plan=True, checks=["test -f 'inputs/Write honey/content.md'"])
    user.run("run")
    assert user.properties(GOAL)["verdict"] == "accepted"
    assert [run.get("role", "work") for run in user.runs(GOAL)] == ["plan", "work"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("I would begin with the hives.", "no JSON"),
        (plan(), "0 tasks"),
        (plan(*(part(f"n{n}") for n in range(25))), "1 to 24"),
        (plan(part("a", ["b"]), part("b", ["a"])), "cycle"),
        (plan(part("a", ["z"])), "'z'"),
        (plan(part("a"), part("a")), "another task"),
        (plan(part("a", done=[])), "no criteria"),
        (plan(part("a", kind="magic")), "magic"),
        (plan(part("a", deliverables=["../x"])), "not a path inside"),
        (plan(part("a", kind="code")), "no test check"),
        (plan(part("a", kind="build", checks=["npx playwright test"])), "no lint or types check"),
    ],
    ids=range(11),
)
def test_a_bad_reply_names_the_cause_and_creates_nothing(user, reply, cause):
    planner(user, reply)
    assert cause in user.run("swarm", GOAL, "--preview", code=1).stderr
    if cause == "cycle":
        assert cause in user.run("swarm", GOAL, code=1).stderr
        assert len(user.runs()) == 3
    assert not tasks_of(user) and not (user.vault / "Hive/Plans").exists()


def test_the_planner_is_told_what_was_wrong_and_tries_again(user):
    planner(user, TWO, before="grep -q 'plan was refused' || { echo Not sure yet; exit; }")
    assert len(user.json("swarm", GOAL)["tasks"]) == 2 and len(user.runs()) == 2


def test_a_marked_task_with_a_bad_plan_comes_to_the_person(user):
    planner(user, "No.")
    user.task(GOAL, plan=True, max_attempts=1)
    user.run("run")
    assert user.statuses() == {"needs-you": 1} and "no JSON" in user.properties(GOAL)["waiting_on"]
    planner(user, TWO)
    user.set_status("ready", GOAL)
    user.run("run")
    assert user.statuses() == {"done": 3}


def test_a_planner_grants_nothing_and_its_text_is_inert(user):
    user.write("Private.md", "the private plan")
    active = (
        "[[Private]] <% tp.x %> ![x](https://example.com/a.png)\n- [x] Approve\n```dataviewjs\nx"
    )
    hostile = part(
        "a",
        title='A"] --> x["<b>',
        brief=active,
        done=[active],
        attachments=["Private"],
        assignee="Rita",
        status="done",
    )
    planner(user, plan(hostile, summary=active, brief=active, risks=[active]))
    (task,) = user.json("swarm", GOAL)["tasks"]
    assert task["status"] == "ready" and not {"attachments", "assignee"} & task.keys()
    for file in [user.vault / task["path"], *(user.vault / "Hive/Plans").iterdir()]:
        assert not re.search(
            r"\[\[Private|<%|!\[x|\n(> )?- \[x\]|\n(> )?```dataview|<b>", file.read_text()
        )
    user.run("run")
    assert "private plan" not in user.deliverable("content.md").read_text()


def test_a_preview_writes_nothing_but_what_it_cost(user):
    planner(user, TWO)
    before = user.snapshot()
    shown = user.json("swarm", GOAL, "--preview")
    assert [task["depends_on"] for task in shown["tasks"]] == [[], ["Write hives"]]
    assert user.snapshot() == before
    planner(user, TWO, cost_per_run=1, daily_budget=1)
    user.run("swarm", GOAL, "--preview")
    assert user.charged() == 1 and not tasks_of(user)
    assert "daily_budget" in user.run("swarm", GOAL, "--preview", code=1).stderr


def test_work_that_is_open_or_just_finished_is_not_planned_again(user):
    planner(user, plan(part("chapter 1")))
    user.run("swarm", GOAL)
    assert "already" in user.run("swarm", GOAL.lower()).stderr
    user.run("run")
    assert "already" in user.run("swarm", GOAL).stderr
    user.task("Write the index", status="ideas")
    planner(user, plan(part("chapter 1"), part("chapter 2", ["chapter 1"]), part("index")))
    titles = [task["title"] for task in user.json("swarm", "Make a book")["tasks"]]
    assert sorted(titles) == ["Write chapter 1", "Write chapter 2", "Write the index"]
    assert len(tasks_of(user)) == 5


def test_an_automation_plans_the_same_work_each_time(user):
    planner(user, plan(part("news")))
    automation(user, plan=True)
    for _ in range(2):
        user.run("automation", "run", "Brief")
        user.run("run")
    assert user.statuses() == {"done": 4}


def test_depth_is_capped(user):
    deeper, last = plan(part("more", kind="goal", title="Level @")), plan(part("end"))
    user.agent(
        f"if grep -q '^- goal:'; then echo '{deeper}' | sed \"s/@/$(echo $HIVEVAULT_TASK | cksum)/\"; else echo '{last}'; fi",
        name="Pia",
        specialties=["planner"],
    )
    user.task(GOAL, plan=True)
    user.run("run")
    assert user.statuses() == {"done": 4}


def test_the_goals_cap_is_over_all_its_parts(user):
    crew(user, cost_per_run=1)
    planner(user, plan(part("a"), part("b"), part("c")), cost_per_run=0.5)
    user.task(GOAL, plan=True, max_cost=2.5)
    user.run("run")
    assert user.statuses() == {"done": 2, "needs-you": 1, "working": 1} and user.charged() == 2.5


def test_parts_are_routed_and_a_goal_that_is_put_aside_stops_them(user):
    planner(user, TWO)
    user.agent(WRITE, name="Wim", specialties=["writer"])
    user.run("swarm", GOAL)
    user.set_status("archived", GOAL)
    user.watch()
    assert "which is in archived" in user.run("why", "Write hives").stdout
    user.set_status("ready", GOAL)
    user.await_status("done", GOAL)
    assert "Wim" in user.runs("Write hives")[0]["agent"]


def test_swarm_goal_in_a_chat_queues_it_once_and_the_chat_goes_on(user):
    planner(user, TWO, before=WAIT)
    chat = user.write("Hive/Chats/Ideas.md", f"/swarm-goal {GOAL}\n")
    user.watch()
    until(lambda: user.release() or user.statuses()["done"] == 3)
    assert chat.read_text().count(f"[[Hive/Tasks/{GOAL}|") == 1
    assert "already" in user.run("chat", "--note", "Ideas", "/swarm-goal", GOAL).stdout
    assert "I wrote" in user.run("chat", "--note", "Ideas", "--agent", "Ada", "Thanks").stdout
    assert len(tasks_of(user)) == 3


def test_a_build_meets_every_gate_before_a_reviewer_that_did_not_build_it(user):
    checks = [
        "grep -q h1 index.html # lint",
        "test -s index.html # types",
        "grep -q Bees index.html # browser",
    ]
    planner(user, plan(part("app", kind="build", checks=checks, deliverables=["index.html"])))
    crew(user, "echo '<h1>Bees</h1>' > index.html; echo I built the page.")
    user.run("swarm", "Build a web app about bees")
    user.run("run")
    signed = user.signed("Write app")
    assert signed["verdict"] == "accepted" and signed["review"]["agent"] == "Rita"
    assert [check["command"] for check in signed["checks"]] == checks
    assert [gate["kind"] for gate in signed["gates"]].count("evidence") == 2
    assert user.statuses() == {"done": 2}


def test_a_crash_at_any_write_makes_each_part_once(user):
    for write in range(1, 80, 3):
        for file in (user.vault / "Hive/Tasks").glob("*.md"):
            file.unlink()
        user.task(GOAL, f"# Scope\n- Round {write}\n- Test it\n", plan=True)
        has_crashed = user.run_and_crash_at(write)
        was_split = "parts" in user.properties(GOAL)
        user.run("run")
        assert len(user.properties(GOAL)["parts"]) == 2 and len(tasks_of(user)) == 3
        if was_split or not has_crashed:
            break
    assert 5 < write < 75
