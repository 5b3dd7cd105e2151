"""Revenue counts once, by currency, moves a goal in that currency, and is never spend."""

from itertools import count

from tests.support.companies import company, staffed
from tests.support.user import note_text, properties_of


def earn(user, *arguments, code=0):
    return user.run("company", "revenue", "Acme", *arguments, code=code)


def occasions(user):
    return [properties_of(file)["occasion"] for file in user.vault.glob("Hive/Dispatches/*.md")]


def test_revenue_in_its_currency_moves_the_goal_and_is_no_spend(user):
    staffed(user, currency="EUR", progress=0.1, target=100, launched=True)
    for _ in range(2):
        earn(user, "130.2", "--source", "A | <% b %> ![[c]]\\", "--key", "invoice 1")
    assert "130.2 EUR" in earn(user, "9", "--key", "invoice 1", code=1).stderr
    earn(user, "-30")
    earn(user, "7", "--currency", "usd")
    earn(user, "1,200", code=2)
    earn(user, "1", "--currency", "euros!", code=1)
    user.run("run")
    shown = user.json("company", "show", "Acme")
    assert (shown["revenue"], shown["progress"]) == ({"EUR": 100.2, "USD": 7}, 100.3)
    assert "reached its target" in shown["next"] and occasions(user) == ["revenue"] * 3
    assert shown["spent_today"] == user.json("spend")["today"]["cost"] == 0
    assert "<%" not in next(user.vault.glob("Hive/Ledger/*/*")).read_text()
    user.run("check")


def test_many_earnings_do_not_hide_the_last_cycle(user):
    company(user, crew=[], id="y-acme", new_revenue=[1] * 51)
    cycle = {"occasion": "cycle", "status": "sent", "id": "d-1", "origin_id": "y-acme"}
    user.write("Hive/Dispatches/First.md", note_text(**cycle, fired_at="2020-01-01", engine="crew"))
    user.run("run")
    assert user.json("company", "show", "Acme")["last_dispatch"] == "2020-01-01"


def test_revenue_that_is_typed_in_the_note_moves_to_the_ledger(user):
    typed = (
        "---\nid: y-acme\nnew_revenue:\n  - 20: Pears\n  - 20: Pears\n  - €5\n  - -1.5 usd\n---\n"
    )
    for times in (1, 2):
        file = user.write("Hive/Companies/Acme.md", typed)
        user.run("run")
        assert properties_of(file) == {"id": "y-acme"}
        earned = user.json("company", "show", "Acme")["revenue"]
        assert earned == {"USD": 38.5 * times, "EUR": 5 * times}


def test_a_kill_at_any_write_counts_it_once_and_leaves_its_dispatch(user):
    company(user, crew=[], id="y-acme")
    for write in count(1):
        command = "company", "revenue", "Acme", "1", "--key", str(write)
        if not user.run_and_crash_at(write, *command):
            break
        user.run(*command)
    assert len(user.ledger("earned")) == len(occasions(user)) == write > 5
    sorted(user.vault.glob("Hive/Dispatches/*.md"), key=lambda f: f.stat().st_mtime)[-1].unlink()
    user.run("run")
    assert len(occasions(user)) == write
