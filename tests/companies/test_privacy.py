"""What a company's task produced reaches only agents that could have been given that task."""

import re

import pytest

from tests.support.automations import automation
from tests.support.companies import company
from tests.support.user import ANSWER, note_text, properties_of

CHECKED = {"checks": ["true"]}
JOB = {"company": "Acme", **CHECKED}
# The quotes keep these words out of the agent's own note.
TELL = "echo SEC''RETFILE > f.md; echo The answer is SEC''RETANSWER and that is all."
SPY = """echo I saw all of this: $(grep -rhos 'SECRET[A-Z]*' - . "$HIVEVAULT_VAULT" | sort -u)"""


@pytest.fixture
def hosted(user):
    user.run("secret", "set", "OPENAI_API_KEY", "--file", input="value-of-the-key")
    return lambda name, **more: user.agent(SPY, name=name, env=["OPENAI_API_KEY"], **more)


def seen(user, title):
    return set(re.findall("SECRET([A-Z]+)", user.answer(title)))


def test_a_result_reaches_no_other_agent_by_an_event_a_dependency_or_a_tool(user, door, hosted):
    user.agent(TELL)
    user.agent(SPY, name="Bo")
    user.agent(SPY, name="Lou")
    hosted("Hal")
    company(user, privacy="private-first", crew=["Ada", "Hal"])
    company(user, "Beta", crew=["Bo"])
    user.task("Job", emits="job.done", **JOB)
    automation(user, "Free", event="job.done", enabled=True, assignee="Hal", **CHECKED)
    automation(user, "Betas", event="job.done", enabled=True, company="Beta", **CHECKED)
    user.task("Near", depends_on=["Job"], assignee="Lou", **CHECKED)
    user.task("Far", depends_on=["Near"], assignee="Hal", **CHECKED)
    user.task("Rival", depends_on=["Job"], company="Beta", **CHECKED)
    user.task("Plain", status="ideas")
    user.run("run", code=None)

    assert seen(user, "Near") == {"ANSWER"}
    assert len(user.runs()) == 2
    (fired,) = user.vault.glob("Hive/Tasks/* e-*.md")
    assert fired.name.startswith("Free") and "Acme" in properties_of(fired)["company"]
    assert "builds on Job, which is work of Acme. It is not known" in user.run("why", "Far").stdout
    assert "It works for Beta" in user.run("why", "Rival").stdout
    doors = [door("Hal"), door("Stranger")]
    for tools in doors:
        tasks = tools.call("work_board", action="list")["tasks"]
        assert [task["title"] for task in tasks] == ["Plain"]
        assert not any(tools.call("queen_bee", action="state")["tasks"].values())
    shown = doors[0].request("tools/call", name="company", arguments={"action": "show"})
    assert shown["isError"] and "private-first" in shown["content"][0]["text"]


def test_read_shows_a_companys_records_only_to_an_agent_that_could_work_for_it(user, hosted):
    user.agent(TELL)
    company(user, privacy="private-first", goal="SECRETGOAL")
    user.task("Job", "SECRETBRIEF", deliverables=["f.md"], **JOB)
    user.run("run")
    user.write("Diary.md", "SECRETDIARY")
    hosted("Hal", read=["."])
    user.agent(SPY, name="Lou", read=["."])
    for name in ("Hal", "Lou"):
        user.task(f"By {name}", assignee=name, **CHECKED)
    user.run("run")
    assert seen(user, "By Hal") == {"DIARY"}
    assert seen(user, "By Lou") == {"DIARY", "GOAL", "BRIEF", "FILE", "ANSWER"}


def test_balanced_keeps_what_came_of_a_note_from_a_hosted_planner_and_listener(user, hosted):
    user.agent(f"{ANSWER}; echo LEARNED: $(grep -o 'SECRET[A-Z]*')")
    user.agent("echo BLOCKED: is it SECRETDIARY?", name="Bo")
    hosted("Pia", specialties=["planning"])
    user.write("Diary.md", "SECRETDIARY")
    company(user, privacy="balanced", crew=["Ada", "Pia"])
    user.task("Job", "See [[Diary]].", assignee="Ada", emits="job.done", **JOB)
    user.task("Stuck", "See [[Diary]].", assignee="Bo", **JOB)
    user.task("Open", "SECRETOPEN", assignee="Ada", **JOB)
    automation(user, event="job.done", enabled=True, assignee="Pia", **CHECKED)
    user.run("run", code=None)
    assert seen(user, "Job") == {"DIARY"}
    (fired,) = user.vault.glob("Hive/Tasks/Brief*")
    assert "Acme is balanced" in user.run("why", fired.stem).stdout
    fired.unlink()
    user.run("company", "launch", "Acme")
    user.run("run", code=None)
    (dispatch,) = user.vault.glob("Hive/Dispatches/*.md")
    assert set(re.findall("SECRET([A-Z]+)", dispatch.read_text())) == {"OPEN"}


def test_a_private_company_is_not_launched_on_hosted_agents_and_binds_its_chats(user, hosted):
    hosted("Hal")
    user.agent(ANSWER)
    company(user, privacy="private-first", crew=["Hal"], launched=True)
    assert "Hire a local agent" in user.run("company", "launch", "Acme", code=1).stderr
    for name in ("Hal", "Ada"):
        user.write(f"Hive/Chats/With {name}.md", note_text("Hello\n", agent=name, company="Acme"))
    user.run("run", code=None)
    (run,) = user.runs()
    assert "Ada" in run["agent"]
    assert "No member of its crew may see its work" in user.run("why", "Acme").stdout
