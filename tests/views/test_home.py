import re
import shlex

import pytest

from hivevault.vault.inert import JOINER
from tests.support.pages import HOSTILE, HOSTILE_TITLES, assert_is_only_text, links_of, sections_of
from tests.support.projects import FIX, Repository
from tests.support.user import ANSWER, WAIT, note_text, reports, until


@pytest.fixture
def home(user):
    return user.vault / "Hive/Home.md"


def spent(user, day, *rows):
    lines = (
        f"| 09:00 | spent | x | [[{agent}]] | {cost} | {notional} | 0 | 1 | 1 | t-x | {day}{n} |\n"
        for n, (agent, cost, notional) in enumerate(rows)
    )
    user.write(f"Hive/Ledger/{day} desk.md", note_text("".join(lines), day=day, machine="desk"))


def test_it_answers_the_five_questions_in_order_with_links_that_resolve(user, home):
    user.agent("echo Total > out.md", cost_per_run=0.25)
    user.agent("echo 'BLOCKED: Which colour?'", name="Bob", cost_per_run=0)
    user.task(assignee="Ada", deliverables=["out.md"])
    user.task("Paint", assignee="Bob")
    user.task("Lost", assignee="Nobody")
    user.write("Hive/Tasks/Broken.md", "---\nstatus: @\n---\n")
    user.write("Hive/Start here.md", "")
    user.run("run")

    page = sections_of(home)
    assert list(page) == ["", "Needs you", "Running", "Finished", "Cost", "Problems"]
    assert "1 waiting to start, 1 for you, 1 done. **2 problems**" in page[""]
    assert "Start here" in links_of(user.vault, page[""])
    assert "Which colour?" in page["Needs you"]
    assert links_of(user.vault, page["Needs you"])["Answer"] == user.proposal("question")
    assert page["Running"] == "Nothing is running."
    assert links_of(user.vault, page["Finished"]) == {
        "Report": user.file_of("Report"),
        "receipt": user.receipts("Report")[0],
        "out.md": user.deliverable("out.md"),
    }
    assert "accepted" not in page["Finished"]  # That depends on the keys that a machine trusts.
    assert "$0.25 charged for 2 runs" in page["Cost"] and "mermaid" not in page["Cost"]
    assert list(links_of(user.vault, page["Problems"])) == ["Broken", "Lost"]


def test_another_machine_in_another_zone_writes_the_same_bytes(user, home):
    user.agent(ANSWER, cost_per_run=1)
    user.task(checks=["true"])
    user.run("run")
    first = home.read_bytes()
    home.unlink()
    user.env |= {"HIVEVAULT_HOME": f"{user.machine}-2", "HIVEVAULT_MACHINE": "lap", "TZ": "X-13"}
    user.settings(digest_at="never")
    user.run("run")
    assert home.read_bytes() == first


def test_the_watcher_keeps_it_current(user, home):
    user.agent(f"{WAIT}; {ANSWER}")
    user.watch()
    until(lambda: home.exists() and "No tasks yet" in home.read_text())
    user.task()
    until(lambda: "Ada works on it on desk" in sections_of(home)["Running"])
    assert list(links_of(user.vault, sections_of(home)["Running"])) == ["Report", "run"]
    until(lambda: user.release() or "Report" in sections_of(home)["Finished"])


def test_a_merge_needs_you_although_its_task_is_done(user, home):
    assert Repository(user, checks=["grep 'a + b' calc.py"]).attempt(FIX)["status"] == "done"
    assert links_of(user.vault, sections_of(home)["Needs you"]) == {
        "Report": user.file_of("Report"),
        "Decide": user.proposal("merge"),
    }
    assert "1 for you, 1 done." in home.read_text() and "Needs you (1)" in home.read_text()


def test_it_links_to_each_board_and_reports_a_card_whose_board_was_renamed(user, home):
    user.agent(ANSWER)
    garden = user.write("Hive/Boards/Garden.md", "Outdoors\n")
    user.task("Weed", status="ideas", board="[[Garden]]")
    user.run("run")
    base = user.vault / "Hive/Views/Garden.base"
    assert links_of(user.vault, sections_of(home)[""])["Garden board"] == base

    garden.rename(garden.with_stem("Yard"))
    user.task(board="[[Garden]]")
    user.run("run")
    page = sections_of(home)
    boards = {n: file for n, file in links_of(user.vault, page[""]).items() if "board" in n}
    assert boards == {"Yard board": base.with_stem("Yard")}
    assert list(links_of(user.vault, page["Problems"])) == ["Weed"]
    assert "is not in Hive/Boards/. Mend the link" in page["Problems"]
    assert [p["path"] for p in user.json("check", code=1)] == ["Hive/Tasks/Weed.md"]
    assert user.statuses() == {"ideas": 1, "done": 1}
    assert "Weed" in user.run("board").stdout


def test_an_open_pin_whose_target_is_not_there_is_reported(user, home):
    user.write("Plan.md", "# Costs: 2027\nHigh. ^cost\n\nTax\n---\n```\n# Code\n```\n")
    found = ["Plan", "Plan#costs 2027", "Plan#^cost", "Plan#Costs 2027#Tax"]
    lost = ["Gone", "Plan#Dates", "Plan#^date", "Plan#Code"]
    for number, target in enumerate([*found, *lost]):
        user.write(f"Hive/Pins/{number}.md", note_text("Why?", target=f"[[{target}]]"))
    user.write("Hive/Pins/Old.md", note_text("Why?", target="[[Gone]]", status="resolved"))
    user.run("run")
    assert list(links_of(user.vault, sections_of(home)["Problems"])) == list("4567")
    report = user.run("check", code=1).stdout
    assert "Plan.md has no heading or block 'Dates'. Mend the link" in report
    assert "4 problems" in report


def test_a_title_that_no_link_can_hold_comes_with_the_fix(user, home):
    user.task("Learn C#", status="needs-you")
    user.run("run")
    line = sections_of(home)["Needs you"].replace(JOINER, "")
    assert "**Learn C#** (No link can open it. Take # out of its name)" in line


def test_lists_are_bounded_and_the_urgent_come_first(user, home):
    for number in range(30):
        user.task(f"Ask {number}", status="needs-you", priority="high" if number == 9 else "low")
        user.task(f"Did {number}", status="done")
        user.write(f"Hive/Tasks/Broken {number}.md", "---\nstatus: @\n---\n")
    user.run("run")
    page = sections_of(home)
    for heading in ("Needs you", "Finished", "Problems"):
        assert page[heading].splitlines()[10] == "- and 20 more"
    assert "Ask 9" in page["Needs you"].splitlines()[0]


def test_costs_are_of_the_latest_days_that_have_entries(user, home):
    for day in range(1, 10):
        spent(user, f"2020-03-0{day}", ("Ada", day, 0), ("Bob", 1, 2), ('C"y%%{}', 1, 0))
    user.run("run")
    cost = sections_of(home)["Cost"]
    assert "**2020-03-09**: $11.00 charged for 3 runs. Subscriptions covered $2.00 more" in cost
    assert "**March 2020**: $63.00 charged" in cost
    assert "bar [5, 6, 7, 8, 9, 10, 11]" in cost
    assert re.findall(r'> +"(.*)": (\d+)', cost) == [("ada", "45"), ("c y", "9"), ("bob", "9")]


def test_a_pause_and_the_stop_switch_show_until_they_end(user, home):
    user.agent(reports(failure="login", detail="Token expired"), account="Max plan")
    user.task()
    user.run("run")
    user.run("stop")
    user.run("run")
    page = sections_of(home)
    assert links_of(user.vault, page["Needs you"]) == {"Decide": user.proposal("resume")}
    assert "Everything is stopped" in page["Problems"]
    assert re.search(r"Max plan\*\*: paused on desk until .*Token expired", page["Problems"])

    user.agent(ANSWER, account="Max plan")
    user.run("resume")
    user.run("run")
    page = sections_of(home)
    assert page["Needs you"] == "Nothing needs you."
    assert page["Problems"].startswith("Nothing is wrong.")


def test_hostile_titles_and_questions_stay_text(user, home):
    user.agent(f"echo BLOCKED: {shlex.quote(HOSTILE)}")
    user.task()
    for title in HOSTILE_TITLES:
        user.task(title, status="needs-you", waiting_on=f"\n# {HOSTILE}\n- [x] Approve")
        user.task(f"{title} 2", assignee="<% nobody %>")
    user.run("run")
    assert_is_only_text(home)
    assert "Answer" in links_of(user.vault, home.read_text())
    assert len(sections_of(home)["Needs you"].splitlines()) == 1 + len(HOSTILE_TITLES)


def test_what_a_person_types_in_it_is_kept(user, home):
    user.write("Hive/Home.md", "Above\n")
    user.task("A-b", status="needs-you")
    user.run("run")
    user.edit(home, "## Running\n", "## Running\nInside\n")
    user.edit(home, "%% to here %%", "%% to here %% Below")
    user.file_of("A-b").rename(user.file_of("A b"))
    user.run("run")
    text = home.read_text()
    assert text.startswith("Above\n") and "Inside" in text and "Below" in text
    assert text.count("%% to here %%") == 1
    assert list(links_of(user.vault, sections_of(home)["Needs you"])) == ["A b"]


def test_one_that_is_not_text_is_reported_and_left_alone(user, home):
    user.write("Hive/Home.md", b"caf\xe9\n")
    assert "not UTF-8" in user.run("run").stderr
    assert home.read_bytes() == b"caf\xe9\n"
