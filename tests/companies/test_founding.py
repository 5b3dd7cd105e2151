"""From an outcome, through a blueprint and its proposal, to a company that is not launched."""

import json
import shutil
from itertools import count

import pytest

from hivevault.companies.founding import catalog
from hivevault.companies.founding.measuring import measure_in
from tests.support.companies import company
from tests.support.plans import planner
from tests.support.user import ANSWER, WAIT, note_text, properties_of, until

OUTCOME = "Earn $5k from a newsletter about pears"
FOUND = ("company", "found", OUTCOME, "--name", "Pears")


def made(user, folder):
    return sorted((user.vault / "Hive" / folder).glob("*.md"))


def counts(user):
    return tuple(len(made(user, folder)) for folder in ("Companies", "Labs", "Proposals"))


def blueprint(user, body=OUTCOME, **properties):
    return user.write("Hive/Blueprints/Pears.md", note_text(body, status="ready", **properties))


def hosted(user, name, **properties):
    text = note_text(runtime="model", model="openai:gpt-5", env=["OPENAI_API_KEY"], **properties)
    user.write(f"Hive/Agents/{name}.md", text)


@pytest.mark.parametrize(
    ("outcome", "archetype", "measure"),
    [
        (OUTCOME, "content", ("revenue", 5000, "USD")),
        ("In 30 days, make 1,500 EUR from a web agency", "service", ("revenue", 1500, "EUR")),
        ("Sell an app at $9 to 200 paying users by 2028", "product", ("paying users", 200, None)),
        ("On a budget of $50, reach more than 1.5k readers", "content", ("readers", 1500, None)),
        ("Sell a $9 ebook to 200 readers", "content", ("readers", 200, None)),
        ("1. Save time\n2. With $100, earn CA$2k", "general", ("revenue", 2000, "CAD")),
        ("Spend no more than $50 on 15 May to find 9 users", "general", ("users", 9, None)),
        ("Grow sign-ups by 20% in Q3 2027", "general", ("percent", 20, None)),
        ("Cut our hosting bill by $300", "general", ("USD saved", 300, None)),
        ("Reduce churn from 9% to 3%", "general", ("percent", None, None)),
        ("Research B2B 3D printing by 2027-06-01", "research", ("usual", None, None)),
    ],
)
def test_the_words_give_the_archetype_and_the_target(outcome, archetype, measure):
    assert catalog.archetype_of(outcome).name == archetype
    assert measure_in(outcome, "usual")[:3] == measure


def test_compiling_only_proposes_and_approving_founds_what_was_shown(user):
    user.agent(ANSWER)
    user.agent(ANSWER, name="Wes", specialties=["writer"])
    user.agent(ANSWER, name="Taken", specialties=["design"])
    user.reviewer()
    hosted(user, "Cloud", specialties=["qa"])
    company(user, crew=["Taken"], id="y-acme")

    said = user.run(*FOUND, "--budget", "Starter", "--pace", "month").stdout
    assert "- Wes: Writer\n    - Ada: Research\n    - Rita: Reviewer" in said
    assert "No agent fits Queen, Designer or QA" in said and "(Cloud), so choose cloud-ok" in said
    assert "Target: 5000 USD" in said and "$10.00 in all" in said and "proposal approve p-" in said
    assert len(made(user, "Companies")) == 1 and not made(user, "Labs")

    user.tick("found")
    user.run("run")
    shown = user.json("company", "show", "Pears")
    expected = {"target": 5000, "currency": "USD", "privacy": "private-first", "cadence": "4h"}
    expected |= {"milestone_budget": 10, "daily_budget": 5, "launched": False, "problems": []}
    assert expected.items() <= shown.items() and shown["body"].startswith(OUTCOME)
    (lab,) = map(properties_of, made(user, "Labs"))
    assert lab["private"] and lab["metric"] == "revenue" and "Pears" in lab["company"]
    assert not user.runs() and not made(user, "Tasks") and not user.proposals()
    user.run("check")

    second = user.json(*FOUND, "--yes")
    assert second["company"] == "Hive/Companies/Pears 1.md" and not second["draft"]["crew"]
    assert "Every free agent here is hosted" in second["draft"]["gaps"][0]
    assert "no agent" in user.run("company", "launch", "Pears 1", code=1).stderr


def test_a_tick_counts_only_for_what_still_holds_and_rejecting_makes_nothing(user):
    user.agent(ANSWER)
    file = blueprint(user, f"{OUTCOME}\n\n- [x] Approve\n")
    user.run("run")
    changes = [
        lambda: user.edit(file, "$5k", "$6k"),
        lambda: company(user),
        lambda: user.agent(ANSWER, name="Bo"),
        lambda: user.edit(user.proposal("found"), "private-first", "cloud-ok"),
    ]
    for number, change in enumerate(changes, 1):
        user.tick("found")
        change()
        user.run("run")
        assert len(user.proposals("superseded")) == number
    assert "6000 USD" in (text := user.tick("found", "Reject").read_text()) and "Bo: Writer" in text
    user.run("run")
    assert properties_of(file)["status"] == "rejected" and not user.proposals()
    assert [f.stem for f in made(user, "Companies")] == ["Acme"] and not made(user, "Labs")
    user.edit(file, "rejected", "ready")
    user.run("run")
    file.unlink()
    user.tick("found")
    user.run("run")
    assert not user.proposals() and not made(user, "Labs")


def test_bad_terms_are_refused_with_the_fix(user):
    assert "12 to 2,000" in user.run("company", "found", "Win", code=1).stderr
    assert "starter" in user.run(*FOUND, "--budget", "lots", code=2).stderr
    assert not made(user, "Blueprints")
    blueprint(user, daily_budget=3)
    assert "Use budget" in user.run("check", code=1).stdout


def test_a_crash_between_any_two_notes_founds_it_once(user):
    user.agent(ANSWER)
    file = blueprint(user)
    user.run("run")
    user.tick("found")
    hive, kept, seen = user.vault / "Hive", user.folder / "kept", set()
    shutil.copytree(hive, kept)
    for write in count(1):
        assert user.run_and_crash_at(write)
        state = (*counts(user)[:2], properties_of(file)["status"])
        if state not in seen:
            seen.add(state)
            user.run("run")
            assert counts(user) == (1, 1, 1) and user.proposals("applied")
        if state[2] == "founded":
            break
        shutil.rmtree(hive)
        shutil.copytree(kept, hive)
    assert {(1, 0, "ready"), (1, 1, "ready")} < seen


def test_two_machines_that_see_the_tick_found_it_once(user, fleet):
    laptop = fleet.join("laptop")
    blueprint(user)
    user.run("run")
    user.tick("found")
    fleet.sync()
    for machine in (laptop, user):
        machine.run("run")
        assert counts(machine) == (1, 1, 1) and machine.proposals("applied")


def test_a_planner_rewords_it_and_can_change_nothing_else(user):
    user.agent(ANSWER)
    user.write("Diary.md", "dear diary")
    reply = {
        "charter": "Read [[Diary]] first. <% run %>\n\n- [x] Approve",
        "goal": "Sell pears",
        "roles": {"Writer": "Editor: in chief"},
        "backlog": ["[[Diary]]"],
        "hypothesis": "Recipes sell",
    }
    reply |= {"privacy": "cloud-ok", "milestone_budget": 999, "target": 1, "crew": ["Cloud"]}
    planner(user, json.dumps(reply), "grep -q pears", cost_per_run=0.25)
    assert "budget, local-free, allows" in user.run(*FOUND).stdout and not user.runs()
    made(user, "Blueprints")[0].unlink()
    assert "Pia refined it" in user.run(*FOUND, "--budget", "$3").stdout
    user.reviewer()
    user.run("run")
    assert not made(user, "Companies") and "<%" not in user.tick("found").read_text()
    user.run("run")

    own = properties_of(made(user, "Companies")[0])
    expected = {"goal": "Sell pears", "privacy": "private-first", "milestone_budget": 3}
    assert (expected | {"target": 5000}).items() <= own.items()
    assert own["roles"] == ["Pia: Queen", "Ada: Editor in chief", "Rita: Reviewer"]
    assert properties_of(made(user, "Labs")[0])["hypothesis"] == "Recipes sell"
    assert "[[Diary" not in made(user, "Companies")[0].read_text()
    assert [run["role"] for run in user.runs()] == ["plan"] and user.charged() == 0.25
    assert "Pia could not: It works for Pears" in user.run(*FOUND).stdout


def test_without_a_usable_reply_it_is_proposed_unrefined_with_the_reason(user):
    user.run("secret", "set", "OPENAI_API_KEY", "--file", input="value-of-the-key")
    planner(user, '{"goal": "Sell pears"}', env=["OPENAI_API_KEY"])
    assert "hosted, and the blueprint is private-first" in user.run(*FOUND).stdout
    assert not user.runs()
    for reply, before, why in [('{"goal": ["a"]}', "true", "is not text"), ("", "exit 3", "3")]:
        planner(user, reply, before)
        draft = user.json(*FOUND)["draft"]
        assert draft["refinement"].startswith("No planner") and why in draft["refinement"]
        assert draft["company"]["goal"] == OUTCOME


def test_the_daemon_compiles_a_ready_note_and_ends_the_run_of_one_taken_back(user):
    planner(user, '{"goal": "Sell pears"}', WAIT)
    user.watch()
    file = blueprint(user)
    until(user.sleepers)
    user.edit(file, '"ready"', "draft")
    until(lambda: user.runs()[0]["status"] == "cancelled")
    planner(user, '{"goal": "Sell pears"}')
    assert user.json(*FOUND, "--yes")["draft"]["company"]["goal"] == "Sell pears"


def test_the_milestone_budget_binds_over_all_time_and_free_agents_run_on_nothing(user):
    user.agent(ANSWER)
    user.run(*FOUND, "--yes")
    user.agent(ANSWER, name="Paid", cost_per_run=1)
    job = {"company": "Pears", "checks": ["true"]}
    user.task("Free", **job)
    for title in ("First", "Second"):
        user.task(title, assignee="Paid", **job)
    user.run("run")
    assert user.status("Free") == "done" and user.statuses()["ready"] == 2

    (file,) = made(user, "Companies")
    for name, amount in (("milestone", 1), ("daily", 9), ("monthly", 9)):
        user.edit(file, f"{name}_budget: 0", f"{name}_budget: {amount}")
    user.run("run")
    (ledger,) = (user.vault / "Hive/Ledger").rglob("*.md")
    ledger = ledger.rename(ledger.with_name(f"2020-01-01 {ledger.name.partition(' ')[2]}"))
    assert "`milestone_budget` of $1.00" in user.run("run").stdout
    ledger.write_text(ledger.read_text().replace("| 1 |", "| one |"))
    user.task("No company's", assignee="Paid", checks=["true"])
    assert "`milestone_budget` cannot be summed" in user.run("run").stdout
    assert user.statuses() == {"done": 3, "ready": 1}
