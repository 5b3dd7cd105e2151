import os
import shutil
import time

import pytest

from hivevault.vault import scanning
from hivevault.vault.layout import Kind

QUESTIONS = [
    ("task", "list"),
    ("task", "list", "--status", "done"),
    ("task", "show", "Report"),
    ("why", "Next"),
    ("why", "Report 1"),
    ("search", "total"),
    ("status",),
    ("check",),
    ("verify",),
    ("run", "--dry-run"),
]


def test_deleting_or_damaging_the_index_changes_no_answer(user):
    user.agent("echo Total > out.md; echo Wrote the total.")
    user.task(deliverables=["out.md"])
    user.task("Fails", checks=["false"])
    user.run("run")
    shutil.copy(user.file_of("Report"), user.file_of("Report 1"))
    user.task("Next", depends_on=["[[Report]]"])
    user.write("Hive/Tasks/Broken.md", "---\nstatus: @\n---\n")
    user.file_of("Fails").rename(user.file_of("Renamed"))
    (index,) = user.machine.glob("vaults/*/index.sqlite")

    def answers(before_each):
        return [(before_each(), user.run(*q, "--json", code=None).stdout)[1] for q in QUESTIONS]

    def damage():
        with index.open("r+b") as file:
            file.seek(20_000)
            file.write(b"\xff" * 100_000)

    warm = answers(lambda: None)
    assert all(warm)
    assert answers(index.unlink) == warm
    assert answers(lambda: index.write_text("not a database")) == warm
    assert answers(damage) == warm


@pytest.mark.parametrize("is_fresh", [True, False])
def test_an_edit_that_keeps_size_and_timestamp_is_noticed(vault, monkeypatch, is_fresh):
    if not is_fresh:
        monkeypatch.setattr(scanning, "RACY_SECONDS", 0)
    file = vault.root / "Hive/Tasks/A.md"
    file.write_text("---\nstatus: ideas\n---\n")
    before = file.stat()
    vault.refresh(Kind.TASK)
    time.sleep(0 if is_fresh else 0.05)
    file.write_text("---\nstatus: ready\n---\n")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    vault.refresh(Kind.TASK)
    assert vault.index.note("Hive/Tasks/A.md").properties == {"status": "ready"}


def test_odd_files_are_reported_and_stop_nothing(user):
    user.agent("echo I have done all that was asked.")
    user.task()
    tasks = user.vault / "Hive/Tasks"
    os.mkfifo(tasks / "Pipe.md")
    (tasks / "Link.md").symlink_to(user.write("Diary.md", "---\nstatus: ready\n---\n"))
    (tasks / "Loop").symlink_to(tasks)
    (tasks / "Folder.md").mkdir()
    with (tasks / "Huge.md").open("w") as huge:
        huge.truncate(5 * 2**30)
    user.write("Hive/Tasks/.hidden.md", "---\nstatus: ready\n---\n")

    said = user.run("run").stderr

    assert user.status() == "done"
    assert "Huge.md:1: its size, 5 GB, is over the limit of 2 MB" in said
    assert "Huge" not in user.git("ls-files")
    assert "Report" in user.git("ls-files")
    broken = {card["title"] for card in user.json("task", "list") if card["problems"]}
    assert broken == {"Pipe", "Link", "Loop", "Huge"}
    assert (user.vault / "Diary.md").read_text() == "---\nstatus: ready\n---\n"


def test_a_name_that_is_not_text_is_reported(user):
    user.task()
    try:
        open(os.fsencode(user.vault) + b"/Hive/Tasks/caf\xe9.md", "w").close()
    except OSError:
        pytest.skip("this file system takes only valid names")
    for _ in range(2):
        assert "name is not UTF-8" in user.run("check", code=1).stdout


def test_links_resolve_as_in_obsidian(vault):
    for path in ("Plan.md", "a/Plan.md", "a/b/Plan.md", "zz/Map.png", "a/b/Map.png", "a/Ada.md"):
        (vault.root / path).parent.mkdir(parents=True, exist_ok=True)
        (vault.root / path).touch()
    targets = ["plan", "b/Plan", "map.png", "../Ada", "Nothing"]
    expected = ["Plan.md", "a/b/Plan.md", "a/b/Map.png", "a/Ada.md", None]
    assert vault.files.resolve(targets, "a/b/Source.md") == expected
    assert vault.files.resolve(["Map.png"], "Source.md") == ["zz/Map.png"]
    (vault.root / "a/Nothing.md").touch()
    assert vault.files.resolve(["Nothing"], "Source.md") == ["a/Nothing.md"]


def test_a_large_folder_that_matched_before_still_shows_each_change(vault, monkeypatch):
    monkeypatch.setattr(scanning, "RACY_SECONDS", 0)
    tasks = vault.root / Kind.TASK
    (tasks / "Old").mkdir()
    for number in range(1000):
        (tasks / f"Old/T{number}.md").write_text("---\nstatus: ideas\n---\n")
    for _ in range(3):
        vault.refresh(Kind.TASK)

    (tasks / "Old").rename(tasks / "New")
    vault.refresh(Kind.TASK)
    assert len(vault.index.below("Hive/Tasks/New")) == 1000

    (tasks / "New").rename(tasks / "Old")
    vault.refresh(Kind.TASK)
    assert len(vault.index.below("Hive/Tasks/Old")) == 1000
