"""A company's caps, freeze, crew and privacy bind every task that has it, launched or not."""

import pytest

from tests.support.companies import company
from tests.support.user import ANSWER, WAIT, note_text, until

JOB = {"company": "Acme", "checks": ["true"]}


def jobs(user, count, **properties):
    for number in range(count):
        user.task(f"Job {number}", **JOB | properties)


@pytest.mark.parametrize(
    "cap",
    [
        {"daily_budget": 2},
        {"monthly_budget": 2},
        {"member_daily_budget": 2},
        {"member_daily_budget": 9, "member_budgets": ["Ada: 2"]},
    ],
)
def test_a_cap_binds_its_tasks_and_no_others_also_after_a_rename(user, cap):
    user.agent(ANSWER, cost_per_run=1)
    file = company(user, **cap)
    jobs(user, 3)
    user.task("Private")
    assert "Acme's" in user.run("run").stdout
    assert (
        user.statuses() == {"done": 3, "ready": 1}
        and user.json("company", "show", "Acme")["spent_today"] == 2
    )
    file.rename(file.with_name("Beta.md"))
    user.task("Job 9", **JOB | {"company": "Beta"})
    user.run("run")
    assert user.charged() == 3


@pytest.mark.parametrize(
    "typed",
    [
        "frozen: true",
        "daily_budget: lots",
        "dayly_budget: 1",
        "member_budgets: ['Adda: 1']",
        "goal: [x",
    ],
)
def test_a_company_that_is_frozen_or_cannot_be_read_spends_nothing(user, typed):
    user.agent(ANSWER)
    user.write("Hive/Companies/Acme.md", f"---\n{typed}\n---\n")
    jobs(user, 1)
    user.run("run")
    assert not user.runs() and "Acme" in user.run("why", "Job 0").stdout


def test_a_freeze_ends_its_runs_at_once_and_they_go_on_afterwards(user):
    user.agent(f"{WAIT}; {ANSWER}")
    file = company(user, frozen=False)
    jobs(user, 1)
    user.watch()
    user.await_status("working", "Job 0")
    user.settings(settle="1h")
    user.edit(file, "frozen: false", "frozen: true")
    until(lambda: user.runs()[0]["status"] == "suspended")
    user.settings()
    user.run("company", "unfreeze", "Acme")
    until(lambda: len(user.runs()) == 2)
    renamed = file.rename(file.with_name("Beta.md"))
    until(lambda: [run["status"] for run in user.runs()] == ["suspended"] * 2)
    renamed.rename(file)
    until(lambda: user.release() or user.status("Job 0") == "done")


def test_spending_past_the_threshold_needs_approval(user):
    user.agent(ANSWER, cost_per_run=3)
    company(user, approve_above=2)
    jobs(user, 1)
    user.run("run")
    user.set_status("ready", "Job 0")
    user.run("run")
    assert not user.runs()
    user.tick("spend")
    user.run("run")
    assert user.statuses() == {"done": 1}


def test_one_identity_has_one_company(user):
    for name in ("Ada", "Bo"):
        user.agent(ANSWER, name=name)
    company(user)
    beta = company(user, "Beta", crew=[])
    assert "duplicate" in user.run("company", "hire", "Beta", "Ada", code=1).stderr
    assert user.run("company", "hire", "Beta").stdout == "Bo\n"
    user.edit(beta, "crew: []", 'crew: ["[[Ada]]"]')
    jobs(user, 1)
    user.task("Private", assignee="Ada")
    user.run("run")
    assert (user.status("Job 0"), user.status("Private")) == ("ready", "done")
    assert [len(each["problems"]) for each in user.json("company", "list")] == [1, 1]
    user.run("company", "dismiss", "Beta", "Ada")
    user.run("company", "hire", "Beta", "Bo", "--role", "Engineer")
    user.task("Theirs", assignee="Bo", **JOB)
    assert "works for Beta" in user.run("run").stdout and "Ada" in user.runs("Job")[0]["agent"]


def test_its_work_needs_an_outcome_and_what_others_see_a_rubric(user):
    user.agent(f"grep -q Greet && echo Hello > hello.md; {ANSWER}")
    company(user)
    user.task("Think", company="Acme", max_attempts=1, tags=["internal"])
    user.task("Greet them", company="Acme", deliverables=["hello.md"])
    user.task("Landing page", **JOB)
    user.run("run")
    assert "shows an outcome" in user.properties("Think")["waiting_on"]
    for title in ("Landing page", "Greet them"):
        assert "needs a review" in user.properties(title)["waiting_on"]


@pytest.mark.parametrize(
    ("privacy", "allowed"),
    [("private-first", set()), ("balanced", {"Plain"}), ("cloud-ok", {"Plain", "Linked"})],
)
def test_the_privacy_posture_keeps_work_from_hosted_models(user, privacy, allowed):
    user.run("secret", "set", "OPENAI_API_KEY", "--file", input="value-of-the-key")
    user.write(
        "Hive/Agents/Ada.md",
        note_text(runtime="model", model="openai:gpt-5", env=["OPENAI_API_KEY"]),
    )
    user.write("Hive/Agents/Bo.md", note_text(runtime="model", model="ollama:qwen3"))
    user.write("Diary.md", "dear diary")
    company(user, privacy=privacy, id="y-acme")
    user.task("Plain", **JOB)
    user.task("Linked", "See [[Diary]].", **JOB)
    user.task("Local", "See [[Diary]].", assignee="Bo", **JOB)
    starts = {row["title"] for row in user.json("run", "--dry-run") if row["step"] == "start"}
    assert starts == {"Local", *allowed}
