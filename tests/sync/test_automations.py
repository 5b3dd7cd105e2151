"""Automations, events, goals and flows make nothing twice, however many machines there are."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from hivevault.sync.merging.notes import merge_note
from tests.support.automations import automation, make_due, tasks_of
from tests.support.fleet import accepted, set_clock, tree_of
from tests.support.plans import crew, part, plan, planner
from tests.support.user import ANSWER, note_text, properties_of, until


def race(fleet):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda machine: machine.run("run"), fleet.machines))


def assert_at_rest(fleet):
    """All have the same notes, nobody is asked anything, and another pass writes nothing."""
    fleet.sync()
    tree = tree_of(fleet.first)
    for machine in fleet.machines:
        machine.run("run")
        assert tree_of(machine) == tree
    assert fleet.first.proposals() == []


def test_none_fires_while_cut_off_and_a_race_makes_one_task_for_a_slot_or_an_event(user, fleet):
    user.agent(ANSWER)
    make_due(user, automation(user, enabled=True), days=5)
    automation(user, "Greet", enabled=True, event="lead", status="ideas")
    fleet.join("server").env["TZ"] = "Asia/Tokyo"
    for machine in fleet.machines:
        machine.run("event", "publish", "lead", "--id", "1")
    with fleet.offline(user):
        user.run("run")
        assert tasks_of(user) == []
    race(fleet)
    user.run("run")
    assert_at_rest(fleet)
    assert user.statuses() == {"done": 1, "ideas": 1} and len(accepted(user)) == 1


def test_daemons_fire_no_slot_twice_and_none_while_one_is_under_way(user, fleet):
    user.agent(ANSWER)
    other = fleet.join("server")
    other.env["TZ"] = "Asia/Tokyo"
    note = automation(user, enabled=True, schedule="every 2s", timezone=None)
    user.watch(), other.watch()
    until(lambda: len(user.receipts()) >= 2, 60)
    for machine in fleet.machines:
        machine.stop_watching()
    fleet.sync()
    assert tree_of(user) == tree_of(other) and user.proposals() == []
    tasks = [properties_of(file) for file in user.vault.glob("Hive/Tasks/*.md")]
    slots = {datetime.fromisoformat(str(task["fired_at"])) for task in tasks}
    assert len(slots) == len(tasks) and len(accepted(user)) == len(set(accepted(user)))
    assert sum(task["status"] != "done" for task in tasks) <= 1
    assert properties_of(note)["timezone"] in properties_of(note)["understood_as"]


def test_a_firing_that_was_never_pushed_stands_beside_the_next_days(user, fleet):
    user.settings(sync_every="200ms", lease="1s")
    user.agent(ANSWER)
    other = fleet.join("server")
    make_due(user, note := automation(user, enabled=True), days=2)
    user.run("sync")
    fleet.refuse_pushes_if("git ls-tree -r --name-only $3 | grep -q Tasks/Brief")
    daemon = user.watch()
    until(lambda: "last_task" in note.read_text())
    daemon.kill()
    daemon.wait()
    fleet.refuse_pushes_if("false")
    for machine in fleet.machines:
        set_clock(machine, 24)
    until(lambda: other.run("run") and accepted(other))
    user.run("run"), other.run("run")
    assert_at_rest(fleet)
    assert user.statuses() == {"done": 2} and len(accepted(user)) == 2


def test_a_task_that_two_machines_made_is_as_the_one_that_went_on_has_it():
    made = {"id": "t-1", "origin_id": "a-1"}
    ready = note_text(status="ready", **made)
    for further in (note_text(status=status, **made) for status in ("working", "done")):
        for sides in ((ready, further), (further, ready)):
            text, conflict = merge_note("Hive/Tasks/Brief.md", None, *sides)
            assert text == further and not conflict


def test_goals_flows_and_their_events_are_made_once_even_by_a_stranger(user, fleet):
    crew(user)
    planner(user, plan(part("hives")))
    automation(user, "Tell", enabled=True, event="ready", status="ideas")
    user.write("Hive/Flows/Way.md", note_text("## Do\n\n## Ask\n- approval: true\n"))
    other = fleet.join("server", trusted=False)
    other.task("Goal", plan=True, emits="ready")
    other.task("Post", flow="Way", emits="ready")
    other.run("run")
    user.run("run")
    user.tick("step")
    race(fleet)
    other.run("run")
    assert_at_rest(fleet)
    assert user.statuses() == {"done": 4, "ideas": 2}
    assert len(accepted(user)) == len(set(accepted(user)))
