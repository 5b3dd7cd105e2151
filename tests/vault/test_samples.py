"""Notes as people, Obsidian and sync tools save them. The expected results are model-labelled."""

import shutil
import unicodedata
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parent.parent / "samples/notes"
CLEAN = {
    "status": "ready",
    "assignee": "[[Wren]]",
    "priority": "high",
    "depends_on": ["[[Order cedar planks]]"],
    "due": "2027-01-15",
    "problems": [],
}
PROBLEMS = {
    "06": [":6: ", "Quote the links"],
    "11": [":8: ", "`due: 2027-02-30`"],
    "13": ["`priority: 010`", "`due: 12:30`"],
    "15": [":4: ", "@ needs quotes"],
    "16": [":4: ", "`status: done` is repeated"],
    "20": ["`depends_on", "Links are expected"],
    "21": ["`due: {{date}}`", "template placeholder"],
    "23": [":4: ", "quote is opened and not closed"],
    "26-duplicate-id 1": ["same id, t-k7m2, as Hive/Tasks/26-duplicate-id.md"],
    "27": [":3: ", "git conflict markers"],
    "28": ["sync conflict copy"],
}


@pytest.fixture
def board(user):
    shutil.copytree(SAMPLES, user.vault / "Hive/Tasks")
    user.agent("echo I built both of the frames.", name="Wren")
    for title in ("Order cedar planks", "Borrow a saw", "Clear the bench", "Buy nails"):
        user.task(title, status="done")
    return user


def listing(user):
    cards = user.json("task", "list")
    return lambda start: next(
        c for c in sorted(cards, key=lambda c: c["title"]) if c["title"].startswith(start)
    )


def test_each_way_of_saving_gives_the_clean_result(board):
    card = listing(board)
    for number in ("01", "04", "05", "08", "09", "12", "14", "17", "18", "19", "22", "26", "29"):
        assert {name: card(number)[name] for name in CLEAN} == CLEAN, number
    assert not {"assignee", "priority", "depends_on", "due"} & card("02").keys()
    assert (len(card("03")["depends_on"]), card("03")["problems"]) == (2, [])
    assert (len(card("07")["depends_on"]), card("07")["problems"]) == (4, [])
    assert card("10")["due"] == "2027-01-15T09:30:00"
    assert card("12")["tags"] == ["no", "on", "yes"]
    assert (card("Untitled")["status"], card("Untitled 1")["problems"]) == ("ideas", [])


def test_each_broken_note_is_listed_with_its_cause(board):
    card = listing(board)
    for start, phrases in PROBLEMS.items():
        for phrase in phrases:
            assert phrase in " ".join(card(start)["problems"]), start
    assert len({problem["path"] for problem in board.json("check", code=1)}) == len(PROBLEMS)
    ready = [card["title"] for card in board.json("task", "list", "--status", "ready")]
    assert all(any(title.startswith(start) for title in ready) for start in PROBLEMS)


def test_a_run_does_the_good_notes_and_leaves_every_other_byte_alone(board):
    board.run("run")
    for sample in SAMPLES.iterdir():
        before, after = sample.read_bytes(), (board.vault / "Hive/Tasks" / sample.name).read_bytes()
        if sample.name.startswith((*PROBLEMS, "Untitled")):
            assert after == before, sample.name
            continue
        assert b"tatus: done" in after, sample.name
        ours = (b"id:", b"verdict:", b"receipt:", b"status:", b"Status:", b"  - ready")
        kept = [[x for x in t.splitlines(True) if not x.startswith(ours)] for t in (before, after)]
        assert kept[0] == kept[1], sample.name
    assert b"status: done # not urgent" in board.file_of("04-comments-in-frontmatter").read_bytes()
    assert b"\n" not in board.file_of("18-crlf").read_bytes().replace(b"\r\n", b"")
    assert board.answer("19") == "I built both of the frames."


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_links_find_a_name_in_either_unicode_form(board, form):
    name = unicodedata.normalize(form, "29-nfd-filename-crème")
    board.task("Linker", depends_on=[f"[[{name}]]"])
    assert listing(board)("Linker")["problems"] == []
    assert board.json("task", "show", name)["assignee"] == "[[Wren]]"
