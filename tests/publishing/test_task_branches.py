"""Of the work of tasks, only what was accepted is published."""

from tests.support.user import properties_of


def branch_of(code, title="report"):
    return code.git("branch", "--list", "--format=%(refname:short)", f"hivevault/{title}-*")


def test_accepted_work_is_published_exactly_unless_rejected_or_its_receipt_altered(code, user):
    code.attempt("touch rejected", title="Third")
    user.tick("merge", "Reject")
    assert "You rejected" in code.left_out(code.publish(code=1))[branch_of(code, "third")]
    code.attempt("touch accepted")
    code.attempt("touch second", title="Second")
    proposals, receipt = user.proposals(), user.receipts("Second")[-1]
    branch, second, third = (branch_of(code, title) for title in ("report", "second", "third"))
    user.edit(receipt, "machine: desk", "machine: other")
    code.git("switch", "-q", branch)
    code.commit({"added-later": "1"})
    code.git("switch", "-q", "main")
    code.unchecked()

    why = code.left_out(code.publish())

    assert code.added() == {"accepted"}
    assert why.keys() == {branch, second, third}
    assert "does not verify" in why[second]
    assert "You rejected" in why[third]
    user.edit(receipt, "machine: other", "machine: desk")
    code.git("branch", "mine", branch)
    code.publish()
    assert code.added() == {"accepted", "second", "added-later"}
    assert [properties_of(file)["status"] for file in proposals] == ["applied"] * 2
    assert (branch_of(code), branch_of(code, "second")) == (branch, "")
    user.run("run")
    assert (user.proposals(), user.status()) == ([], "done")


def test_work_that_was_not_accepted_gets_out_only_once_overridden_and_approved(code, user):
    code.unchecked()
    code.attempt("touch failed", checks=["false"])
    branch = branch_of(code)
    code.branch("on-top", {"mine": "1"}, start=branch)
    code.branch("picked", {"other": "1"})
    code.git("switch", "-q", "picked")
    code.git("cherry-pick", branch)
    code.git("switch", "-q", "main")
    code.branch("hivevault/unknown", {"unknown": "1"})
    code.git("branch", "copy", "hivevault/unknown")
    code.git("branch", "-m", branch, "renamed")
    loose = code.worktree("loose", "--detach")
    code.git("-C", loose, "switch", "-q", "--detach", "renamed")
    code.write({"edit": "1"}, loose)
    code.write({"good": "1"})

    left_out = code.left_out(code.publish())

    assert code.added() == {"good"}
    assert left_out.keys() == {"on-top", "picked", "hivevault/unknown", "copy", "renamed", "loose"}
    code.hook("pre-push", "true")
    assert "outside the sandbox" in code.refusal(cwd=loose)
    code.git("merge", "-q", "renamed")
    assert "not accepted" in code.refusal()
    assert code.added() == {"good"}

    code.git("reset", "-q", "--hard", "origin/main")
    code.git("worktree", "remove", "--force", loose)
    code.git("branch", "-D", "on-top", "picked", "hivevault/unknown", "copy")
    code.git("branch", "-m", "renamed", branch)
    user.set_status("done")
    user.run("run")
    user.tick("override")
    user.run("run")
    assert "overridden" in code.left_out(code.publish(code=1))[branch]
    user.tick("merge")
    user.run("run")
    assert "overridden" in code.publish()["notes"][0]
    assert code.added() == {"good", "failed"}


def test_a_failed_attempt_goes_out_only_beneath_the_accepted_one(code):
    command = "if test -e first; then touch second; else touch first; fi"
    code.unchecked()
    code.attempt(command, checks=["test -e second"], max_attempts=2)
    code.git("branch", "early", f"{branch_of(code)}^")
    code.git("branch", "-m", branch_of(code), "late")
    assert [branch["name"] for branch in code.publish()["published"]] == ["late"]
    assert code.added() == {"first", "second"}
