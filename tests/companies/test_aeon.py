"""A company hands its goal to an AEON skill once a cycle, and takes nothing on trust."""

import re
import shutil

import pytest

from tests.support.aeon import WithCli, Workspace, github_for
from tests.support.automations import tasks_of
from tests.support.companies import company
from tests.support.user import properties_of, until

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def aeon(user):
    return WithCli(user)


def dispatches(user):
    return [properties_of(file) for file in sorted(user.vault.glob("Hive/Dispatches/*.md"))]


def let_time_pass(user, names="fired_at|called_at"):
    for file in user.vault.glob("Hive/Dispatches/*.md"):
        file.write_text(re.sub(rf"({names}): \d{{4}}", r"\1: 2020", file.read_text()))


def cards(user):
    (file,) = user.vault.glob("Hive/Views/AEON/*.md")
    return file


def test_a_binding_is_checked_and_a_cycle_is_one_bounded_unobserved_handoff(user, aeon):
    def refused(*arguments):
        return user.run("company", *arguments, code=1).stderr

    company(user, crew=[], privacy="balanced")
    assert "runs on GitHub" in refused("bind", "Acme", aeon.place, "digest")
    user.write("Hive/Deliverables/x/aeon.yml", "")
    (user.machine / "secrets.env").write_text("SHOP_KEY=plum-orchard-77\n")
    charter = (
        f"Café %% plum %% $(id) <!-- plum --> --arm plum-orchard-77 {TOKEN}\n" + "pears " * 500
    )
    file = company(user, body=charter, crew=[], directives=["one", "two", "three", "Pay <= $1,500"])
    assert "Agents write to" in refused("bind", "Acme", "Hive/Deliverables/x", "digest")
    assert "Use digest" in refused("bind", "Acme", aeon.place, "nope")
    user.run("company", "bind", "Acme", aeon.place, "digest")
    assert properties_of(file)["workspace"] == "~/aeon"
    aeon.offer("other")
    assert "no skill 'digest'" in refused("launch", "Acme")
    user.edit(file, "goal:", "launched: true\ngoal:")
    assert "no skill 'digest'" in user.run("run").stdout and not dispatches(user)
    aeon.offer("digest")
    assert "1 queued." in user.run("run").stdout
    ((skill, _, text, _),) = (line.split("|") for line in aeon.lines())
    assert skill == "digest" and len(text) <= 1000 and re.fullmatch(r"[\w .\-/#@]+", text, re.A)
    assert "Goal - Reach readers. Directive - two" in text and "Charter - Cafe id - arm" in text
    assert "Directive - Pay at or under USD 1500." in text
    assert "plum" not in text and "a1B2" not in text
    (sent,) = dispatches(user)
    assert (sent["status"], sent["verdict"]) == ("sent", "unobserved") and not tasks_of(user)
    before, calls = user.snapshot(), aeon.lines("calls")
    assert "due at" in user.run("why", "Acme").stdout and aeon.lines("calls") == calls
    user.run("run")
    assert user.snapshot() == before


def test_companies_take_turns_in_a_workspace_and_wait_for_what_is_not_listed_yet(user, aeon):
    aeon.company(), aeon.company("Best", workspace="/nowhere")
    user.machine_settings('[workspaces]\nBest = "~/aeon"')
    aeon.list_runs("skill: other")
    user.run("run")
    assert not dispatches(user) and "queued or active" in user.run("why", "Best").stdout
    aeon.list_runs()
    user.run("run")
    let_time_pass(user, "fired_at")
    user.run("run")
    assert len(aeon.lines()) == 1 and "to be listed" in user.run("why", "Best").stdout
    aeon.list_runs()
    user.run("run")
    assert [re.search(r"Company - (\w+)", line)[1] for line in aeon.lines()] == ["Acme", "Best"]
    let_time_pass(user)
    user.run("company", "stop", "Acme"), user.run("company", "freeze", "Best"), user.run("run")
    assert len(aeon.lines()) == 2


def test_unread_activity_writes_nothing_and_refusals_come_to_the_person(user, aeon):
    aeon.company()
    aeon.write("runs.out", '{"error": "Run: gh auth login"}')
    assert "not in AEON's form" in user.run("run").stdout
    before, logged_out = user.snapshot(), aeon.write("logged-out")
    assert "gh auth login" in user.run("run").stdout and user.snapshot() == before
    logged_out.unlink(), aeon.list_runs(), aeon.write("refuse")
    for _ in range(3):
        let_time_pass(user)
        user.run("run")
    assert [d["status"] for d in dispatches(user)] == ["failed"] * 3
    assert "HTTP 422" in (asked := user.proposal("stalled").read_text()) and "<b>" not in asked
    assert b"ghp_abc" not in user.everything_stored()


@pytest.mark.parametrize("has_arrived", [True, False])
def test_a_slow_handoff_blocks_nothing_and_a_crash_does_not_repeat_it(user, aeon, has_arrived):
    aeon.company(), aeon.write("hang"), user.agent("echo I have done all that was asked.")
    daemon = user.watch()
    until(aeon.lines)
    user.task()
    user.await_status("done")
    daemon.kill(), daemon.wait()
    user.run("company", "stop", "Acme")
    if has_arrived:
        aeon.list_runs()
    else:
        user.run("run")
        assert dispatches(user)[0]["status"] == "pending"
        let_time_pass(user)
    user.run("run")
    assert [d["status"] for d in dispatches(user)] == ["sent" if has_arrived else "failed"]
    assert len(aeon.lines()) == 1


def test_outputs_are_inert_cards_and_count_only_once_they_are_judged(user, aeon):
    aeon.company(launched=False)
    aeon.list_runs("<img src=x> [[Secrets]]")
    aeon.write("output/articles/pears^.md", written := "Pears <% tp.run() %>\n")
    aeon.write("output/.chains/plums.md", f"Plums {TOKEN}\n")
    (user.home / "private.md").write_text("Mine")
    (aeon.place / "output/link.md").symlink_to(user.home / "private.md")
    (aeon.place / "outputs").symlink_to(user.home)
    listed = [card["kind"] for card in user.json("company", "outputs", "Acme")]
    assert listed == ["output", "output", "run", "schedule"]
    assert "articles/pears" in (shown := cards(user).read_text()) and not re.search(
        r"<img|\[\[", shown
    )
    for path in ("output/link.md", "outputs/private.md", "output/../../private.md", "aeon.yml"):
        user.run("company", "collect", "Acme", path, code=1)
    for _ in range(2):
        user.run(
            "company", "collect", "Acme", "output/articles/pears^.md", "--check", "grep -q '<%' *"
        )
    user.run("company", "collect", "Acme", "output/.chains/plums.md", "--check", "false")
    user.run("company", "collect", "Acme", "output/.chains/plums.md")
    assert user.statuses() == {"working": 3}
    user.reviewer("reject")
    user.run("run")
    assert user.statuses() == {"done": 1, "needs-you": 2}
    assert "<%" not in user.deliverable("pears.md").read_text()
    assert user.deliverable("pears.md.original").read_text() == written
    assert TOKEN.encode() not in user.everything_stored()


@pytest.mark.skipif(not shutil.which("gh"), reason="needs gh")
def test_an_older_workspace_is_driven_through_gh_and_its_launcher_is_never_run(user):
    aeon = Workspace(user)
    aeon.write("skills/digest/SKILL.md"), aeon.company()
    aeon.write("aeon", "#!/bin/sh\necho launched >> calls\n").chmod(0o755)
    user.git("init", "-q", cwd=aeon.place)
    for remote, owner in (("origin", "fruit"), ("upstream", "template")):
        user.git("remote", "add", remote, f"git@github.localhost:{owner}/aeon.git", cwd=aeon.place)
    with github_for(user, shutil.which("gh")) as github:
        github.is_down = True
        assert "401" in user.run("run").stdout and not dispatches(user)
        github.is_down = False
        user.run("run")
        let_time_pass(user)
        user.run("run")
    ((path, asked),) = github.dispatched
    assert "/repos/fruit/aeon/" in path and asked["inputs"]["skill"] == "digest"
    assert dispatches(user)[0]["id"] in asked["inputs"]["var"] and not aeon.lines("calls")
    assert "queued" in (shown := cards(user).read_text()) and "actions/runs/1)" in shown
