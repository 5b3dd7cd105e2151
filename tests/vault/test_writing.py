import os
import subprocess
import sys
from contextlib import suppress

import pytest

from hivevault.errors import Refusal
from hivevault.vault import swapping
from hivevault.vault.layout import Kind
from hivevault.vault.writing import SCRATCH, Changed, Writer

PATH = "Hive/Tasks/A.md"
TEXT = b"---\nstatus: ready\n---\nFirst line\n"
OURS = TEXT.replace(b"ready", b"working")
TYPIST = """
import itertools, os, random, sys, time
file, style, enough = sys.argv[1:]
random.seed(1)
buffer = open(file).read()
for number in itertools.count():
    if number == 5000 or number >= 300 and os.path.exists(enough):
        break
    line = f"typed {number}.\\n"
    buffer += line
    if style == "append":
        with open(file, "a") as stream:
            stream.write(line)
    else:
        target = file + "~" if style == "rename" else file
        with open(target, "w") as stream:
            stream.write(buffer)
        if style == "rename":
            os.replace(target, file)
    time.sleep(random.random() * 0.006)
print(number)
"""


@pytest.fixture
def file(vault):
    (vault.root / PATH).write_bytes(TEXT)
    return vault.root / PATH


def just_before_the_swap(monkeypatch, *actions):
    """Lets an editor act in the gap between the last check and the rename."""
    remaining, displace = list(actions), swapping.displace

    def interrupted(source, target):
        if remaining:
            remaining.pop(0)()
        return displace(source, target)

    monkeypatch.setattr(swapping, "displace", interrupted)


@pytest.mark.parametrize("style", ["in-place", "rename", "append"])
def test_a_writer_racing_an_editor_loses_nothing(vault, file, style, tmp_path):
    enough = tmp_path / "enough"
    command = [sys.executable, "-c", TYPIST, file, style, enough]
    typist = subprocess.Popen(command, stdout=subprocess.PIPE)
    writes = 0
    while typist.poll() is None:
        if writes > 10:
            enough.touch()
        vault.refresh(PATH)
        note = vault.index.note(PATH)
        with suppress(Changed):
            if note and note.properties and not note.problems:
                vault.edit(note, {"waiting_on": f"w{writes}"})
                writes += 1
    vault.writer.collect_late_saves(finally_=True)
    assert writes > 10
    lines = int(typist.communicate()[0])
    assert {f"typed {number}." for number in range(lines)} <= set(file.read_text().splitlines())
    assert not list((vault.root / SCRATCH).iterdir())


def test_a_save_between_check_and_rename_wins(vault, file, monkeypatch):
    just_before_the_swap(monkeypatch, lambda: file.write_bytes(TEXT + b"More\n"))
    with pytest.raises(Changed):
        vault.writer.replace(PATH, TEXT, OURS)
    assert file.read_bytes() == TEXT + b"More\n"


def test_two_saves_around_the_rename_both_stay(vault, file, monkeypatch):
    def append(line):
        return lambda: file.write_bytes(file.read_bytes() + line)

    just_before_the_swap(monkeypatch, append(b"Second\n"), append(b"Third\n"))
    with pytest.raises(Changed):
        vault.writer.replace(PATH, TEXT, OURS)
    assert file.read_bytes() == TEXT + b"Second\nThird\n"


def test_a_note_renamed_in_that_instant_does_not_come_back(vault, file, monkeypatch):
    just_before_the_swap(monkeypatch, lambda: file.rename(file.with_name("B.md")))
    with pytest.raises(Changed):
        vault.writer.replace(PATH, TEXT, OURS)
    assert [f.name for f in file.parent.iterdir()] == ["B.md"]


def test_an_editor_that_holds_the_displaced_file_open_is_folded_in(vault, file):
    with file.open("ab") as editor:
        vault.writer.replace(PATH, TEXT, OURS)
        editor.write(b"Late\n")
    vault.writer.collect_late_saves(finally_=True)
    assert file.read_bytes() == OURS + b"Late\n"


def test_a_file_system_without_exchange_still_keeps_the_save(vault, file, monkeypatch):
    monkeypatch.setattr(swapping, "_rename", lambda *arguments: False)
    just_before_the_swap(monkeypatch, lambda: file.write_bytes(TEXT + b"More\n"))
    with pytest.raises(Changed):
        vault.writer.replace(PATH, TEXT, OURS)
    assert file.read_bytes() == TEXT + b"More\n"


def test_a_save_displaced_just_before_a_crash_is_recovered(vault, file, monkeypatch):
    def crash(*arguments):
        raise KeyboardInterrupt

    just_before_the_swap(monkeypatch, lambda: file.write_bytes(TEXT + b"Precious\n"))
    monkeypatch.setattr(swapping, "has_writer", crash)
    with pytest.raises(KeyboardInterrupt):
        vault.writer.replace(PATH, TEXT, OURS)

    Writer(vault.root).recover()

    vault.refresh(Kind.RECOVERED)
    (recovered,) = vault.index.with_problems(Kind.RECOVERED)
    assert "Precious" in vault.text(recovered)


def test_a_write_keeps_the_mode_and_never_overwrites_or_leaves_hive(vault, file):
    file.chmod(0o640)
    vault.writer.replace(PATH, TEXT, OURS)
    assert os.stat(file).st_mode & 0o777 == 0o640
    with pytest.raises(FileExistsError):
        vault.writer.create(PATH, b"")
    for outside in ("Diary.md", "Hive/../Diary.md"):
        with pytest.raises(ValueError, match="outside"):
            vault.writer.create(outside, b"")


@pytest.mark.parametrize("folder", [SCRATCH, "Hive/Chats"])
def test_a_file_in_a_folders_place_is_not_taken_for_a_clash_of_names(vault, folder):
    (vault.root / folder).touch()
    with pytest.raises(Refusal, match=f"{folder} is not a folder"):
        vault.writer.create("Hive/Chats/A.md", b"")
