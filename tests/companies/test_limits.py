"""Calls to providers are reserved before they are made, and each key is charged once."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from subprocess import DEVNULL

from tests.support.companies import company
from tests.support.user import ANSWER, properties_of

MAPS = ("--company", "Acme", "--provider", "maps")
# Whole processes: each command that ran beside another would need a fork server of its own.
RACING = {"code": None, "stdin": DEVNULL}


def reserve(user, key, requests=1, *more, **options):
    return user.run(
        "limit", "reserve", *MAPS, "--key", key, "--requests", requests, *more, **options
    )


def observe(user, key, *more, code=0):
    return user.run("limit", "observe", *MAPS, "--key", key, *more, code=code)


def used(user):
    return [(each["observed"], each["reserved"]) for each in user.json("limit", "list")]


def test_limits_stack_and_what_is_observed_reaches_the_treasury_once(user):
    file = company(user, crew=[], daily_budget=5, limits=["Maps/Search: $2 per month"])
    user.run("limit", "set", *MAPS, "--daily-requests", 10)
    assert properties_of(file)["limits"] == ["maps: 10 requests a day", "maps/search: $2 a month"]
    search, odd = ("--operation", "search", "--cost"), "a | <% b %>\n[[c]]"
    reserve(user, odd, 6, *search, 1.5)
    assert "before" in reserve(user, odd, 6, *search, 1.5).stdout
    assert "stands for 6 requests" in reserve(user, odd, 1, code=1).stderr
    assert "maps limit `daily_requests`" in reserve(user, "b", 5, *search, 0, code=1).stderr
    assert "maps/search limit `monthly_spend`" in reserve(user, "b", 1, *search, 1, code=1).stderr
    assert "`daily_budget`" in reserve(user, "b", 1, "--cost", 4, code=1).stderr
    user.run("run")
    assert used(user) == [(0, 6), (0, 1.5)]

    for _ in range(2):
        observe(user, odd, "--requests", 2, "--cost", 0.25)
    observe(user, odd, "--requests", 3, code=1)
    reserve(user, odd, 6, *search, 1.5)
    reserve(user, "b", 5)
    observe(user, "unasked", "--requests", 20, "--cost", 1)
    assert user.json("limit", "remove", *MAPS)[0]["operation"] == "search"
    user.run("limit", "set", *MAPS, "--monthly-requests", 10)
    next(user.machine.rglob("index.sqlite")).unlink()
    assert used(user) == [(22, 5), (0.25, 0)]
    spent = user.json("spend")
    assert (spent["today"]["cost"], spent["today"]["runs"], spent["today"]["agents"]) == (
        1.25,
        0,
        {},
    )
    assert [(c["spent"], c["limit"]) for c in spent["caps"] if c["owner"] == "Acme"] == [(1.25, 5)]
    assert "<%" not in next(user.vault.glob("Hive/Ledger/*/*")).read_text()


def test_a_freeze_a_stop_and_what_cannot_be_read_deny_every_call(user):
    user.agent(ANSWER)
    company(user, id="y-acme")
    reserve(user, "a")
    for cause, properties in {
        "frozen": {"frozen": True},
        "not a limit": {"limits": ["maps: 5 a day"]},
        "looks like `limits`": {"limit": ["maps: 5 requests a day"]},
    }.items():
        company(user, id="y-acme", **properties)
        assert cause in reserve(user, "a", code=1).stderr
    company(user, id="y-acme")
    other = company(user, "Beta")
    assert "also in the crew" in reserve(user, "b", code=1).stderr
    other.unlink()
    user.settings(stopped=True)
    assert "stopped" in reserve(user, "b", code=1).stderr
    user.settings()
    user.edit(next(user.vault.glob("Hive/Ledger/*/*")), "1 request", "one request")
    assert "ledger" in reserve(user, "b", code=1).stderr


def test_a_cost_above_the_threshold_waits_for_approval_of_that_key(user):
    company(user, crew=[], approve_above=1)
    for _ in range(2):
        assert "approve_above" in reserve(user, "a", 1, "--cost", 2, code=1).stderr
    user.tick("spend")
    user.run("run")
    reserve(user, "b", 1, "--cost", 2, code=1)
    user.tick("spend", "Reject")
    assert "rejected" in reserve(user, "b", 1, "--cost", 2, code=1).stderr
    reserve(user, "a", 1, "--cost", 3, code=1)
    reserve(user, "a", 1, "--cost", 2)
    assert len(user.proposals("applied")) == len(user.ledger("reserved")) == 1


def test_an_agent_keeps_to_its_cap_and_its_report_frees_nothing(user, door):
    user.agent(ANSWER)
    company(user, member_daily_budget=3, limits=["maps: 10 requests a day"])
    reserve(user, "persons")
    ada, tool = door(), "limit_reserve"
    assert ada.call(tool, provider="maps", requests=4, cost=2, key="a")["status"] == "reserved"
    assert "Ada's part" in ada.refusal(tool, provider="maps", cost=2, key="b")
    assert "someone else's" in ada.refusal(tool, key="persons", observed=True, requests=0)
    less = ada.call(tool, key="a", observed=True, requests=0, cost=0)
    more = ada.call(tool, key="b", provider="maps", observed=True, requests=99, cost=1000)
    assert [(each["requests"], each["cost"]) for each in (less, more)] == [(4, 2), (5, 1)]
    company(user, crew=[])
    assert "no company" in ada.refusal(tool, provider="maps", key="c")


def test_limits_and_a_budget_hold_among_racing_processes(user):
    user.agent(ANSWER, cost_per_run=1)
    company(user, daily_budget=5, limits=["maps: 3 requests a day"])
    for number in range(5):
        user.task(f"Job {number}", company="Acme", checks=["true"])
    with ThreadPoolExecutor(8) as pool:
        asked = pool.map(lambda n: reserve(user, n // 2, 1, "--cost", 1, **RACING), range(8))
        assert sorted(done.returncode for done in asked) == [0] * 6 + [1] * 2
        other = ("--provider", "mail", "--cost", 1)
        racing = [pool.submit(user.run, "run", **RACING) for _ in range(2)]
        racing += [pool.submit(reserve, user, key, 1, *other, **RACING) for key in "ab"]
        assert any(each.result().returncode == 0 for each in racing)
    calls = [row for row in user.ledger("reserved") if row["Runs"] == "0"]
    assert len(calls) + user.statuses()["done"] == 5 and used(user) == [(0, 3)]


def test_a_kill_at_any_write_charges_a_key_once(user):
    company(user, crew=[], id="y-acme", limits=["maps: 99 requests a day"])
    for write in count(1):
        commands = [
            ("limit", verb, *MAPS, "--key", str(write), "--requests", requests)
            for verb, requests in (("reserve", "2"), ("observe", "1"))
        ]
        was_killed = []
        for command in commands:
            was_killed.append(user.run_and_crash_at(write, *command))
            user.run(*command)
        if not any(was_killed):
            break
    assert used(user) == [(write, 0)] and write > 3
    assert len(user.ledger("reserved")) == len(user.ledger()) == write


def test_two_machines_together_keep_to_limits_and_budgets(user, fleet):
    user.agent(ANSWER, cost_per_run=1)
    limits = ["maps: 5 requests a day"]
    company(user, id="y-acme", daily_budget=6, milestone_budget=5, limits=limits)
    other = fleet.join("laptop", trusted=False)
    assert "this machine's share" in reserve(user, "a", 4, code=1).stderr
    reserve(user, "a", 3, "--cost", 2)
    reserve(other, "b", 3, code=1)
    reserve(other, "b", 2, "--cost", 3, code=1)
    reserve(other, "b", 2, "--cost", 2)
    denied = reserve(other, "c", 0, "--cost", 1, code=1).stderr
    assert "share of Acme's `milestone_budget`" in denied and "Wait" not in denied
    for machine, title in ((user, "Here"), (other, "There")):
        machine.task(
            title, company="Acme", checks=["true"], machine=machine.env["HIVEVAULT_MACHINE"]
        )
    fleet.sync()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda machine: machine.run("run"), fleet.machines))
    observe(other, "a", "--requests", 1)
    fleet.sync(other, user)
    assert used(user) == used(other) == [(1, 2)]
    assert user.statuses() == {"done": 1, "ready": 1}
