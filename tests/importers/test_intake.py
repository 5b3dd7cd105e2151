"""From items in a person's notes to ideas, through the command and through the list."""

import os
import re
import shutil
from itertools import count

import pytest

from hivevault.board.survey import Survey
from hivevault.host.machine import Machine
from hivevault.importers import intake
from hivevault.records.hive import Hive
from hivevault.vault import indexing
from hivevault.vault.layout import HIVE
from hivevault.vault.writing import Changed, Writer
from hivevault.views import generated
from tests.support.user import note_text, until

LIST = "Hive/Views/Work intake.md"
PLAN = (
    "- [ ] Email Alice about the contract ⏫ 📅 2027-01-15\n- [ ] Email Alan about the contract\n"
)
ALICE, ALAN = "Email Alice about the contract", "Email Alan about the contract"


@pytest.fixture
def person(user):
    user.write("Hive/Boards/Work.md", note_text(intake=["Notes"]))
    user.write("Notes/Plan.md", PLAN)
    return user


@pytest.fixture
def hive(person, monkeypatch):
    monkeypatch.setenv("HIVEVAULT_HOME", str(person.machine))
    with Hive(person.vault, Machine.here()) as opened:
        yield opened


@pytest.fixture
def tend(hive, monkeypatch):
    """Each call is a minute after the last."""
    monkeypatch.setattr(intake, "SWEEP_SECONDS", 0)

    def call(settle=0):
        hive.vault.refresh(HIVE)
        return intake.tend(Survey(hive), settle, lambda news: None)

    return call


def tick(person, text, stamp=""):
    file = person.vault / LIST
    ticked = re.sub(rf"- \[ \] ({text}.*) \^", rf"- [x] \1{stamp} ^", file.read_text(), count=1)
    assert ticked != file.read_text()
    file.write_text(ticked)


def listed(person):
    return re.findall(r"(?m)^- \[.\] (.*?)(?: ·.*)? \^", (person.vault / LIST).read_text())


def ideas(person):
    return sorted(file.stem for file in person.vault.glob("Hive/Tasks/*.md"))


def test_the_command_lists_and_takes_once(person):
    for hidden in ("Notes/.trash/Old.md", "Elsewhere/Other.md", "Hive/Note.md"):
        person.write(hidden, "- [ ] Not offered\n")
    first, second = person.json("intake")
    assert first == {
        "id": first["id"],
        "text": ALICE,
        "source": "Notes/Plan.md",
        "line": 1,
        "due": "2027-01-15",
        "priority": "high",
        "board": "Work",
    }
    assert first["id"] in person.run("intake", "--board", "work").stdout
    assert "nothing was imported" in person.run("intake", "--take", first["id"], "c", code=1).stderr
    assert ideas(person) == []
    person.run("intake", "--take", first["id"])
    shutil.rmtree(person.machine / "vaults")
    assert "imported before" in person.run("intake", "--take", first["id"]).stdout
    assert ideas(person) == [ALICE]
    idea = person.properties(ALICE)
    assert (idea["status"], str(idea["due"]), idea["priority"]) == ("ideas", "2027-01-15", "high")
    assert (idea["source"], idea["board"]) == ("[[Notes/Plan|Plan]]", "[[Hive/Boards/Work|Work]]")
    assert person.json("intake") == [second]
    assert (person.vault / "Notes/Plan.md").read_text() == PLAN


def test_what_cannot_be_read_is_named(person):
    person.write("Hive/Boards/Work.md", note_text(intake=[".", "notes", "Gone", "Hive/Tasks"]))
    person.write("Notes/Wide.md", "- [ ] Wide".encode("utf-16"))
    person.write("Hive/Tasks/Own.md", "- [ ] Not offered\n")
    (person.vault / "Linked").symlink_to(person.vault / "Hive")
    os.mkfifo(person.vault / "Pipe.md")
    done = person.run("intake")
    assert done.stdout.count("c-") == 2
    for named in (
        "Wide.md:1: the note is not UTF-8",
        "Linked:1",
        "Pipe.md",
        "'Gone'",
        "'Hive/Tasks'",
    ):
        assert named in done.stderr


def test_a_note_from_windows_or_a_web_page_gives_the_same(person):
    plain = person.json("intake")
    person.write("Notes/Plan.md", "\ufeff" + PLAN.replace("\n", "\r\n").replace(" ", "\xa0"))
    assert person.json("intake") == plain


def test_the_agent_gets_neither_the_source_nor_what_it_links_to(person):
    person.agent("true")
    person.write("Private.md", "The safe's code")
    item = "- [ ] Read [[Private]] [it](Private.md) <% x %>\n  ![[Private]] [[Plan]]\n"
    person.write("Notes/Plan.md", f"Hidden context\n\n{item}")
    (taken,) = person.json("intake", "--take", person.json("intake")[0]["id"])
    brief = person.run("task", "brief", taken["path"]).stdout
    assert "Read Private" in brief
    assert not re.search("inputs/|Hidden context|safe's code|Notes/Plan", brief)
    assert "<%" not in (person.vault / taken["path"]).read_text()


@pytest.mark.parametrize(
    ("notes", "offered"),
    [
        ({"Plan": f"# New\n- [ ] {ALAN}\n- [/] {ALICE} 📅 2028-01-01\n"}, [ALAN]),
        ({"Plan": f"- [ ] {ALAN}\n- [ ] E-mail Alice about the new contract\n"}, [ALAN]),
        ({"Plan": f"- [ ] {ALAN}\n"}, [ALAN]),
        ({"Plan": f"- [x] {ALICE}\n- [ ] {ALICE}s\n", "Z": f"- [ ] {ALICE}"}, [f"{ALICE}s", ALICE]),
        ({"Plan": f"- [ ] {ALAN}\n", "Moved": f"- [ ] {ALICE}\n"}, [ALAN]),
        ({"Old/Renamed": PLAN}, [ALAN]),
        ({"Renamed": f"- [ ] {ALAN}\n"}, [ALAN]),
        ({"Renamed": PLAN.replace("Alice about the", "Alice about our")}, [ALAN]),
        ({"Plan": PLAN, "Z": f"- [ ] {ALICE}\n"}, [ALAN, ALICE]),
        ({"Plan": "- [ ] Buy stamps\n"}, ["Buy stamps"]),
    ],
)
def test_an_imported_item_is_known_again_and_hides_no_other(person, tend, notes, offered):
    tend()
    tick(person, ALICE)
    tend()
    (person.vault / "Notes/Plan.md").unlink()
    for name, text in notes.items():
        person.write(f"Notes/{name}.md", text)
    person.set_status("archived", ALICE)
    person.file_of(ALICE).rename(person.file_of("Another title"))
    tend()
    assert listed(person) == offered


def test_a_renamed_note_is_told_from_one_that_always_had_the_same_item(person, tend):
    person.write("Notes/Plan b.md", f"- [ ] {ALAN}\n")
    tend()
    tick(person, ALAN)
    tend()
    (person.vault / "Notes/Plan b.md").rename(person.vault / "Notes/Z.md")
    tend()
    assert "Notes/Z" not in (person.vault / LIST).read_text()
    assert listed(person) == [ALICE, ALAN]


def test_a_block_id_outlasts_any_rewording_and_a_broken_idea_still_counts(person, tend):
    person.write("Notes/Plan.md", "- [ ] Oil hinge ^a1\n- [ ] Sweep\n")
    tend()
    tick(person, "Oil")
    tick(person, "Sweep")
    tend()
    person.write("Notes/Plan.md", "- [ ] Replace the door ^a1\n- [ ] Sweep\n")
    person.edit(person.file_of("Sweep"), "status: ideas", "status: [")
    tend()
    assert listed(person) == []


@pytest.mark.parametrize("source", [PLAN, PLAN.replace("Alice about", "Alice re"), ""])
def test_a_tick_counts_whatever_became_of_the_item(person, tend, source):
    tend()
    tick(person, ALICE, stamp=" ✅ 2027-01-02")
    person.write("Notes/Plan.md", source)
    tend()
    (title,) = ideas(person)
    assert person.properties(title)["priority"] == "high"
    assert "Alice" not in (person.vault / LIST).read_text()


def test_a_tick_is_not_mistaken_for_a_similar_idea(person, tend):
    tend()
    tick(person, ALAN)
    tend()
    tick(person, ALICE)
    person.write("Notes/Plan.md", f"- [ ] {ALAN}\n")
    tend()
    assert ideas(person) == [ALAN, ALICE]


def test_a_tick_is_taken_at_once_and_the_list_rests_until_it_has_settled(person, tend):
    tend()
    tick(person, ALICE)
    with (person.vault / LIST).open("a") as file:
        file.write("My own line\n")
    until(lambda: tend(settle=600) and ideas(person) == [ALICE])
    assert listed(person) == [ALICE, ALAN]
    tend()
    assert listed(person) == [ALAN]
    assert (person.vault / LIST).read_text().endswith("%% to here %%\nMy own line\n")


def test_a_tick_in_the_instant_of_a_refresh_is_not_lost(person, tend, monkeypatch):
    tend()
    person.write("Notes/More.md", "- [ ] Buy stamps\n")
    publish = generated.publish
    with monkeypatch.context() as patch, pytest.raises(Changed):
        patch.setattr(generated, "publish", lambda *a: tick(person, ALICE) or publish(*a))
        tend()
    tend()
    assert (ideas(person), listed(person)) == ([ALICE], ["Buy stamps", ALAN])


@pytest.mark.parametrize("fatal", range(4))
def test_a_crash_after_any_write_leaves_each_idea_once(person, hive, tend, monkeypatch, fatal):
    tend()
    tick(person, ALICE)
    tick(person, ALAN)
    writes = count()

    def dying(write):
        def then_die(*arguments):
            write(*arguments)
            if next(writes) == fatal:
                raise SystemExit

        return then_die

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Writer, "create", dying(Writer.create))
        patch.setattr(Writer, "replace", dying(Writer.replace))
        tend()
    person.run("run")
    assert (ideas(person), listed(person)) == ([ALAN, ALICE], [])


def test_the_list_is_bounded_and_inert_with_the_pressing_items_in_it(person, tend):
    person.write("Notes/A.md", "".join(f"- [ ] Item {n}\n" for n in range(500)))
    person.write("Notes/<% x %> #1.md", "- [ ] ![a](https://example.com/a) [[B]] `= 1` 🔺\n")
    tend()
    text = (person.vault / LIST).read_text()
    assert len(listed(person)) == 200
    assert ALICE in text and "of 503" in text and "example.com" in text
    assert not re.search(r"<%|!\[|\[\[B|`=", text)


def test_sources_are_read_in_slices_then_once_a_minute_and_only_if_changed(
    person, hive, monkeypatch
):
    read, load = [], indexing.load
    monkeypatch.setattr(indexing, "load", lambda root, path: read.append(path) or load(root, path))
    monkeypatch.setattr("hivevault.vault.scanning.RACY_SECONDS", 0)
    monkeypatch.setattr(intake, "SLICE_SECONDS", -1)
    person.write("Notes/More.md", "- [ ] Buy stamps\n")
    hive.vault.refresh(HIVE)

    def sources_read():
        read.clear()
        intake.tend(Survey(hive), 10, print)
        return [path for path in read if path.startswith("Notes/")]

    assert [len(sources_read()) for _ in range(5)] == [1, 1, 0, 0, 0]
    person.write("Notes/More.md", "- [ ] Buy more stamps\n")
    before = person.snapshot()
    assert (sources_read(), person.snapshot()) == ([], before)
    later = intake.time.time() + 61
    monkeypatch.setattr(intake.time, "time", lambda: later)
    assert [path for _ in range(4) for path in sources_read()] == ["Notes/More.md"]
    assert "Buy more stamps" in listed(person)


def test_a_tick_waits_for_no_sweep_and_takes_the_item_as_it_is_now(person, tend, monkeypatch):
    person.write("Notes/More.md", "- [ ] Buy stamps\n")
    tend()
    monkeypatch.setattr(intake, "SLICE_SECONDS", -1)
    monkeypatch.setattr(intake, "_SLICE_WHILE_A_TICK_WAITS", -1)
    person.write("Notes/Plan.md", PLAN.replace("2027", "2028"))
    tick(person, ALICE)
    tend(settle=600)
    assert str(person.properties(ALICE)["due"]) == "2028-01-15"


def test_a_dead_source_link_is_mended_after_each_rename_once_the_task_has_settled(person, tend):
    file = person.vault / "Notes/Plan.md"
    file.write_text("- [ ] Oil hinge ^a1\n")
    tend()
    tick(person, "Oil")
    tend()
    person.edit(person.file_of("Oil hinge"), "status: ideas", "status: ideas\nmine: 1")
    file = file.rename(person.vault / "Notes/Shed.md")
    until(lambda: tend(settle=600))
    assert person.properties("Oil hinge")["source"] == "[[Notes/Plan#^a1|Plan]]"
    for name, source in [
        ("Shed", "[[Notes/Shed#^a1|Shed]]"),
        ("Shed #2", "Notes/Shed #2.md"),
        ("Barn", "[[Notes/Barn#^a1|Barn]]"),
    ]:
        file = file.rename(person.vault / f"Notes/{name}.md")
        tend()
        assert person.properties("Oil hinge")["source"] == source
        before = person.snapshot()
        tend()
        assert (person.snapshot(), listed(person)) == (before, [])


@pytest.mark.parametrize(
    "own", ["[[Other]]", "[[Scan.pdf]]", "[[#Why]]", "https://example.com/#a.md", "A call", ""]
)
def test_a_source_that_a_person_chose_is_left(person, tend, own):
    person.write("Elsewhere/Other.md", "")
    person.write("Scan.pdf", "")
    tend()
    tick(person, ALICE)
    tend()
    person.edit(person.file_of(ALICE), "[[Notes/Plan|Plan]]", own)
    before = person.file_of(ALICE).read_text()
    (person.vault / "Notes/Plan.md").rename(person.vault / "Notes/Renamed.md")
    tend()
    assert (person.file_of(ALICE).read_text(), listed(person)) == (before, [ALAN])


def test_a_link_that_cannot_be_mended_holds_up_no_list(person, tend):
    tend()
    tick(person, ALICE)
    tend()
    person.edit(
        person.file_of(ALICE), 'source: "[[Notes/Plan|Plan]]"', 'source: &s "[[Plan]]"\nsee: *s'
    )
    (person.vault / "Notes/Plan.md").rename(person.vault / "Notes/Renamed.md")
    tend()
    assert "Notes/Renamed" in (person.vault / LIST).read_text()


def test_an_item_is_dismissed_with_taps_alone_as_the_list_says(person, tend):
    tend()
    assert "To dismiss one, tick it and set" in (person.vault / LIST).read_text()
    tick(person, ALICE)
    tend()
    person.set_status("archived", ALICE)
    person.edit(person.vault / "Notes/Plan.md", f"[ ] {ALAN}", f"[x] {ALAN}")
    person.run("run")
    assert (ideas(person), listed(person)) == ([ALICE], [])


def test_without_intake_nothing_is_done(person, tend):
    person.write("Hive/Boards/Work.md", "")
    assert tend() is None
    assert not (person.vault / LIST).exists()


def test_the_daemon_takes_a_tick(person):
    person.watch()
    until((person.vault / LIST).exists)
    tick(person, ALICE)
    until(lambda: listed(person) == [ALAN])
    assert ideas(person) == [ALICE]


def test_a_cancelled_item_is_not_imported_and_keeps_its_mark(person, tend):
    tend()
    person.edit(person.vault / LIST, f"[ ] {ALAN}", f"[-] {ALAN}")
    tend()
    person.write("Notes/More.md", "- [ ] Buy stamps\n")
    tend()
    assert (ideas(person), listed(person)) == ([], ["Buy stamps", ALICE, ALAN])
    assert f"[-] {ALAN}" in (person.vault / LIST).read_text()


@pytest.mark.parametrize(
    ("was", "now", "successor"),
    [("Oil hinge ^a1", "Replace the door ^a1", "Other"), ("Oil hinge", "Oil the hinge", "Plan")],
)
def test_an_item_is_known_in_a_renamed_note_when_reworded(person, tend, was, now, successor):
    person.write("Notes/Plan.md", f"- [ ] {was}\n")
    person.write("Notes/A.md", "- [ ] Sweep ^a1\n")
    tend()
    tick(person, "Oil")
    tend()
    (person.vault / "Notes/Plan.md").unlink()
    person.write("Notes/Renamed.md", f"- [ ] {now}\n")
    person.write(f"Notes/{successor}.md", "Nothing to do\n")
    tend()
    assert listed(person) == ["Sweep"]


def test_the_list_of_a_renamed_board_goes_but_not_that_of_a_broken_one(person, tend):
    tend()
    person.write("Hive/Boards/Work.md", "---\nintake: [\n---\n")
    tend()
    assert listed(person) == [ALICE, ALAN]
    (person.vault / "Hive/Boards/Work.md").unlink()
    person.write("Hive/Boards/Job.md", note_text(intake=["Notes"]))
    person.edit(person.vault / LIST, "Boards/Work|", "Boards/Job|")
    person.run("run")
    assert [file.stem for file in person.vault.glob("Hive/Views/* intake.md")] == ["Job intake"]


def test_a_list_that_was_typed_in_is_retired_and_can_come_back(person, tend):
    tend()
    person.edit(person.vault / LIST, "### ", "Mine\n### ")
    person.write("Hive/Boards/Work.md", "")
    tend()
    text = (person.vault / LIST).read_text()
    assert "Mine" in text and "no longer kept up" in text and "Tick an" not in text
    person.write("Hive/Boards/Work.md", note_text(intake=["Notes"]))
    tend()
    assert listed(person) == [ALICE, ALAN]
