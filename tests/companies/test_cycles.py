"""A launched company plans its goal into checked tasks, again and again, and knows when to stop."""

from tests.support.automations import tasks_of
from tests.support.companies import company, let_time_pass, staffed
from tests.support.user import ANSWER, WAIT, note_text, properties_of, until


def cycles(user):
    return user.json("company", "runs", "Acme")


def test_launching_needs_a_goal_an_agent_and_an_unfrozen_treasury(user):
    user.agent(ANSWER)
    for lack, cause in [
        ({"goal": ""}, "no goal"),
        ({"crew": []}, "no agent"),
        ({"frozen": True}, "frozen"),
    ]:
        company(user, **lack)
        assert cause in user.run("company", "launch", "Acme", code=1).stderr
    company(user, launched=True, goal="")
    assert "no goal" in user.run("run").stdout and not tasks_of(user)
    assert "no goal" in user.json("status")["companies"][0]["reason"]
    company(user, launched=True, home="laptop")
    user.run("run")
    assert not tasks_of(user) and "only on its home" in user.json("company", "show", "Acme")["next"]


def test_a_cycle_ends_in_checked_work_with_a_written_contract_and_a_trace(user):
    file = staffed(user, directives=["Never shout"])
    user.run("run")
    assert not tasks_of(user)
    user.edit(file, "goal:", "launched: true\ngoal:")
    user.run("run")
    assert properties_of(file)["home"] == "[[desk]]" and user.statuses() == {"done": 2}
    brief = user.deliverable("content.md").read_text()
    for told in (
        "We write about fruit",
        "Never shout",
        "Assertions\n\n- It draws",
        "Pushback to expect\n\n- It is vague",
    ):
        assert told in brief
    assert (
        "outcome can be seen" in str(user.signed("Write")["gates"])
        and user.signed("Write")["review"]
    )
    (cycle,) = cycles(user)
    assert [event["role"] for event in cycle["events"]] == ["plan", "work", "review"] and cycle[
        "outputs"
    ]
    before = user.snapshot()
    user.run("run")
    assert user.snapshot() == before and "due at" in user.run("why", "Acme").stdout


def test_cycles_know_the_past_back_off_and_then_ask(user):
    file = staffed(user, launched=True, target=100)
    for _ in range(2):
        let_time_pass(user)
        user.run("run")
    assert "readers like pears" in user.run("logs", cycles(user)[0]["task_id"]).stdout
    # Two cycles of one second, of which the first was saved last.
    for each in cycles(user):
        user.edit(user.vault / each["path"], each["fired_at"], "2020-01-01T00:00:00+00:00")
    user.run("run")
    for _ in range(2):
        let_time_pass(user)
        user.run("run")
    assert len(cycles(user)) == 3
    user.tick("stalled")
    user.run("run")
    assert len(cycles(user)) == 4
    user.edit(file, "target: 100", "target: 100\nprogress: 100")
    let_time_pass(user)
    user.run("run")
    assert len(cycles(user)) == 4 and "reached its target" in user.run("why", "Acme").stdout


def test_no_cycle_begins_while_the_board_is_busy_and_stop_lets_work_finish(user):
    staffed(user, f"{WAIT}; cat > content.md; {ANSWER}", launched=True, cadence="1s")
    user.watch()
    until(lambda: user.statuses()["working"] == 2)
    until(lambda: "idle" in user.run("why", "Acme").stdout)
    user.run("company", "stop", "Acme")
    until(lambda: user.release() or user.statuses() == {"done": 2})
    assert len(cycles(user)) == 1 and "not launched" in user.run("why", "Acme").stdout


def test_a_replay_is_only_a_proposal_until_it_is_approved(user):
    file = staffed(user, launched=True)
    user.run("run")
    user.run("company", "stop", "Acme")
    (first,) = cycles(user)
    user.edit(file, "Reach readers", "Sell pears")
    user.edit(user.vault / first["path"], "occasion:", "replay: true\noccasion:")
    user.run("run")
    user.run("company", "replay", "Acme", first["id"])
    assert len(cycles(user)) == 1 and cycles(user)[0]["proposals"][0]["kind"] == "replay"
    user.tick("replay")
    user.run("run")
    (again,) = (cycle for cycle in cycles(user) if cycle["occasion"] == "replay")
    assert "Reach readers" in (user.vault / again["path"]).read_text() and user.statuses() == {
        "done": 4
    }


def test_what_a_member_proposes_changes_nothing_until_the_person_decides(user, door):
    file = staffed(user, launched=True)
    user.edit(
        file, "goal:", "products:\n  - Box of pears: $20\n  - Jam: 5\n  - '[[Cider]]: 2'\ngoal:"
    )
    user.run("run")
    ada, (piece,) = door("Ada"), [t["title"] for t in tasks_of(user) if "piece" in t["title"]]

    def decide(kind, box="Approve", **arguments):
        ada.call("company", action=kind, **arguments)
        return user.tick(kind, box)

    decide("price", name="box of pears", amount=25)
    assert ada.call("company", action="show")["products"][0] == "Box of pears: 20"
    user.run("run")
    outdated = decide("price", name="Jam", amount=6)
    user.edit(file, "Jam: 5", "Jam: 9")
    user.run("run")
    assert properties_of(outdated)["status"] == "superseded"
    assert user.json("company", "show", "Acme")["products"] == [
        "Box of pears: 25",
        "Jam: 9",
        "[[Cider]]: 2",
    ]
    rejected = decide("preview", "Reject", name=piece)
    rejected.write_text(f"{rejected.read_text()}Mention plums.\n")
    user.run("run")
    assert "Mention plums." in user.deliverable("content.md").read_text()
    for kind, arguments in [
        ("share", {"name": "Bea", "amount": 3}),
        ("progress", {"amount": 7}),
    ]:
        decide(kind, **arguments)
        user.run("run")
    for why in ("Shorter", "Kinder"):
        asked = ada.call("company", action="redirect", name=piece, why=why)["proposal"]
        user.edit(user.vault / f"Hive/Proposals/{asked}.md", "[ ] Approve", "[x] Approve")
    user.run("run")
    brief = user.deliverable("content.md").read_text()
    assert "Shorter" in brief and "Kinder" in brief
    assert {cycle["occasion"] for cycle in cycles(user)} == {
        "cycle",
        "preview",
        "revenue",
        "redirect",
    }
    assert (
        user.json("company", "show", "Acme")["progress"] == 7 and len(user.runs("Write piece")) == 3
    )


def test_the_proposals_of_a_deleted_company_are_closed(user):
    own = {"kind": "price", "status": "pending", "id": "p-1", "fingerprint": "f1"}
    text = note_text(**own, of_company="[[Gone]]", origin_id="y-gone")
    asked = user.write("Hive/Proposals/Price.md", text)
    user.run("run")
    assert "Its company is gone." in asked.read_text()


def test_a_crash_at_any_write_begins_one_cycle(user):
    staffed(user, launched=True, daily_runs=9, id="y-acme")
    for write in range(1, 40):
        user.run_and_crash_at(write % 4 + 1)
        if tasks_of(user) and cycles(user)[0]["status"] == "sent":
            break
    user.run("run")
    assert write > 1 and len(cycles(user)) == 1 and user.statuses() == {"done": 2}


def test_under_watch_the_next_cycle_follows_by_itself(user):
    staffed(user, launched=True, cadence="1s")
    user.watch()
    until(lambda: user.statuses()["done"] >= 4, 40)
    assert len(cycles(user)) >= 2


def test_a_part_that_is_put_aside_and_deleted_dispatches_hold_up_no_cycle(user):
    staffed(user, "echo BLOCKED: Which fruit?", launched=True)
    user.run("run")
    (piece,) = (task["title"] for task in tasks_of(user) if "piece" in task["title"])
    user.set_status("archived", piece)
    (user.vault / cycles(user)[0]["path"]).unlink()
    user.run("run")
    assert len(tasks_of(user)) == 4 and len(cycles(user)) == 1
