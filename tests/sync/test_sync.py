"""`sync` and `join`, on real clones of a real bare remote."""

import http.server
import threading
from itertools import count

import pytest

from tests.support.fleet import Fleet, tree_of
from tests.support.user import ANSWER, until


def append(file, text):
    file.write_text(file.read_text() + text)


def test_nothing_is_pushed_until_a_person_has_synced(user, fleet):
    user.agent(ANSWER)
    user.task()
    user.write("Diary.md", "Private")
    user.run("run")
    assert fleet.git("for-each-ref") == ""

    user.run("sync")
    user.task("Second")
    user.run("run")

    pushed = fleet.git("log", "--all", "--name-only", "--format=")
    assert "Hive/Tasks/Second.md" in pushed and "Diary" not in pushed
    assert len(fleet.git("for-each-ref").splitlines()) == 1


def test_a_setting_widens_it_to_the_vault(user, fleet):
    user.settings(whole_vault=True)
    for path in ("Diary.md", ".obsidian/workspace.json", ".obsidian/app.json"):
        user.write(path, "{}")
    other = fleet.join("server")
    assert [file.name for file in other.vault.glob("*.md")] == ["Diary.md"]
    assert not (other.vault / ".obsidian/workspace.json").exists()


def test_a_machine_that_is_alone_works_on_offline(user, fleet):
    user.agent(ANSWER)
    user.run("sync")
    user.task()
    with fleet.offline(user):
        assert "cannot be reached" in user.run("run").stdout
        assert "cannot be reached" in user.run("sync", code=1).stderr
        assert "cannot be reached" in user.json("status")["sync_trouble"]
    assert user.status() == "done"


def test_edits_on_both_sides_merge(user, fleet):
    for title in ("Both", "Renamed", "Deleted"):
        user.task(title, f"All about {title}.\n", status="ideas", tags=["a"])
    other = fleet.join("server")
    for machine, word in ((user, "desk"), (other, "server")):
        append(machine.file_of("Both"), f"\nFrom {word}.\n")
        machine.edit(machine.file_of("Both"), '["a"]', f'["a", "{word}"]')
    user.run("task", "move", "Both", "archived")
    user.file_of("Renamed").rename(user.file_of("New name"))
    user.file_of("Deleted").unlink()
    for title in ("Renamed", "Deleted"):
        append(other.file_of(title), "Edited.\n")

    fleet.sync()

    assert tree_of(user) == tree_of(other) and user.proposals() == []
    assert user.properties("Both") == {"status": "archived", "tags": ["a", "desk", "server"]}
    assert user.file_of("Both").read_text().endswith("\nFrom desk.\n\nFrom server.\n")
    assert all("Edited" in user.file_of(title).read_text() for title in ("New name", "Deleted"))
    assert not user.file_of("Renamed").exists()
    assert user.git("status", "--porcelain") == other.git("status", "--porcelain", "Hive") == ""


@pytest.mark.parametrize(("box", "priority"), [("Approve", "high"), ("Reject", "low")])
def test_a_true_conflict_keeps_both_and_asks(user, fleet, box, priority):
    user.agent(ANSWER)
    user.task(body="Sow them.\n", status="ideas", priority="normal")
    other = fleet.join("server")
    for machine, value in ((user, "high"), (other, "low")):
        machine.task(body=f"Sow the {value} bed.\n", priority=value)
    user.run("sync")
    assert "has a conflict" in other.run("sync").stdout
    other.run("run")
    assert other.file_of("Report").read_text().endswith("high bed.\nSow the low bed.\n")
    assert "two places" in other.run("why", "Report").stdout and other.runs() == []

    user.run("sync")
    user.tick("conflict", box)
    user.run("run")

    assert (user.properties()["priority"], user.status()) == (priority, "done")
    assert "<<<<<<<" not in fleet.git("log", "--all", "-p")


def test_uncommitted_edits_anywhere_survive_a_pull(user, fleet):
    for name in ("Both", "Clash", "Gone", "Staged"):
        user.write(f"{name}.md", "One\nTwo\n")
    user.git("add", "-A")
    user.git("commit", "-qm", "Notes")
    user.run("sync")
    phone = fleet.phone()
    phone.write("Both.md", "One, by phone\nTwo\n")
    phone.write("Clash.md", "Eins\nTwo\n")
    phone.write("New.md", "By phone\n")
    (phone.vault / "Gone.md").unlink()
    for command in (["add", "-A"], ["commit", "-qm", "vault backup"], ["push", "-q"]):
        phone.git(*command)
    mine = {"Both": "One\nTwo\nprivate\n", "Clash": "private\nTwo\n"}
    for name in ("Both", "Clash", "Gone", "New", "Staged"):
        user.write(f"{name}.md", mine.get(name, "private\n"))
    user.git("add", "Staged.md")

    user.run("sync")
    user.run("sync")

    assert {file.stem: file.read_text() for file in user.vault.glob("*.md")} == {
        "Both": "One, by phone\nTwo\nprivate\n",
        "Clash": "Eins\nprivate\nTwo\n",
        "Gone": "private\n",
        "New": "By phone\nprivate\n",
        "Staged": "private\n",
    }
    assert "M  Staged.md" in user.git("status", "--porcelain")
    assert user.proposal("conflict") and "private" not in fleet.git("log", "--all", "-p")


def test_a_sync_that_is_killed_at_any_write_is_finished_by_the_next(user, fleet):
    user.task("Both", status="ideas")
    other = fleet.join("server")
    for write in count(1, 2):
        user.task(f"New {write}", f"Number {write}.\n", status="ideas")
        user.file_of(f"New {write - 2}").unlink(missing_ok=True)
        for machine in (user, other):
            append(machine.file_of("Both"), f"{machine.env['HIVEVAULT_MACHINE']} {write}.\n")
        user.run("sync")
        was_killed = other.run_and_crash_at(write, "sync")
        fleet.sync(other, user)
        assert tree_of(user) == tree_of(other) and other.proposals() == []
        assert len(list(other.vault.glob("Hive/Tasks/*"))) == 2
        assert other.file_of("Both").read_text().count(".\n") == write + 2
        if not was_killed:
            break
    assert write > 20


def test_a_vault_in_a_larger_repository_with_filters_links_and_scripts(newcomer, programs):
    newcomer.git("init", "-q", cwd=newcomer.home)
    fleet = Fleet(newcomer, programs)
    (newcomer.home / ".gitattributes").write_text("*.md filter=shout\n")
    other = fleet.stranger("server")
    for machine in (newcomer, other):
        machine.git("config", "--global", "filter.shout.clean", "tr q Q", cwd=machine.home)
        machine.git("config", "--global", "filter.shout.smudge", "tr Q q", cwd=machine.home)
    newcomer.task(status="ideas")
    newcomer.git("add", "../.gitattributes")
    newcomer.git("commit", "-qm", "Start")
    newcomer.run("sync")
    other.run("join", fleet.remote, other.home / "all", cwd=other.home)
    other.vault = other.home / "all/My vault"
    (newcomer.home / "go.sh").touch(0o755)
    (newcomer.home / "link").symlink_to("go.sh")
    newcomer.git("add", "../go.sh", "../link")
    newcomer.git("commit", "-qm", "Script")
    append(newcomer.file_of("Report"), "quick\n")
    append(other.file_of("Report"), "quiet\n")

    fleet.sync()

    assert other.file_of("Report").read_text().endswith("quick\nquiet\n")
    assert "Quick\nQuiet" in other.git("show", "HEAD:./Hive/Tasks/Report.md")
    assert (other.home / "all/link").stat().st_mode & 0o100
    assert other.git("status", "--porcelain", "--untracked-files=no") == ""


def test_two_vaults_that_began_apart_become_one(user, fleet):
    user.run("init")
    user.task("Mine", status="ideas")
    user.run("sync")
    other = fleet.stranger("server")
    other.run("init", other.vault, cwd=other.home)
    other.task("Theirs", status="ideas")
    other.run("sync", fleet.remote)
    fleet.sync()
    assert tree_of(user) == tree_of(other) and user.run("check")
    assert [task["title"] for task in user.json("task", "list")] == ["Mine", "Theirs"]


def test_a_mass_deletion_travels_only_once_the_person_has_confirmed_it(user, fleet):
    for number in range(12):
        user.task(f"T{number}", status="ideas")
    other = fleet.join("server")
    for file in user.vault.glob("Hive/Tasks/*"):
        file.unlink()
    assert "away" in user.run("sync", code=1).stderr
    user.run("resume")
    fleet.sync()
    assert other.json("task", "list") == []


def test_join_refuses_a_name_in_use_and_leaves_nothing(user, fleet):
    user.run("sync")
    other = fleet.stranger("other")
    other.env["HIVEVAULT_MACHINE"] = "desk"
    joining = ("join", fleet.remote, other.vault)
    assert "--name" in other.run(*joining, cwd=other.home, code=1).stderr
    other.run(*joining, "--name", "attic", cwd=other.home)
    user.run("sync")
    trusted = [{m["name"]: m["trusted"] for m in x.json("machine", "list")} for x in (user, other)]
    assert trusted == [{"desk": True, "attic": False}, {"desk": True, "attic": True}]


def test_a_remote_that_wants_a_password_is_not_waited_for(user, fleet):
    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    asker = user.write("ask.sh", "#!/bin/sh\nsleep 100\n")
    asker.chmod(0o755)
    user.env["GIT_ASKPASS"] = user.env["SSH_ASKPASS"] = str(asker)
    user.git("config", "core.askPass", asker)
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        user.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/v.git")
        assert "never asks for a password" in user.run("sync", code=1, timeout=30).stderr
        server.shutdown()


def test_watch_syncs_by_itself_but_not_a_note_that_is_being_typed(user, fleet):
    user.settings(settle="2s", sync_every="200ms")
    user.agent(ANSWER)
    user.run("sync")
    phone = fleet.phone()
    user.watch()
    phone.task()
    for command in (["add", "-A"], ["commit", "-qm", "vault backup"], ["pull", "-qr"], ["push"]):
        phone.git(*command)
    typing = user.task("Typing", "Delete", status="ideas")
    until(lambda: (append(typing, "."), "Receipts" in fleet.git("log", "--all", "--name-only"))[1])
    assert "Typing.md" not in fleet.git("log", "--all", "--name-only")
    until(lambda: "Typing.md" in fleet.git("log", "--all", "--name-only"))


def test_a_first_sync_refuses_a_wrong_remote_and_can_be_tried_again(user, fleet):
    user.git("remote", "remove", "origin")
    assert "cannot be reached" in user.run("sync", user.folder / "typo", code=1).stderr
    code = user.folder / "code"
    user.git("init", "-q", code)
    (code / "main.py").touch()
    user.git("add", "-A", cwd=code)
    user.git("commit", "-qm", "Code", cwd=code)
    assert "other files" in user.run("sync", code, code=1).stderr
    assert not (user.vault / "main.py").exists()

    user.run("sync", fleet.remote)

    with fleet.offline(user):
        assert "no longer syncs" in user.run("sync", "--off", code=1).stderr
    assert user.json("status")["sync_trouble"] is None


def test_a_history_beyond_hive_is_neither_sent_unasked_nor_rewritten(user, fleet):
    user.git("remote", "remove", "origin")
    for text in ("ghp_" + "a1B2" * 9, "Dear diary"):
        user.write("Diary.md", text)
        user.git("add", "Diary.md")
        user.git("commit", "-qm", "Mine")
    assert "all of the history" in user.run("sync", fleet.remote, code=1).stderr
    user.git("remote", "add", "origin", fleet.remote)
    assert "Rewrite your history" in user.run("sync", code=1).stderr
    assert user.git("log", "--format=%s").count("Mine") == 2 and fleet.git("for-each-ref") == ""
