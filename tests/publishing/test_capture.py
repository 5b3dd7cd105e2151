"""Uncommitted work becomes commits, and nothing of the person's is lost or changed."""

import os
import shutil

TOKEN = "ghp_" + "a1B2" * 9


def everything_in(*folders):
    return {f: f.read_bytes() for folder in folders for f in folder.rglob("*") if f.is_file()}


def test_all_local_work_is_published_with_one_run_of_the_checks_as_a_dry_run_tells(code, user):
    code.git("config", "user.name", "Owner")
    code.git("config", "user.email", "owner@example.com")
    code.branch("clash", {"theirs": "2"})
    code.branch("naïve", {"branch": "1"})
    code.git("update-ref", "refs/heads/-dash", "naïve")
    code.commit({"committed": "1"})
    linked, detached = code.worktree("linked"), code.worktree("loose", "--detach")
    code.write({"-rf": "1", "ü *": "1", "a.txt": "edited\n", "debug.log": "ignored"})
    (code.path / "b.txt").unlink()
    code.write({"linked": "1"}, linked)
    code.write({"detached": "1"}, detached)
    code.git("-C", code.colleague({"theirs": "1"}), "push", "-q")
    code.hook("pre-commit", "touch hooked.log")
    code.git("config", "core.splitIndex", "true")
    before = everything_in(user.home)

    dry = code.publish("--dry-run")
    assert everything_in(user.home) == before
    report = code.publish(cwd=linked)

    assert (dry["pushed"], report["pushed"]) == (False, True)
    assert len(dry["published"]) == len(report["published"]) == 5
    assert code.left_out(dry).keys() == code.left_out(report).keys() == {"clash"}
    assert code.added() == {"branch", "committed", "-rf", "ü *", "linked", "detached", "theirs"}
    assert (report["project"], report["check_runs"], dry["check_runs"]) == ("Calc", 1, 1)
    assert code.git("rev-parse", "main") == code.there("rev-parse", "main") == report["commit"]
    assert code.there("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert code.there("show", "main:a.txt") == "edited"
    assert not (code.path / "b.txt").exists()
    assert code.git("log", "-1", "--format=%an", "linked", "--") == "Owner"
    assert [code.git("-C", f, "status", "-s") for f in (code.path, linked, detached)] == [""] * 3
    assert code.git("branch", "--list", "captured/loose-*")
    shutil.rmtree(detached)
    code.git("branch", "-D", "clash")
    again = code.publish()
    assert (again["pushed"], again["captured"], again["check_runs"]) == (False, [], 0)
    assert "git worktree prune" in again["notes"][0]


def test_a_staged_version_is_kept_and_what_is_withheld_stays_as_it_was(code, user):
    library = user.home / "library.git"
    code.git("clone", "-q", "--bare", code.remote, library)
    code.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "lib")
    markers = "<<<<<<< ours\n1\n=======\n2\n>>>>>>> theirs\n"
    old = {"moved": "x\n", "dragged": "y\n", "dropped": "z\n", "clash": "1\n", "manual": markers}
    code.commit(old)
    code.git("config", "push.recurseSubmodules", "on-demand")
    code.git("-C", "lib", "commit", "-qm", "Local", "--allow-empty")
    code.write({"lib/a.txt": "dirty", os.fsdecode(b"caf\xe9"): "1"})
    code.write({"a.txt": "staged\n", "key.txt": TOKEN, "later": "1", ".env": "PASSWORD=1\n"})
    code.git("add", "a.txt", "key.txt")
    code.git("add", "-N", "later")
    code.write({"a.txt": "edited\n", ".env.example": "PASSWORD=\n"})
    code.git("mv", "moved", "conf")
    for name in ("dragged", "dropped"):
        (code.path / name).unlink()
    code.write({"conf": f"x\n{TOKEN}", "loose": f"y\n{TOKEN}"})
    code.write({"clash": markers, "manual": f"{markers}More\n"})
    code.git("init", "-q", "nested")
    with (code.path / "huge").open("wb") as file:
        file.truncate(101 << 20)
    submodule = (library, code.path / "lib", code.path / ".git/modules")
    before = everything_in(*submodule)
    code.unchecked()

    report = code.publish()

    new = {"later", ".env.example", "caf\ufffd", "lib", ".gitmodules"}
    assert code.added() == new | old.keys() - {"dropped"}
    assert [code.there("show", f"{c}:a.txt") for c in ("main^", "main")] == ["staged", "edited"]
    assert code.git("status", "-s", "--no-renames").split("\n") == [
        *("M clash", "AM conf", " D dragged", "A  key.txt", " M lib", "D  moved"),
        *("?? .env", "?? huge", "?? loose", "?? nested/"),
    ]
    why = {what.removeprefix("code/"): why for what, why in code.left_out(report).items()}
    assert why.keys() == {
        *("key.txt", ".env", "huge", "nested", "lib", "clash"),
        *("moved", "conf", "dragged", "loose"),
    }
    assert "moved to conf" in why["moved"]
    assert "conflict markers" in why["clash"]
    assert everything_in(*submodule) == before
    assert TOKEN not in str(report)


def test_busy_worktrees_are_left_alone(code):
    code.branch("other", {"a.txt": "other\n"})
    folders = {
        name: code.worktree(name) for name in ("merge", "rebase", "bisect", "locked", "index")
    }
    for name, folder in folders.items():
        code.write({"a.txt": name}, folder)
        code.git("-C", folder, "commit", "-qam", name)
        code.write({name: "1"}, folder)
    code.git("-C", folders["merge"], "merge", "other", check=False)
    code.git("-C", folders["rebase"], "rebase", "other", check=False)
    code.git("-C", folders["bisect"], "bisect", "start")
    code.git("worktree", "lock", folders["locked"])
    (code.path / ".git/worktrees/index/index.lock").touch()
    places = [*folders.values(), code.path / ".git/worktrees"]
    before = everything_in(*places)
    code.unchecked()

    report = code.publish()

    assert everything_in(*places) == before
    assert code.left_out(report).keys() == folders.keys()
    assert [branch["name"] for branch in report["published"]] == ["other"]
    assert (code.path / "a.txt").read_text() == "other\n"


def test_the_persons_hooks_have_their_say(code):
    code.hook("pre-commit", "! git diff --cached --name-only | grep forbidden")
    code.hook("commit-msg", 'printf "\\nReviewed: yes\\n" >> "$1"')
    linked = code.worktree("linked")
    code.write({"forbidden": "1"}, linked)
    code.write({"fine": "1"})
    code.unchecked()

    report = code.publish()

    assert code.added() == {"fine"}
    assert "Reviewed: yes" in code.there("log", "-1", "main")
    assert "pre-commit hook" in code.left_out(report)["linked"]
    assert code.git("-C", linked, "status", "-s") == "?? forbidden"
    code.hook("pre-commit", "git add -A")
    code.write({".env": "PASSWORD=1"}, linked)
    assert "Everything there was to publish was left out" in code.refusal()
    assert code.git("-C", linked, "status", "-s") == "?? .env\n?? forbidden"


def test_what_is_staged_or_committed_during_the_capture_survives(code):
    linked = code.worktree("linked")
    code.write({"a.txt": "first\n"})
    code.write({"b.txt": "first\n"}, linked)
    meanwhile = """unset GIT_INDEX_FILE; test -e once.log && exit; touch once.log
    if grep -q first a.txt; then echo only staged > a.txt; git add a.txt; echo last > a.txt
    else touch own; git add own; git -c user.name=P -c user.email=p@example.com commit -qm Own; fi"""
    code.hook("pre-commit", meanwhile)
    code.unchecked()

    code.publish()

    assert "+only staged" in code.there("log", "-p", "main")
    assert [code.there("show", f"main:{name}.txt") for name in "ab"] == ["last", "first"]
    assert code.added() == {"own"}
