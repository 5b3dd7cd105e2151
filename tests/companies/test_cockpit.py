"""A company's cockpit shows its records and nothing else, and its proof pack hides no gap."""

import json
import re
from datetime import date

from hivevault.board.survey import FOLDERS, Survey
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault.generated_part import marked
from hivevault.views.cockpit import page, tending
from tests.support.companies import WORK, company, staffed
from tests.support.user import ANSWER, note_text, properties_of


def cockpit(user, title="Acme"):
    return user.vault / f"Hive/Views/{title} cockpit.md"


def sections(user, title="Acme"):
    top, *rest = re.split(r"(?m)^## (.*)\n", cockpit(user, title).read_text())
    return {"top": top, **dict(zip(rest[::2], rest[1::2], strict=True))}


def tend(user, machine=None):
    with Hive(user.vault, Machine(machine or user.machine)) as hive:
        hive.vault.refresh(*FOLDERS)
        tending.tend(Survey(hive), 0, print)


def test_a_cycle_shows_in_the_cockpit_its_dispatch_and_the_proof_pack(user, tmp_path):
    hostile = "echo 'LEARNED: <%* x %> ![[Secret]] <img src=x>'"
    work = f"echo 1 > content.csv; {WORK}; {hostile}"
    roles = {"roles": ['Ada: Writer "]--> <b>', "Pia: Lead"], "reports_to": ["Ada: Pia"]}
    file = staffed(user, work, launched=True, daily_runs=3, target=4, progress=1, **roles)
    user.edit(user.vault / "Hive/Loops/Content.md", "- content.md", "- content.md\n  - content.csv")
    user.agent(work, specialties=["writing"])
    user.edit(file, '"Pia"]', '"Pia", "Rita"]')
    user.task("Ticked", status="ideas", company="Acme")
    user.task("Elsewhere", status="ideas")
    user.run("run")

    shown = sections(user)
    assert "1 of 4 (25%)" in shown["top"] and "at its budget" in shown["top"]
    real, log = shown["Deliverables"].split("Work log")
    assert "content.md" in real and "content.csv" not in real and "content.csv" in log
    assert "Ticked" in shown["Board"] and "Elsewhere" not in shown["Board"]
    assert "n1 --> n0" in shown["Team"] and "readers like pears" in shown["Learning"]
    assert "3 of 3 runs" in shown["Ops"] and not {"Sales", "Products", "AEON"} & shown.keys()
    assert not re.search(r"<%|!\[\[|<img|<b>", cockpit(user).read_text())
    assert "Acme cockpit|Acme]]" in (user.vault / "Hive/Home.md").read_text()
    (dispatch,) = user.vault.glob("Hive/Dispatches/*")
    for text in (shown["Runs"], dispatch.read_text()):
        assert re.search(r"(?s)Pia planned.*Ada worked on.*Rita reviewed.*content\.md", text)

    # A machine that trusts nobody, and has no index, writes the same.
    written = {file: file.read_text() for file in (cockpit(user), dispatch)}
    cockpit(user).unlink()
    dispatch.write_text(written[dispatch].partition("\n\n%% hivevault")[0])
    tend(user, tmp_path / "other")
    assert {file: file.read_text() for file in written} == written
    user.run("company", "replay", "Acme", dispatch.stem)
    tend(user)
    assert "replay, pending" in dispatch.read_text() and "Replay" in sections(user)["Approvals"]
    before = user.snapshot()
    tend(user)
    assert user.snapshot() == before
    copy = user.task(
        "Copy", status="ideas", company="Acme", origin_id=properties_of(dispatch)["task_id"]
    )
    tend(user)
    assert "Copy" in sections(user)["Board"]
    copy.unlink()

    own = {"occasion": "cycle", "status": "sent", "verdict": "unobserved", "id": "d-1"}
    own |= {"origin_id": user.json("company", "show", "Acme")["id"], "fired_at": "2020-01-01T00:00"}
    user.write("Hive/Dispatches/Handed over.md", note_text(**own))
    user.run("proof", "--company", "Acme", "-o", pack := tmp_path / "pack")
    report = user.json("verify", pack)
    told = {task["title"].split()[0]: json.dumps(task) for task in report["tasks"]}
    assert report["company"] == "Acme" and told.keys() == {"Acme", "Write", "Ticked", "Handed"}
    assert '"accepted"' in told["Write"] and "unobserved" in told["Handed"]
    assert "only its parts" in told["Acme"] and "not done but ideas" in told["Ticked"]
    next(pack.rglob("content.md")).write_text("Other")
    assert "was changed" in user.run("verify", pack, code=1).stdout


def test_it_says_why_it_is_empty_follows_a_rename_and_keeps_what_was_typed(user):
    user.agent(ANSWER)
    file, other = company(user, id="y-a"), company(user, "Rival")
    tend(user)
    assert all("also in the crew" in sections(user, name)["top"] for name in ("Acme", "Rival"))
    assert all(len(text.split()) > 3 for text in sections(user).values())

    other.unlink()
    tend(user)
    file.rename(file := file.with_name("Apex.md"))
    # Obsidian mends the link.
    user.edit(cockpit(user), "Companies/Acme|Acme", "Companies/Apex|Apex")
    text = cockpit(user).read_text()
    cockpit(user).write_text(f"Above\n\n{text}")
    user.run("run")
    assert [f.name for f in user.vault.glob("Hive/Views/*cockpit.md")] == ["Apex cockpit.md"]
    text = cockpit(user, "Apex").read_text()
    assert text.startswith("Above\n") and text.count("## Ops") == 1 and "Not launched" in text

    user.edit(cockpit(user, "Apex"), "Companies/Apex|Apex", "Companies/Acme|Acme")
    user.edit(cockpit(user, "Apex"), "## Team\n", "## Team\nInside\n[[Idea]]\n")
    file.rename(file := file.with_name("Acme.md"))
    user.run("run")
    assert cockpit(user).read_text().partition("were in it:")[2].split() == ["Inside", "[[Idea]]"]

    user.edit(file, "goal:", "goal: [")
    tend(user)
    assert "until this is mended" in cockpit(user).read_text()
    user.edit(file, "goal: [", "goal:")
    tend(user)
    file.unlink()
    tend(user)
    text = cockpit(user).read_text()
    assert "Above" in text and "Inside" in text and "is gone" in text and "## Ops" not in text


def test_a_change_by_any_process_refreshes_only_its_company(user, monkeypatch):
    user.agent(ANSWER)
    company(user, id="y-a", limits=["maps: 10 requests a day"], currency="EUR", target=200)
    company(user, "Rival", id="y-b", crew=[], engine="aeon", products=["A|B: 3"])
    made, text = [], page.text
    monkeypatch.setattr(page, "text", lambda facts: made.append(facts.company.title) or text(facts))
    with Hive(user.vault, Machine(user.machine)) as hive:

        def refreshed():
            made.clear()
            hive.vault.refresh(*FOLDERS)
            survey = Survey(hive)
            survey.today = date(2100, 1, 1)
            tending.tend(survey, 0, print)
            return made

        assert refreshed() == ["Acme", "Rival"] and refreshed() == []
        assert "| A\\|B | 3.00 |" in sections(user, "Rival")["Products"]
        reserve = ["limit", "reserve", "--company", "Acme", "--provider", "maps", "--requests"]
        user.run(*reserve, "3", "--key", "one")
        user.run(*reserve, "2", "--key", "two")
        user.run("limit", "observe", *reserve[2:], "4", "--key", "one")
        assert refreshed() == ["Acme"]
        assert "`████▒▒····` **maps**: 4 observed and 2 reserved" in sections(user)["Limits"]
        assert f"bar [{'0, ' * 29}6]" in sections(user)["Limits"]
        user.run("company", "revenue", "Acme", "50", "--source", "A <b>stall</b>")
        assert refreshed() == ["Acme"] and "50 of 200 EUR" in sections(user)["top"]
        assert "stall" in sections(user)["Sales"] and "<b>" not in sections(user)["Sales"]
        refreshed()
        user.task("Elsewhere", status="ideas")
        assert refreshed() == []
        task = user.task(status="ideas", company="Acme")
        assert refreshed() == ["Acme"]
        user.edit(task, "Acme", "Rival")
        assert refreshed() == ["Acme", "Rival"] and "Report" not in sections(user)["Board"]
        user.write("Hive/Views/AEON/Workspace y-b.md", marked("\nA card\n\n")[1])
        assert refreshed() == ["Rival"] and "A card" in sections(user, "Rival")["AEON"]
        (user.vault / "Hive/Agents/Ada.md").unlink()
        assert refreshed() == ["Acme"] and "no such agent" in sections(user)["Team"]
        cockpit(user, "Rival").unlink()
        assert refreshed() == ["Rival"] and cockpit(user, "Rival").exists()
