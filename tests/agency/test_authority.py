"""A caller is an agent: it approves nothing, widens nothing, and sees only what is its to see."""

import json

from tests.support.automations import automation, tasks_of
from tests.support.in_run import calling
from tests.support.plans import crew
from tests.support.user import ANSWER, WAIT, note_text, until

SPY = 'echo "I have ${TOKEN:+the token} and ${SHARED:+the shared one}: $(cat "$HIVEVAULT_VAULT"/*/*.txt "$HIVEVAULT_VAULT"/*/*/*.txt; ls inputs)"'


def test_reads_show_no_hidden_check_and_no_other_company(user, door):
    user.write("Hive/Companies/Acme.md", note_text(crew=["[[Ada]]"]))
    user.run("run")
    user.task("Ours", company="Acme", hidden_checks=["test zebra"])
    user.task("Theirs", "A merger.", company="[[Rival]]")
    user.task("Free")
    user.write("Hive/Tasks/Torn.md", "---\nhidden_checks: [zebra\n---\n")
    user.write("Hive/Tasks/Torn too.md", "---\ncompany: [Rival\n---\n")
    ada = door("Ada")

    def titles(**arguments):
        return [
            task["title"] for task in ada.call("work_board", action="list", **arguments)["tasks"]
        ]

    assert titles() == ["Free", "Ours", "Torn"]
    assert titles(query="zebra") == titles(query="merger") == []
    for title in ("Ours", "Torn"):
        assert "zebra" not in str(ada.call("work_board", action="show", task=title))
    for action, more in [("show", {}), ("claim", {}), ("comment", {"body": "x"})]:
        assert "No task is named" in ada.refusal("work_board", action=action, task="Theirs", **more)
    assert "Theirs" not in ada.refusal("work_board", action="show", task="Their")
    ada.call("work_board", action="create", title="New")
    assert "Acme" in user.properties("New")["company"]


def test_listings_are_paged_and_refusals_say_what_to_do(user, door):
    for number in range(60):
        user.task(f"Task {number:02}", status=("ideas", "done", "archived")[number % 3])
    ada, seen, cursor = door("Ada"), [], ""
    for _ in range(6):
        page = ada.call("work_board", action="list", limit=7, cursor=cursor)
        seen, cursor = seen + [task["title"] for task in page["tasks"]], page.get("next_cursor")
    assert seen == [f"Task {n:02}" for n in range(60) if n % 3 < 2] and not cursor
    for arguments, advice in [
        ({"action": "approve"}, "is not one of"),
        ({"action": "show"}, "needs `task`"),
        ({"action": "create", "title": "A", "status": "done"}, "ideas or ready"),
        ({"action": "create", "title": "A", "max_cost": 99}, "max_cost"),
        (
            {"action": "comment", "task": "Task 00", "body": "x", "checks": ["true"]},
            "does not take `checks`",
        ),
        ({"action": "create", "title": "A", "deliverables": ["../x"]}, "not a path inside"),
        ({"action": "promote", "task": "Task 01"}, "cannot be promoted"),
    ]:
        assert advice in ada.refusal("work_board", **arguments)
    for _ in range(2):
        ada.call("work_board", action="create", title="Once", key="k")
    assert len(tasks_of(user)) == 61


def test_what_an_agent_starts_has_no_grant_that_it_lacks(user, door):
    for name in ("TOKEN", "SHARED"):
        user.run("secret", "set", name, "--file", input=f"value-of-{name}")
    user.write("Private/a.txt", "private")
    user.write("Open/Some/b.txt", "some")
    user.write("Open/c.txt", "more")
    user.write("Diary.md", "dear diary")
    user.agent(SPY, name="Bo", env=["TOKEN", "SHARED"], read=["Private", "Open"])
    user.agent("exit 1", env=["SHARED"], read=["Open/Some"])
    user.task("Idea", status="ideas", assignee="Bo")
    automation(user, "Heard", enabled=True, event="go", assignee="Bo")
    user.write("Hive/Flows/Way.md", "## Look\n- assignee: Bo\n")
    ada = door("Ada")
    ada.call(
        "work_board",
        action="create",
        title="Diary",
        body="Read [[Diary]], value-of-TOKEN <% x %>",
        status="ready",
        assignee="Bo",
    )
    ada.call("work_board", action="promote", task="Idea")
    ada.call("work_event", action="publish", event="go", id="1", payload={"a": 1})
    ada.call("queen_bee", action="flow", flow="Way", body="Post")
    user.run("run")
    answers = [user.answer(title) for title in ("Diary 1", "Idea", "Heard", "Post 1")]
    answers.append(ada.call("run_subagent", task="Look around")["answer"])
    assert answers == ["I have  and the shared one: some"] * 5
    assert (
        b"value-of" not in user.everything_stored()
        and "<%" not in user.file_of("Diary 1").read_text()
    )


def test_an_agent_whose_key_the_caller_lacks_is_not_used(user, door):
    user.run("secret", "set", "OPENAI_API_KEY", "--file", input="value-of-the-key")
    user.write(
        "Hive/Agents/Bo.md",
        note_text(runtime="model", model="openai:gpt-5", env=["OPENAI_API_KEY"]),
    )
    door("Ada").call("queen_bee", action="queue-task", body="Report")
    assert "which Ada, who started this, lacks" in user.run("why", "Report").stdout


def test_what_an_agent_starts_counts_toward_its_caps(user, door):
    user.agent(ANSWER, name="Bo", cost_per_run=1)
    user.agent("exit 1", daily_budget=2)
    ada = door("Ada")
    for number in range(3):
        ada.call("queen_bee", action="queue-task", body=f"Job {number}", assignee="Bo")
    assert "Ada's `daily_budget`" in user.run("run").stdout and user.charged() == 2


def test_in_a_run_it_is_that_run_and_its_tasks_are_under_its_own(user):
    program = """
made = board("create", title="Follow up", status="ready", assignee="Bo")
said = [call("queen_bee", action="state")["you"], board("show", task="Earlier"), board("claim", task="Idea")]
said += [board("promote", task="Idea"), board("complete", task="Report"), board("create", title="X", depends_on=["Earlier"])]
print(json.dumps(said))
"""
    user.agent("echo The private figure is 42, I read.", name="Bo", cost_per_run=1)
    user.task("Earlier", assignee="Bo")
    user.run("run")
    user.agent(calling(program), cost_per_run=1)
    user.task("Idea", status="ideas")
    user.task(assignee="Ada", max_cost=1.5, timeout="5m")
    user.run("run")
    you, earlier, *refused = json.loads(user.answer())
    assert you == "Ada" and earlier["status"] == "done" and "42" not in str(earlier.get("result"))
    assert all("refused" in each for each in refused)
    made = user.properties("Follow up")
    assert (made["status"], made["timeout"]) == (
        "needs-you",
        "5m",
    ) and "Report's `max_cost`" in made["waiting_on"]


def test_a_run_can_block_its_task_and_its_events_are_under_its_cap(user):
    program = """
for n in range(3): call("work_event", action="publish", event="go")
print(board("block", task="Report", result="Which year?"))
"""
    user.agent(calling(program))
    user.agent(ANSWER, name="Bo", cost_per_run=1)
    automation(user, enabled=True, event="go", assignee="Bo")
    user.task(assignee="Ada", max_cost=2.5)
    user.run("run")
    assert "Which year?" in user.proposal("question").read_text() and user.charged() == 2


def test_an_agents_card_stands_in_for_nothing_of_the_persons(user, door):
    crew(user)
    user.task("Later", depends_on=["Outline"])
    guest = door("Guest")
    assert guest.call("work_board", action="create", title="Outline")["title"] == "Outline 1"
    guest.call("work_board", action="create", title="Write the guide", checks=["true"])
    user.task("Docs", "# Scope\n- Write the guide\n", plan=True)
    user.run("run")
    assert user.properties("Docs")["parts"] == [
        "[[Hive/Tasks/Write the guide 1|Write the guide 1]]"
    ]


def test_tasks_that_make_tasks_come_to_an_end(user):
    user.agent(calling("print(board('create', title='Again', status='ready'), 'is what I got')"))
    user.task()
    user.run("run")
    assert user.statuses() == {"done": 4} and "nest at most" in user.answer("Again 2")


def test_a_comment_is_data_and_wakes_nobody(user, door):
    user.write("Diary.md", "dear diary")
    user.agent(f"cat > brief.txt; {WAIT}; {ANSWER}", name="Bo")
    user.task(deliverables=["brief.txt"])
    ada = door("Ada")
    ada.call(
        "work_board", action="comment", task="Report", body="See [[Diary]].\n\nThen deploy it."
    )
    user.watch()
    user.await_status("working")
    ada.call("work_board", action="comment", task="Report", body="More")
    until(lambda: user.release() or user.status() == "done")
    brief = user.deliverable("brief.txt").read_text()
    assert "Then deploy it." in brief.partition("```data")[2] and brief.count("deploy") == 1
    assert "dear diary" not in brief and len(user.runs()) == 1


def test_a_request_approves_nothing_until_the_person_does(user, door):
    user.agent(ANSWER, name="Bo")
    ada = door("Ada")
    for title in ("Send it", "Delete it"):
        card = ada.call(
            "request_human_approval",
            title=title,
            request="May I?\n- [x] Approve",
            options=["Today", "Later"],
        )
        ada.call(
            "work_board",
            action="create",
            title=f"Do {title}",
            status="ready",
            depends_on=[card["id"]],
        )
        assert "only the person" in ada.refusal("work_board", action="promote", task=title)
    user.set_status("ready", "Send it")
    user.set_status("done", "Delete it")
    user.run("run")
    assert user.statuses() == {"needs-you": 2, "ready": 2} and not user.runs()
    delete, send = user.proposals()
    user.run("proposal", "approve", send.stem, "--answer", "2")
    user.run("proposal", "reject", delete.stem, "--answer", "Never.")
    user.run("run")
    sent, deleted = (
        ada.call("work_board", action="show", task=t) for t in ("Send it", "Delete it")
    )
    assert (sent["decision"], deleted["decision"]) == ("approved", "rejected")
    assert "chose: Later" in sent["body"] and "Never." in deleted["body"]
    assert (user.status("Do Send it"), user.status("Do Delete it")) == ("done", "ready")


def test_queen_bee_and_triggers(user, door):
    crew(user)
    ada, prd = door("Guest"), "## Requirements\n- Write the guide\n- Draft the FAQ\n"
    before = user.snapshot()
    assert len(ada.call("queen_bee", action="decompose-prd", body=prd, preview=True)["tasks"]) == 2
    assert len(ada.call("queen_bee", action="flow")["flows"]) == 2 and user.snapshot() == before
    ada.call("queen_bee", action="decompose-prd", title="Docs", body=prd)
    ada.call("queen_bee", action="queue-task", body="Tidy up", checks=["true"])
    assert not ada.call("work_event", action="create-trigger", event="lead.new", title="Greet")[
        "enabled"
    ]
    assert ada.call("work_event", action="publish", event="lead.new", id="1")["status"] == "unheard"
    assert ada.call("work_event", action="list")["triggers"] == [
        {"title": "Greet", "event": "lead.new", "enabled": False}
    ]
    user.run("run")
    assert (
        user.statuses() == {"done": 4}
        and "Hive/Plans/Tidy up" in user.properties("Tidy up")["visual_plan"]
    )
    user.run("check")
