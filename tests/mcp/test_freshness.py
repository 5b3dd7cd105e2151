"""A vault that follows its files gives the same answers as one that scans them."""

import random
import shutil
import sys
from pathlib import Path

import pytest

from hivevault.vault import scanning
from hivevault.vault.absence import Away
from hivevault.vault.layout import Kind
from hivevault.vault.store import Vault

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux follows files")


def known(vault, kind=Kind.TASK):
    vault.refresh(kind)
    return {note.path: note.digest for note in vault.index.of_kind(kind)}


def on_disk(vault, kind=Kind.TASK):
    paths = scanning.scan(str(vault.root), kind)
    return {path: scanning.digest_of((vault.root / path).read_bytes()) for path in paths}


def test_a_server_sees_each_save_that_came_just_before_the_call(user, door):
    ada = door()
    for number in range(30):
        user.task(f"Round {number % 3}/Report {number % 3}", f"Draft {number:02}\n", status="ideas")
        shown = ada.call("work_board", action="show", task=f"Report {number % 3}")
        assert shown["body"] == f"Draft {number:02}\n"


def test_no_change_to_files_or_folders_is_missed(vault, tmp_path):
    vault.follow()
    dice, top = random.Random(1), vault.root / Kind.TASK
    (vault.root / Kind.AGENT).mkdir()
    for step in range(150):
        folders = [top, *sorted(each for each in top.rglob("*") if each.is_dir())]
        folder, files = dice.choice(folders), sorted(top.rglob("*.md"))
        file = dice.choice(files) if files else top / "First.md"
        match dice.choice(["new", "new", "edit", "save", "move", "delete", "folder", "carry"]):
            case "new":
                (folder / f"{step}.md").write_text("New")
            case "edit":
                file.write_text(f"{step:03}")
            case "save":
                (tmp_path / "draft").write_text(f"{step:03}")
                (tmp_path / "draft").replace(file)
            case "move" if files:
                file.rename(dice.choice([folder, vault.root / Kind.AGENT]) / f"{step}.md")
            case "delete" if files:
                file.unlink()
            case "folder":
                (folder / f"{step}/deep").mkdir(parents=True)
                (folder / f"{step}/deep/Inside.md").write_text("Inside")
            case "carry" if folder != top:
                folder.rename(top / f"carried {step}")
        for kind in dice.sample([Kind.TASK, Kind.AGENT], dice.randrange(3)):
            assert known(vault, kind) == on_disk(vault, kind), step


def test_a_folder_may_be_a_link_or_be_replaced(vault, tmp_path):
    vault.follow()
    tasks = vault.root / Kind.TASK
    assert known(vault) == {}
    tasks.rmdir()
    for name in ("one", "two"):
        (tmp_path / name).mkdir()
        tasks.unlink(missing_ok=True)
        tasks.symlink_to(tmp_path / name)
        assert known(vault) == {}
        (tmp_path / name / "Note.md").write_text(name)
        assert list(known(vault)) == ["Hive/Tasks/Note.md"]

    (vault.root / "Hive").rename(vault.root / "Old")
    shutil.copytree(vault.root / "Old", vault.root / "Hive")
    for text in ("a copy", "edited"):
        (tasks / "Note.md").write_text(text)
        assert known(vault) == on_disk(vault)


def test_notes_that_went_at_once_stay_due_while_the_vault_seems_away(vault):
    vault.follow()
    files = [vault.root / f"Hive/Tasks/{number}.md" for number in range(20)]
    for file in files:
        file.write_text("A task")
    assert len(known(vault)) == 20
    for file in files:
        file.unlink()
    for _ in range(2):
        with pytest.raises(Away):
            vault.refresh(Kind.TASK)
    vault.refresh(Kind.TASK, is_sure=True)
    assert known(vault) == {}


@on_linux
def test_a_change_is_found_after_the_systems_queue_ran_over(vault):
    vault.follow()
    assert known(vault) == {}
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    noise = [vault.root / f"Hive/Tasks/{name}.txt" for name in "ab"]
    for number in range(room + 1):
        noise[number % 2].touch()
    (vault.root / "Hive/Tasks/Late.md").write_text("Late")
    assert list(known(vault)) == ["Hive/Tasks/Late.md"]


def test_a_new_note_that_another_process_dropped_from_the_index_comes_back(vault, monkeypatch):
    vault.follow()
    assert known(vault) == {}
    (vault.root / "Hive/Tasks/New.md").write_text("New")
    assert len(known(vault)) == 1
    other = Vault(vault.root, vault.index.file)
    with monkeypatch.context() as earlier:
        earlier.setattr(scanning, "scan", lambda root, path: {})
        assert known(other) == {}
    other.close()
    assert len(known(vault)) == 1


@on_linux
def test_only_what_changed_is_looked_at(vault, monkeypatch):
    vault.follow()
    (vault.root / "Hive/Tasks/Old.md").write_text("Old")
    vault.refresh(Kind.TASK)
    looked_at, scan = [], scanning.scan
    monkeypatch.setattr(scanning, "scan", lambda r, path: looked_at.append(path) or scan(r, path))
    (vault.root / "Hive/Tasks/New.md").write_text("New")
    vault.refresh(Kind.TASK)
    vault.refresh(Kind.TASK)
    assert looked_at == ["Hive/Tasks/New.md"]
