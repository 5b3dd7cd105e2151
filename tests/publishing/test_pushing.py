"""What is merged, checked, searched and pushed, and what is refused."""

import re
import subprocess

from tests.support.sandboxing import needs_sandbox
from tests.support.user import COMMAND, until

TOKEN = "ghp_" + "a1B2" * 9


def private_key(body):
    """All of one type open with the same line."""
    label = "OPENSSH PRIVATE KEY-----"
    return f"-----BEGIN {label}\n{'b3Bl' * 16}\n{body * 16}\n-----END {label}\n"


def test_a_bad_branch_is_left_out_and_the_rest_goes_on(code):
    code.branch("clash", {"a.txt": "theirs\n"})
    code.branch("red", {"broken": "1"})
    code.branch("leak", {"key": TOKEN}, {"key": "gone"})
    code.branch("on-leak", {"innocent": "1"}, start="leak")
    code.branch("env", {".env": "PASSWORD=x"})
    code.branch("said")
    message = code.git("commit-tree", "-p", "main", "-m", f"Use {TOKEN}", "main^{tree}")
    code.git("branch", "-f", "said", message)
    for name in ("one", "two"):
        code.branch(name, {name: "1"})
    code.commit({"a.txt": "mine\n"})

    report = code.publish()

    why = code.left_out(report)
    assert code.added() == {"one", "two"}
    assert why.keys() == {"clash", "red", "leak", "on-leak", "env", "said"}
    assert "conflict in a.txt" in why["clash"]
    assert "test ! -e broken" in why["red"]
    assert all("a GitHub token" in why[name] for name in ("leak", "on-leak", "said"))
    assert TOKEN not in str(report) + code.there("log", "-p", "--all")


def test_a_branch_that_was_squashed_or_rebased_in_is_not_merged_again(code):
    code.branch("squashed", {"kept": "1"}, {"dropped": "1"})
    code.branch("rebased", {"first": "1"}, {"second": "1"})
    code.branch("half", {"same": "1"}, {"more": "1"})
    code.commit({"same": "1"})
    code.git("cherry-pick", "main..rebased")
    code.git("rm", "-q", "second")
    code.git("commit", "-qm", "Drop one")
    clone = code.colleague({"kept": "1", "dropped": "1"})
    code.git("-C", clone, "rm", "-q", "dropped")
    code.git("-C", clone, "commit", "-qm", "Drop one")
    code.git("-C", clone, "push", "-q")
    code.unchecked()

    report = code.publish()

    assert code.added() == {"kept", "first", "same", "more"}
    skipped = {note.partition(":")[0] for note in report["notes"]}
    assert skipped == {"Skipped squashed", "Skipped rebased"}


def test_a_secret_in_the_main_line_stops_everything_until_it_is_marked(code, user):
    code.branch("side", {"side": "1"})
    code.git("merge", "-q", "--no-ff", "--no-commit", "side")
    code.commit({"key": TOKEN})
    code.commit({"key": "gone"})
    code.unchecked()
    error = code.publish(code=1)["error"]
    assert "key:1: this looks like a GitHub token" in error
    assert code.added() == set()
    user.settings(not_secrets=re.findall(r"\((s\w{8})\)", error))
    code.publish()
    assert code.added() == {"side", "key"}


def test_a_secret_that_the_remote_has_holds_nothing_back(code, user):
    code.commit({"key": TOKEN, ".env": "A=1", "sample": private_key("AAAA")})
    code.git("push", "-q", "origin", "main")
    code.write({"key": f"{TOKEN}\nmore", ".env": "A=2", "sample": private_key("AAAA") + "more"})
    code.write({"real": private_key("BBBB"), "both": private_key("AAAA") + private_key("BBBB")})
    code.unchecked()
    assert code.left_out(code.publish()).keys() == {"code/real", "code/both"}
    assert code.there("show", "main:.env") == "A=2"
    code.git("init", "-q", "--bare", public := user.home / "public.git")
    code.git("config", "remote.origin.pushurl", public)
    assert "must be rewritten" in code.refusal()


def test_a_late_change_that_fails_is_kept_and_a_failing_main_line_stops_everything(code):
    code.hook("pre-push", "touch broken; echo mine > a.txt")
    code.write({"first": "1"})
    assert "itself fails" in code.left_out(code.publish())["What arrived meanwhile"]
    assert (code.path / "broken").exists()
    code.branch("good", {"good": "1"})
    assert "Nothing was pushed. main itself fails." in code.refusal()
    code.git("-C", code.colleague({"a.txt": "theirs\n"}), "push", "-q")
    assert "conflict in a.txt" in code.refusal()
    assert code.added() == {"first"}
    assert (code.path / "a.txt").read_text() == "mine\n"


@needs_sandbox
def test_checks_run_in_the_sandbox_after_the_setup_on_all_of_a_sparse_partial_clone(code, user):
    code.commit({"far/away": "1"})
    code.git("push", "-q", "origin", "main")
    code.there("config", "uploadpack.allowFilter", "true")
    clone = user.home / "sparse"
    code.git("clone", "-q", "--sparse", "--filter=blob:none", code.remote.as_uri(), clone)
    check = f"ls built new far/away && test ! -e debug.log && test ! -e {clone}"
    code.describe(path="~/sparse", setup=["touch built"], checks=[check])
    code.write({"new": "1", "debug.log": "1"}, clone)
    code.publish("Calc")
    assert code.added() == {"far/away", "new"}
    assert not (clone / "far").exists()


def test_a_remote_that_moves_is_checked_again_and_there_is_exactly_one_second_pass(code):
    clone = code.colleague({"theirs": "1"})
    arrive = "if git cat-file -e HEAD:second; then touch third; else touch second; fi"
    code.hook("pre-push", f"git -C {clone} push -q; {arrive}")
    code.write({"first": "1"})
    assert code.publish()["check_runs"] == 3
    assert code.added() == {"first", "theirs", "second"}
    assert code.git("status", "-s") == "?? third"


def test_one_publish_at_a_time_and_a_killed_one_is_carried_on(code, user):
    code.branch("side", {"side": "1"})
    code.write({"new": "1"})
    code.unchecked()
    code.hook("pre-push", "touch waiting.log; until test -e go.log; do sleep 0.05; done; false")
    with subprocess.Popen([COMMAND, "publish"], cwd=user.vault, env=user.env) as first:
        try:
            until((code.path / "waiting.log").exists)
            assert "Another publish" in code.refusal()
        finally:
            first.kill()
            code.write({"go.log": ""})
    (code.path / ".git/hooks/pre-push").unlink()
    code.publish()
    assert code.added() == {"side", "new"}


def test_a_shallow_detached_clone_with_no_project_note(code, user):
    code.commit({"second": "1"})
    code.git("push", "-q", "origin", "main")
    clone = user.home / "shallow"
    code.git("clone", "-q", "--depth=1", code.remote.as_uri(), clone)
    code.git("-C", clone, "switch", "-q", "--detach")
    code.write({"broken": "1"}, clone)
    assert "No checks were run" in user.run("publish", clone).stdout
    assert code.added() == {"second", "broken"}


def test_the_projects_branch_is_made_on_the_remote_that_git_would_push_to(code, user):
    code.git("clone", "-q", "--bare", code.remote, fork := user.home / "fork.git")
    code.git("remote", "add", "fork", fork)
    code.branch("next", {"next": "1"})
    code.git("config", "remote.pushDefault", "fork")
    code.describe(branch="next")
    user.run("publish", "Calc")
    assert code.git("-C", fork, "rev-parse", "next") == code.git("rev-parse", "next")
    assert (code.added(), code.there("branch")) == (set(), "* main")
    code.git("config", "branch.main.pushRemote", "origin")
    code.unchecked()
    assert code.publish()["remote"] == "origin"
    assert code.added() == {"next"}
    assert code.git("-C", fork, "rev-parse", "main") == code.there("rev-parse", "main^")


def test_refusals_name_the_cause(code, user):
    code.write({"new": "1"})
    code.unchecked()
    assert "hivevault sync" in code.refusal(user.vault)
    code.git("init", "-q", user.home / "empty")
    assert "no commits" in code.refusal(user.home / "empty")
    code.git("config", "remote.pushDefault", "typo")
    assert "remote.pushdefault is not the name of a remote" in code.refusal()
    code.git("config", "--unset", "remote.pushDefault")
    code.git("remote", "set-url", "origin", user.home / "gone.git")
    assert "cannot be reached" in code.refusal()
    code.git("remote", "remove", "origin")
    assert "git remote add" in code.refusal()
    assert code.git("status", "-s") == "?? new"
    code.git("remote", "add", "elsewhere", code.remote)
    code.hook("pre-receive", "echo main is protected; false", code.remote)
    assert "main is protected" in code.refusal()
    user.write("Hive/Projects/Calc.md", "---\npath: [\n---\n")
    assert "checks cannot be read" in code.refusal()
