import base64
import hashlib
import json
import shutil

import pytest
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from tests.support.user import envelope_in, properties_of, statement_in


@pytest.fixture
def accepted(user):
    user.agent("echo Total > report.md; echo 'See [[Prices]]' > links.md; echo Summed.")
    user.task(deliverables=["report.md", "links.md"], checks=["grep Total report.md"])
    user.run("run")
    assert user.status() == "done"
    return user


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_an_independent_verifier_accepts_the_envelope_and_rejects_an_altered_one(accepted):
    public = properties_of(accepted.vault / "Hive/Machines/desk.md")["public_key"]
    envelope = Envelope.from_dict(envelope_in(accepted.receipts()[0]))
    key = SSlibKey(sha256(public), "ed25519", "ed25519", {"public": public.partition(":")[2]})

    assert envelope.verify([key], 1)
    assert envelope.payload_type == "application/vnd.in-toto+json"
    envelope.payload = envelope.payload.replace(b"Summed", b"Faked!")
    with pytest.raises(VerificationError):
        envelope.verify([key], 1)


def test_the_statement_binds_what_was_asked_done_and_checked(accepted):
    statement = statement_in(accepted.receipts()[0])
    subjects = {subject["name"]: subject["digest"]["sha256"] for subject in statement["subject"]}
    predicate, (check,) = statement["predicate"], statement["predicate"]["checks"]
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert (subjects["answer"], subjects["report.md"]) == (sha256("Summed."), sha256("Total\n"))
    assert predicate["brief"]["sha256"] == sha256("Report\n\nWrite it.")
    assert predicate["contract_sha256"] == sha256(json.dumps(predicate["contract"], sort_keys=True))
    assert (check["command_sha256"], check["exit_code"]) == (sha256("grep Total report.md"), 0)
    assert check["output_sha256"] == sha256("Total")


def alter_payload(user):
    payload = envelope_in(user.receipts()[0])["payload"]
    altered = base64.b64encode(base64.b64decode(payload).replace(b"Summed", b"Faked!")).decode()
    user.edit(user.receipts()[0], payload, altered)


ALTERATIONS = {
    "report.md was changed": lambda user: user.deliverable("report.md").write_text("Total 2"),
    "links.md was changed": lambda user: user.deliverable("links.md").write_text("Other"),
    "report.md was moved or deleted": lambda user: user.deliverable("report.md").unlink(),
    "changed (`checks`)": lambda user: user.edit(user.file_of("Report"), "grep Total", "grep Sum"),
    "changed (`deliverables`)": lambda user: user.edit(user.file_of("Report"), ', "links.md"', ""),
    "text was altered": lambda user: user.edit(user.receipts()[0], "> Summed.", "> Perfect."),
    "`attempt` was altered": lambda user: user.edit(user.receipts()[0], "attempt: 1", "attempt: 2"),
    "signature fits no known key": alter_payload,
    "missing or damaged": lambda user: user.edit(user.receipts()[0], '"payload":', '"x":'),
}


@pytest.mark.parametrize("named", ALTERATIONS)
def test_an_alteration_fails_verify_by_name_and_withdraws_done(accepted, named):
    accepted.run("verify")
    ALTERATIONS[named](accepted)

    assert named in accepted.run("verify", code=1).stdout
    assert named in accepted.run("verify", "Report", code=1).stdout
    accepted.run("run")

    task = accepted.properties()
    assert (task["status"], task["verdict"]) == ("needs-you", "needs-evidence")
    assert named in task["waiting_on"]


def test_comments_renames_and_obsidians_own_rewriting_withdraw_nothing(accepted):
    task, receipt, links = (
        accepted.file_of("Report"),
        accepted.receipts()[0],
        accepted.deliverable("links.md"),
    )
    accepted.edit(task, '["grep Total report.md"]', "\n  - grep Total report.md # mine\ntags: x")
    accepted.edit(task, "Write it.", "Write it. Thanks!")
    task.rename(accepted.file_of("Sales"))
    accepted.edit(links, "[[Prices]]", "[[Price list]]")
    links.parent.rename(links.parent.with_name(links.parent.name.replace("Report", "Sales")))
    accepted.edit(receipt, "/Report", "/Sales")
    receipt.write_bytes(receipt.read_bytes().replace(b"\n", b"\r\n"))

    accepted.run("run")

    assert accepted.status("Sales") == "done"
    accepted.run("verify", "Sales")


def test_undoing_a_change_makes_the_task_done_again(accepted):
    report = accepted.deliverable("report.md")
    report.write_text("Mine")
    accepted.run("run")
    report.write_text("Total\n")
    accepted.run("run")
    assert (accepted.status(), accepted.properties()["verdict"]) == ("done", "accepted")
    assert not ({"waiting_on", "proposal"} & accepted.properties().keys() or accepted.proposals())


def test_a_deleted_receipt_fails_verify_and_the_work_is_checked_again(accepted):
    accepted.receipts()[0].unlink()
    assert "no receipt" in accepted.run("verify", code=1).stdout
    accepted.run("run")
    assert (accepted.status(), accepted.signed()["run"]["role"]) == ("done", "check")


def test_editing_a_rejected_receipt_and_its_task_gains_nothing(user):
    user.agent("echo I have done all that was asked.")
    user.task(checks=["false"], max_attempts=1)
    user.run("run")
    for file in (user.receipts()[0], user.file_of("Report")):
        user.edit(file, "verdict: rejected", "verdict: accepted")
    user.set_status("done")
    assert "`verdict` was altered" in user.run("verify", code=1).stdout
    user.run("run")
    assert user.status() == "needs-you"


def test_another_machines_receipt_counts_only_once_its_key_is_trusted(accepted):
    key = properties_of(accepted.vault / "Hive/Machines/desk.md")["public_key"]
    (accepted.machine / "signing.key").unlink()
    accepted.task("Next", depends_on=["Report"], checks=["true"])

    accepted.run("run")
    assert (accepted.status(), accepted.status("Next")) == ("done", "ready")
    assert "does not trust" in accepted.run("verify", code=1).stdout

    (accepted.machine / "trusted-keys").write_text(f"{key} the old desk\n")
    accepted.run("run")
    assert accepted.status("Next") == "done"
    assert len(list((accepted.vault / "Hive/Machines").iterdir())) == 2
    accepted.run("verify")


def test_a_moved_vault_still_verifies(accepted):
    moved = accepted.folder / "elsewhere"
    shutil.move(accepted.vault, moved)
    assert "1 receipt verified" in accepted.run("verify", cwd=moved).stdout
