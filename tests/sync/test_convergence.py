"""Whatever people do on several machines, they end with one vault that has all they typed."""

import os
import threading
import time
from itertools import count

import pytest

from tests.support.fleet import tree_of
from tests.support.walk import Walk

# For a longer search, such as `HIVEVAULT_TEST_WALKS=100:200`.
SEEDS = range(*map(int, os.environ.get("HIVEVAULT_TEST_WALKS", "0:1").split(":")))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_walk_ends_with_identical_trees_and_every_typed_line(fleet, seed):
    walk = Walk(fleet, seed)
    for _ in range(100):
        walk.step()
    walk.finish()

    assert walk.faults() == {}
    history = fleet.git("rev-parse", "--branches")
    for machine in fleet.machines:
        machine.run("sync")
        assert machine.git("rev-parse", "HEAD") == history
        assert machine.git("status", "--porcelain") == ""
        assert tree_of(machine) == tree_of(fleet.first)


@pytest.mark.parametrize("by_rename", [False, True])
def test_an_editor_saves_while_the_same_note_arrives(user, fleet, by_rename):
    note = user.write("Diary.md", "Top\n\nEnd\n")
    user.git("add", "-A")
    user.git("commit", "-qm", "Diary")
    user.run("sync")
    phone, typed = fleet.phone(), []

    def keep_typing():
        for _ in range(100):
            time.sleep(0.003)
            typed.append(f"Typed {len(typed)}.")
            if by_rename:
                # It saves its own buffer, having taken in what has come at the top.
                top = note.read_text().partition("End\n")[0]
                draft = user.write("../draft", "\n".join([f"{top}End", *typed, ""]))
                draft.replace(note)
            else:
                with note.open("r+") as file:
                    text = file.read()
                    file.truncate(file.seek(0))
                    file.write(f"{text}{typed[-1]}\n")

    for number in range(3):
        phone.edit(phone.vault / "Diary.md", "Top\n", f"Top\nSent {number}.\n")
        phone.git("commit", "-qam", "vault backup")
        phone.git("push", "-q")
        editor = threading.Thread(target=keep_typing)
        editor.start()
        user.run("sync", code=None)
        editor.join()
    user.run("sync")

    lines = note.read_text().splitlines()
    assert sorted(line for line in lines if line.startswith("Typed")) == sorted(typed)
    # An editor that renames can itself put an older text over one that has just arrived.
    sent = [line for line in lines if line.startswith("Sent")]
    assert len(sent) == (len(set(sent)) if by_rename else 3)


def test_uncommitted_edits_follow_two_notes_that_swap_names(user, fleet):
    beans, peas = "All about the beans.\n", "Nothing but peas here.\n"
    notes = user.write("A.md", beans), user.write("B.md", peas)
    user.git("add", "-A")
    user.git("commit", "-qm", "Notes")
    user.run("sync")
    phone = fleet.phone()
    phone.write("A.md", peas)
    phone.write("B.md", beans)
    phone.git("commit", "-qam", "vault backup")
    phone.git("push", "-q")
    user.write("A.md", f"{beans}Sown.\n")
    user.write("B.md", f"{peas}Picked.\n")

    user.run("sync")

    assert [note.read_text() for note in notes] == [f"{peas}Picked.\n", f"{beans}Sown.\n"]
    assert sorted(user.vault.glob("*.md")) == list(notes)


def test_what_has_arrived_before_a_crash_may_be_edited_and_committed(user, fleet):
    other = fleet.join("server")
    titles = ["A", *(f"B{number}" for number in range(10))]
    for title in titles:
        other.task(title, f"One\n{title}\n", status="ideas")
    other.run("sync")
    for write in count(1):
        if not user.run_and_crash_at(write, "sync") or user.file_of("A").exists():
            break
    assert not user.file_of("B9").exists()
    user.edit(user.file_of("A"), "One", "Eins")
    user.git("add", "Hive/Tasks")
    user.git("commit", "-qm", "vault backup")
    user.file_of("A").rename(user.file_of("C"))

    fleet.sync()

    bodies = {f.stem: f.read_text().split("---\n")[2] for f in other.vault.glob("Hive/Tasks/*")}
    assert bodies == {title: f"One\n{title}\n" for title in titles[1:]} | {"C": "Eins\nA\n"}
