"""Conflict copies and markers, with real git playing obsidian-git."""

import sys
from itertools import count

import pytest

from hivevault.vault.reading import conflict_sides, first_conflict_marker, original_of
from tests.support.fleet import tree_of
from tests.support.user import ANSWER, note_text, properties_of, until

SYNCTHING = ".sync-conflict-20270102-081500-QX7LM2A"
BASE = note_text(
    "Sow them.\n\nWater.\n", id="t-k7m2", status="ideas", priority="normal", tags=["a"]
)
OURS = BASE.replace("normal", "high").replace("Sow them", "Sow beans") + "From desk.\n"
THEIRS = BASE.replace('["a"]', '["a", "b"]') + "From phone.\n"
REPORT = "Hive/Tasks/Report.md"


def back_up(machine):
    machine.git("add", "-A")
    machine.git("commit", "-qm", "vault backup", check=False)


def pull(machine, *options):
    back_up(machine)
    machine.git(*options, "pull", "-q", "--no-rebase", "origin", branch(machine), check=False)


def push(machine):
    back_up(machine)
    machine.git("push", "-q", "origin", "HEAD")


def branch(machine):
    return machine.git("branch", "--show-current").strip()


def is_merging(machine):
    return (machine.vault / ".git/MERGE_HEAD").exists()


def assert_merged(user):
    text = user.file_of("Report").read_text()
    assert [user.properties()[name] for name in ("priority", "tags")] == ["high", ["a", "b"]]
    assert all(words in text for words in ("Sow beans.", "From desk.", "From phone."))
    assert "Sow them" not in text and "<<<" not in text and user.proposals() == []


def with_copy(user, suffix=SYNCTHING):
    for text in (BASE, OURS):
        user.write(REPORT, text)
        back_up(user)
    return user.write(f"Hive/Tasks/Report{suffix}.md", THEIRS)


@pytest.fixture
def phone(user, fleet):
    user.write(REPORT, BASE)
    user.write("Diary.md", "One\n")
    user.run("run")
    back_up(user)
    user.run("sync")
    return fleet.phone()


def clash(user, phone):
    phone.write(REPORT, THEIRS.replace("normal", "low"))
    push(phone)
    user.write(REPORT, OURS)


@pytest.mark.parametrize(
    ("name", "original"),
    [
        (f"N{SYNCTHING}", "N"),
        (f"N{SYNCTHING}{SYNCTHING}", "N"),
        ("N (Conflicted copy iPad (2) 202701020815)", "N"),
        ("N (draft) (conflicted copy 2027-01-02 081500)", "N (draft)"),
        ("N (Ana's Mac (2)'s conflicted copy 2027-01-02) (1)", "N"),
        ("N (a) b (conflicted copy)", "N (a) b"),
        ("Mend the conflicted copy of N", None),
        ("N (old) is a conflicted copy", None),
    ],
)
def test_a_copys_name_gives_its_original(name, original):
    assert original_of(f"Hive/{name}.md") == (original and f"Hive/{original}.md")


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        (
            "T\n=======\n<<<<<<< a\n1\n=======\n2\n>>>>>>> b",
            ("T\n=======\n1\n", None, "T\n=======\n2\n"),
        ),
        ("<<<<<<< a\r\n1\r\n||||||| c\r\n0\r\n=======\r\n>>>>>>> b\r\n", ("1\r\n", "0\r\n", "")),
        ("<<<<<<< main\n1=======\n2>>>>>>> origin/main\n", ("1\n", None, "2\n")),
        ("\ufeff<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n", ("\ufeff1\n", None, "\ufeff2\n")),
        ("<<<<<<< a\nHeading\n=======\n=======\n2\n>>>>>>> b\n", None),
        ("<<<<<<< a\n<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n=======\n3\n>>>>>>> b\n", None),
    ],
)
def test_markers_give_both_sides_unless_they_are_ambiguous(text, sides):
    assert first_conflict_marker(text) and conflict_sides(text) == sides


@pytest.mark.parametrize("suffix", [SYNCTHING, " 2", "-LAPTOP"])
def test_a_copy_is_merged_as_shown_once_approved(user, suffix):
    copy = with_copy(user, suffix)
    assert "Approve the merge" in user.run("check", code=1).stdout
    user.run("run")
    before = user.snapshot()
    user.run("run")
    assert user.snapshot() == before

    offer = user.tick("conflict").read_text()
    user.run("run")

    assert_merged(user)
    lines = user.file_of("Report").read_text().splitlines()
    assert "\n".join(f"> {line}".rstrip() for line in lines) in offer and not copy.exists()


def test_the_version_that_was_committed_here_may_be_the_copy(user):
    with_copy(user).write_text(OURS)
    user.write(REPORT, THEIRS)
    user.run("run")
    user.tick("conflict")
    user.run("run")
    assert_merged(user)


def test_a_line_that_was_committed_with_the_last_shared_one_is_kept(user):
    for body in ("One\n", "One\nTwo\nMine\n", "One\nTwo\nMine\nMore\n"):
        user.task(body=body, status="ideas")
        back_up(user)
    user.task(f"Report{SYNCTHING}", "One\nTwo\nYours\n", status="ideas")
    user.run("run")
    user.tick("conflict")
    user.run("run")
    assert user.file_of("Report").read_text().endswith("One\nTwo\nYours\nMine\nMore\n")


def test_a_change_supersedes_the_offer_and_a_rejection_lasts(user):
    copy = with_copy(user)
    user.run("run")
    user.tick("conflict")
    copy.write_text(THEIRS + "Later.\n")
    user.run("run")
    assert user.file_of("Report").read_text() == OURS and len(user.proposals("superseded")) == 1
    assert "Later." in user.tick("conflict", "Reject").read_text()
    user.run("run")
    user.write(REPORT, OURS + "More.\n")
    user.run("run")
    assert user.proposals() == [] and copy.exists()


def test_only_what_nobody_typed_goes_without_a_question(user):
    user.run("run")
    home = (user.vault / "Hive/Home.md").read_text()
    user.write(REPORT, BASE)
    user.run("run")
    gone = [user.write(f"Hive/Home{suffix}.md", home) for suffix in (SYNCTHING, " 2")]
    gone.append(user.write(f"Hive/Tasks/Report{SYNCTHING}.md", BASE.replace("\n", "\r\n")))
    kept = [user.write(f"Hive/Tasks/Report {number}.md", BASE) for number in (1, 2)]
    kept.append(user.write("Hive/Home (conflicted copy).md", home.replace("No tasks", "Buy milk")))
    user.run("run")
    assert [file for file in gone + kept if file.exists()] == kept
    user.run("run")
    user.tick("conflict")
    user.run("run")
    assert "Buy milk" in (user.vault / "Hive/Home.md").read_text() and not kept[-1].exists()
    assert user.proposals("superseded") == []


def test_a_stop_in_a_copy_holds_at_once_and_a_person_can_resume(user):
    user.write(f"Hive/Settings{SYNCTHING}.md", note_text(stopped=True))
    user.run("run")
    assert properties_of(user.vault / "Hive/Settings.md")["stopped"]
    user.run("resume")
    user.run("run")
    assert not properties_of(user.vault / "Hive/Settings.md")["stopped"]
    assert "> stopped: true" in user.proposal("conflict").read_text()


def test_a_broken_copy_is_not_merged_into_a_sound_note(user):
    with_copy(user).write_text(THEIRS.replace('"normal"', '"normal'))
    user.run("run")
    assert user.proposals() == [] and "not closed" in user.run("check", code=1).stdout


def test_a_ledgers_copy_loses_no_spending(user):
    user.agent(ANSWER, cost_per_run=2)
    user.task()
    user.run("run")
    (ledger,) = user.vault.glob("Hive/Ledger/*/*.md")
    other = ledger.read_text().replace(user.ledger()[0]["Key"], "r-other")
    ledger.with_stem(ledger.stem + SYNCTHING).write_text(other)
    user.run("run")
    user.tick("conflict")
    user.run("run")
    assert user.json("check") == [] and user.charged() == 4


def test_without_git_a_true_conflict_keeps_the_safer_value_and_asks(newcomer):
    user = newcomer
    user.agent(ANSWER)
    user.write(REPORT, "---\n<<<<<<< a\nstatus: ready\n=======\nstatus: ideas\n>>>>>>> b\n---\nGo.")
    user.run("run")
    user.tick("conflict")
    user.run("run")
    assert user.status() == "ideas"
    user.tick("conflict")
    user.run("run")
    assert user.status() == "done"


def test_a_merge_that_is_killed_at_any_write_is_finished(user):
    copy = with_copy(user)
    user.run("run")
    offer = user.tick("conflict")
    approved = offer.read_text()
    for write in count(1):
        for file, text in ((copy, THEIRS), (user.file_of("Report"), OURS), (offer, approved)):
            file.write_text(text)
        assert user.run_and_crash_at(write)
        if properties_of(offer)["status"] == "applied":
            break
        if user.file_of("Report").read_text() != OURS:
            user.run("run")
            assert_merged(user)
            assert not copy.exists() and properties_of(offer)["status"] == "applied"


def test_markers_that_a_phone_committed_get_one_offer_from_two_machines(user, fleet, phone):
    other = fleet.join("server")
    user.write(REPORT, OURS)
    user.run("run")
    phone.write(REPORT, THEIRS)
    pull(phone, "-c", "merge.conflictStyle=zdiff3")
    push(phone)
    fleet.sync()
    for machine in (user, other):
        with fleet.offline(machine):
            machine.run("run")
    offers = [machine.proposal("conflict") for machine in (user, other)]
    assert len({(offer.name, offer.read_text()) for offer in offers}) == 1
    fleet.sync()
    other.tick("conflict")
    other.run("run")
    user.run("sync")
    assert_merged(user)
    assert tree_of(user) == tree_of(other)


def test_a_machine_that_never_had_the_versions_leaves_the_offer_alone(user, fleet):
    other = fleet.join("server")
    user.write(".git/info/exclude", "*.sync-conflict-*\n")
    with_copy(user)
    user.run("run")
    other.run("run")
    other.tick("conflict")
    other.run("run")
    user.run("run")
    assert_merged(user)


def test_a_pull_gets_our_merge_from_the_driver(user, phone):
    phone.write(REPORT, THEIRS)
    phone.task("By phone", status="ideas")
    phone.run("run")
    push(phone)
    user.write(REPORT, OURS)
    pull(user)
    assert not is_merging(user) and "hivevault" not in user.git("grep", "-h", "merge=", check=False)
    assert_merged(user)


def test_without_the_program_git_merges_as_text_and_the_pull_is_concluded(user, fleet, phone):
    user.edit(user.vault / ".git/config", sys.executable, "/moved/python")
    phone.write(REPORT, THEIRS)
    phone.task("By phone", status="ideas")
    phone.run("run")
    push(phone)
    user.write(REPORT, OURS)
    with fleet.offline(user):
        user.run("run")
        user.task("A", status="archived")
        user.run("run")
    pull(user)
    assert (
        "Home.md" in user.git("ls-files", "-u") and "=======" in user.file_of("Report").read_text()
    )
    daemon = user.watch()
    until(lambda: user.proposals() and "Home.md" not in user.git("ls-files", "-u"))
    daemon.kill()
    daemon.wait()
    assert is_merging(user)

    user.tick("conflict")
    user.run("run")

    assert_merged(user)
    assert (
        not is_merging(user) and "You had edited" not in (user.vault / "Hive/Home.md").read_text()
    )
    assert fleet.git("rev-parse", branch(user)) == user.git("rev-parse", "HEAD")
    assert "<<<<<<<" not in fleet.git("log", "--all", "-p", "-m")


def test_a_pull_with_an_edit_against_a_delete_keeps_the_edit(user, phone):
    phone.file_of("Report").unlink()
    push(phone)
    user.write(REPORT, OURS)
    pull(user)
    assert is_merging(user)
    user.run("run")
    assert not is_merging(user) and user.git("show", f"HEAD:{REPORT}") == OURS


def test_a_copy_that_is_being_typed_in_is_left_until_it_has_settled(user):
    user.settings(settle="1h")
    user.write(REPORT, BASE)
    copy = user.write(f"Hive/Tasks/Report{SYNCTHING}.md", BASE)
    user.watch()
    until((user.vault / "Hive/Home.md").exists)
    assert copy.exists()
    user.settings()
    until(lambda: not copy.exists())


def test_a_file_that_is_not_ours_keeps_the_merge_open(user, phone):
    for machine in (user, phone):
        machine.write("Diary.md", f"By {machine.env['HIVEVAULT_MACHINE']}\n")
    clash(user, phone)
    pull(user)
    user.watch()
    until(user.proposals)
    user.tick("conflict")
    until(lambda: not (user.vault / ".git/hivevault-pull").exists())
    assert user.git("diff", "--name-only", "--diff-filter=U") == "Diary.md\n" and is_merging(user)


def test_a_rebase_is_left_alone(user, phone):
    clash(user, phone)
    back_up(user)
    user.git("pull", "--rebase", "origin", branch(user), check=False)
    marked = user.file_of("Report").read_text()
    user.watch()
    until(lambda: "conflict markers" in (user.vault / "Hive/Home.md").read_text())
    assert "<<<<<<<" in marked == user.file_of("Report").read_text() and user.proposals() == []


def test_watch_goes_on_beside_a_second_committer(user, fleet, phone):
    clash(user, phone)
    pull(user)
    user.watch()
    until(user.proposals)
    user.tick("conflict")
    until(lambda: not is_merging(user))
    for number in range(3):
        for machine in (phone, user):
            machine.task(f"{machine.folder.name} {number}", f"{number}\n", status="ideas")
            for command in ("add -A", "commit -qm backup", "pull --no-rebase", "push"):
                machine.git(*command.split(), check=False)

    def has_all():
        for command in ("pull --no-rebase", "push"):
            phone.git(*command.split(), check=False)
        return all(len(list(m.vault.glob("Hive/Tasks/*.md"))) == 7 for m in (user, phone))

    until(has_all)
    assert all(f"From {x}." in phone.file_of("Report").read_text() for x in ("desk", "phone"))
    assert "<<<<<<<" not in fleet.git("log", "--all", "-p", "-m")
