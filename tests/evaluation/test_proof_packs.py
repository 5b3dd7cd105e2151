import shutil

import pytest

from tests.support.projects import FIX, Repository


@pytest.fixture
def sender(user):
    Repository(user).attempt(FIX, "Code")
    user.agent("echo '<b>Total</b>' > out.md")
    user.task(assignee="Ada", deliverables=["out.md"], checks=["true"])
    user.task("Chore", status="done")
    user.task("Fails", assignee="Ada", checks=["false"], max_attempts=1)
    user.run("run")
    return user


def elsewhere(user, *arguments, code=0):
    """On a machine that has neither the vault nor its keys."""
    user.env["HIVEVAULT_HOME"] = str(user.folder / "other machine")
    return user.run("verify", *arguments, cwd=user.folder, code=code).stdout


@pytest.mark.parametrize("name", ["pack", "pack.zip"])
def test_a_pack_verifies_without_the_vault_and_lists_its_gaps(sender, name):
    made = sender.run(
        "proof", "Report", "Code", "Chore", "Fails", "-o", sender.folder / name
    ).stdout
    assert "already exists" in sender.run("proof", "-o", sender.folder / name, code=1).stderr
    shutil.rmtree(sender.vault)

    said = elsewhere(sender, name)

    for line in (
        "Report: accepted",
        "Chore: no receipt",
        "gap: It was not accepted",
        "does not know that key",
    ):
        assert line in said
    assert "does not know" not in elsewhere(sender, name, "--key", made.split()[-1])
    assert "which you did not name" in elsewhere(sender, name, "--key", "ed25519:00", code=1)


def test_any_change_to_a_pack_is_named(sender):
    pack = sender.folder / "pack"
    sender.run("proof", "-o", pack)
    assert "+    return a + b" in next(pack.glob("tasks/Code*/changes.patch")).read_text()
    for pattern in ("*/*/outputs/*", "*/*/changes.patch", "*/Report*/receipt.md", "README.md"):
        file = next(pack.glob(pattern))
        original = file.read_bytes()
        file.write_bytes(original + b"!")
        assert f"{file.name} was changed" in elsewhere(sender, "pack", code=1)
        file.write_bytes(original)
    (pack / "extra.txt").touch()
    assert "extra.txt was added" in elsewhere(sender, "pack", code=1)
    (pack / "manifest.json").write_text("[]")
    assert "damaged" in elsewhere(sender, "pack", code=1)


def test_an_output_that_has_changed_is_left_out_and_listed(sender):
    sender.deliverable("out.md.original").write_text("Other")
    assert (
        "out.md is left out" in sender.run("proof", "Report", "-o", sender.folder / "pack").stdout
    )
    assert not list(sender.folder.glob("pack/*/*/outputs/*"))
