"""Work goes to the machine that has what it needs, and a reviewer elsewhere gets the output."""

import io
import tarfile

import pytest

from hivevault.errors import Refusal
from hivevault.evaluation import parcel
from tests.support.fleet import accepted
from tests.support.projects import FAULTY, FIX, Repository
from tests.support.user import ANSWER, note_text, properties_of

WORK = f"echo Total > report.md; echo draft > notes.txt; ln -sf notes.txt link; {ANSWER}"


def why(machine, title="Report"):
    return machine.json("why", title)["reason"]


def run(*machines):
    """Gives all that they said."""
    done = [machine.run("run") for machine in machines]
    return "".join(each.stdout + each.stderr for each in done)


def parcels(fleet):
    return [
        ref for ref in fleet.git("for-each-ref", "--format=%(refname)").split() if "parcel" in ref
    ]


def reviewer_on_server(user, **options):
    user.edit(user.reviewer(**options), "runtime:", "machine: server\nruntime:")


def project(user):
    return Repository(
        user, {"calc.py": FAULTY, "other.txt": "private"}, ["grep -q 'a + b' calc.py"]
    )


def test_work_waits_quietly_for_the_machine_that_can_run_it(user, fleet):
    user.agent(ANSWER, machine="server")
    user.agent(ANSWER, name="Bob", env=["NOBODY_HAS_THIS"])
    server = fleet.join("server")
    project(server)
    run(server)
    user.task(assignee="Ada")
    user.task("Code", assignee="Ada", project="Calc")
    assert "Report" not in run(user) and user.runs() == []
    assert "left to server" in why(user) and "left to server" in why(user, "Code")

    user.task("Keyless", assignee="Bob")
    user.task("Astray", machine="sever")
    said = run(user)
    assert (
        "No other machine can run it" in said and "No machine of this vault has that name" in said
    )
    run(server)
    assert [server.status(title) for title in ("Report", "Keyless")] == ["done", "ready"]


def test_what_needs_a_commit_waits_for_the_machine_that_has_it(user, fleet):
    code = project(user)
    user.agent(FIX)
    server = fleet.join("server")
    server.git("clone", "-q", code.path, server.home / "code")
    user.task(project="Calc")
    run(user)
    user.tick("merge")
    user.task("Next", project="Calc", depends_on=["[[Report]]"])
    user.task("Pinned", project="Calc", depends_on=["[[Report]]"], machine="server")
    user.run("sync")

    assert "no machine that can run it has all that" in run(server)
    assert len(server.runs()) == 1 and len(server.proposals()) == 1
    assert all("left to desk" in why(server, title) for title in ("Report", "Next"))

    run(user)
    server.git("pull", "-q", cwd=server.home / "code")
    run(server)
    assert server.statuses() == {"done": 3} and len(server.proposals("applied")) == 1


def test_changes_wait_for_the_commit_and_a_fetched_branch_is_merged_there(user, fleet):
    code = project(user)
    user.agent(FIX)
    server = fleet.join("server")
    server.git("clone", "-q", code.path, server.home / "code")
    user.task(project="Calc")
    user.task("Other", project="Calc")
    run(user)
    for proposal in user.proposals():
        user.edit(proposal, "- [ ] Approve", "- [x] Approve")
    user.edit(user.file_of("Other"), "Write it.\n", "Write it.\nAnd more.\n")
    user.set_status("ready", "Other")
    user.run("sync")
    branch = user.signed("Report")["code"]["branch"]
    server.git("fetch", "-q", "origin", f"{branch}:{branch}", cwd=server.home / "code")
    run(server)
    assert "a + b" in (server.home / "code/calc.py").read_text()
    assert "left to desk: it needs the commit" in why(server, "Other")


def test_after_a_takeover_code_starts_afresh_and_the_silent_run_is_not_running(user, fleet):
    code = project(user)
    user.agent("echo wrong > calc.py")
    server = fleet.join("server")
    server.git("clone", "-q", code.path, server.home / "code")
    user.task(project="Calc", max_attempts=1)
    run(user)
    first, task_id = user.runs()[0], user.properties()["id"]
    silent = {"id": "r-silent0000", "task_id": task_id, "after": first["id"], "claim": "n-gone"}
    silent |= {
        "status": "running",
        "machine": "desk",
        "agent": "[[Ada]]",
        "started": "2999-01-01T00:00:00Z",
    }
    user.write("Hive/Runs/Silent.md", note_text(number=2, attempt=2, **silent))
    user.task(status="working", project="Calc", id=task_id)
    user.agent(f"{FIX}; echo Mended it, as was asked.")
    user.run("sync")

    run(server)

    assert server.status() == "done" and server.runs()[1]["status"] == "running"
    assert "Nothing is running" in (server.vault / "Hive/Home.md").read_text()
    assert server.json("status")["working"] == [] and "Mended it" in server.run("logs").stdout


def test_a_check_waits_for_the_machine_that_has_the_files(user, fleet):
    user.agent(WORK)
    server = fleet.join("server")
    user.task(deliverables=["report.md"], checks=["test -e notes.txt"])
    run(user)
    user.deliverable("report.md").write_text("Edited\n")
    run(user)
    user.tick("recheck")
    user.run("sync")
    run(server)
    assert "left to desk: it needs the files" in why(server)
    run(user)
    assert user.status() == "done"


def test_a_reviewer_elsewhere_rejects_and_then_accepts_exactly_the_output(user, fleet):
    user.agent(f"grep -q 'rejected it' && test -e notes.txt && touch again; {WORK}")
    sees = "grep -q 'all that was asked' && grep -q Total report.md && grep -q draft link"
    rejects = """echo '{"verdict": "reject", "reason": "Once more"}'; exit"""
    reviewer_on_server(user, before=f"{sees} || exit 1; test -e again || {{ {rejects}; }}")
    user.agent(ANSWER, name="Bob", machine="server")
    server = fleet.join("server")
    user.task(deliverables=["report.md"], checks=["test -e notes.txt"], review=True, machine="desk")

    run(user)
    assert "review on server" in why(user) and len(parcels(fleet)) == 1
    run(server)
    assert (server.signed()["verdict"], parcels(fleet)) == ("rejected", [])
    run(user, server, user)

    assert user.status() == "done" and len(accepted(user)) == 1 and parcels(fleet) == []
    assert properties_of(user.receipts()[-1])["machine"] == "server" and user.run("verify")
    assert (user.signed()["review"]["agent"], user.signed()["attempts"]) == ("Rita", [2, 3])
    assert "draft" not in fleet.git("log", "-p", "--all", "--", "Hive/Deliverables")
    assert list(user.machine.glob("vaults/*/parcels/*")) == [] and user.proposals() == []
    user.task("Other")
    user.agent(ANSWER, name="Zoe")
    assert "1 of its last 2 results accepted" in why(user, "Other")


def test_code_is_reviewed_with_no_checkout_and_only_the_change_travels(user, fleet):
    user.settings(sync_every="200ms", ref_prefix="refs/heads/hivevault")
    code = project(user)
    user.agent(FIX)
    reviewer_on_server(user, before="grep -q '^+.*a + b' && grep -q double calc.py || exit 1")
    server = fleet.join("server")
    user.task(project="Calc", review=True)
    run(user)
    sent = fleet.git("show", f"{parcels(fleet)[0]}:parcel.tar")
    assert "a + b" in sent and "private" not in sent

    run(server)
    server.tick("merge")
    run(server, user)

    assert "a + b" in (code.path / "calc.py").read_text() and parcels(fleet) == []
    for machine in (user, server):
        assert "return a * 2" not in machine.git("cat-file", "--batch", "--batch-all-objects")
        machine.git("fsck")


def test_an_untrusted_worker_and_a_swapped_parcel_get_no_review(user, fleet):
    user.agent(WORK, machine="laptop")
    reviewer = user.reviewer()
    user.edit(reviewer, "runtime:", "machine: desk\nruntime:")
    laptop = fleet.join("laptop", trusted=False)
    laptop.task(review=True)
    run(laptop)
    assert "machine trust laptop" in run(user) and len(user.runs()) == 1

    fleet.git("update-ref", parcels(fleet)[0], user.git("rev-parse", "@{upstream}").strip())
    user.run("machine", "trust", "laptop")
    run(user)
    assert "as it was sent" in user.properties()["waiting_on"] and accepted(user) == []

    user.set_status("done")
    run(user, laptop, user)
    assert user.status() == "done" and len(accepted(user)) == 1


def test_a_secret_is_not_sent_and_work_done_offline_is_sent_later(user, fleet):
    user.agent(f"{WORK}; test $HIVEVAULT_TASK = Report || printf ghp_%036d 7 > key")
    reviewer_on_server(user)
    server = fleet.join("server")
    user.task(review=True, machine="desk")
    user.task("Leaky", review=True, machine="desk")
    with fleet.offline(user):
        run(user)
    assert "key:1: this looks like a GitHub token" in user.properties("Leaky")["waiting_on"]
    run(user)
    assert len(parcels(fleet)) == 1
    run(server)
    assert (server.status(), server.signed("Report")["attempts"]) == ("done", [1, 3])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("work/../out", tarfile.REGTYPE),
        ("/out", tarfile.REGTYPE),
        ("work/.Git/config", tarfile.REGTYPE),
        ("work/hard", tarfile.LNKTYPE),
        ("work/pipe", tarfile.FIFOTYPE),
    ],
)
def test_a_parcel_writes_nothing_outside_its_folder(tmp_path, name, kind):
    packed, target = io.BytesIO(), tmp_path / "target"
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for each in [("work/up", tarfile.SYMTYPE), ("work/up/out", tarfile.REGTYPE), (name, kind)]:
            member = tarfile.TarInfo(each[0])
            member.type, member.linkname = each[1], ".."
            tar.addfile(member)
    target.mkdir()
    with pytest.raises(Refusal, match="no plain file"):
        parcel.unpack(packed.getvalue(), target)
    assert list(tmp_path.iterdir()) == [target]


def test_home_shows_a_conflict_alike_on_every_machine(user, fleet):
    user.task(status="ideas", priority="normal")
    server = fleet.join("server")
    user.task(status="ideas", priority="low")
    server.task(status="ideas", priority="high")
    fleet.sync()
    run(user, server)
    home, other = ((machine.vault / "Hive/Home.md").read_text() for machine in (user, server))
    assert home == other and "Report]]: It was changed in two places at once" in home


def test_a_note_that_is_not_synced_stays_out_of_what_is_sent_for_review(user, fleet):
    user.agent(WORK)
    reviewer_on_server(user)
    user.write("Diary.md", "Dear diary")
    user.write("Hive/Sources/Prices.md", "Beans cost two")
    fleet.join("server")
    user.task(body="See [[Diary]] and [[Prices]].", deliverables=["report.md"], review=True)
    run(user)
    sent = fleet.git("show", f"{parcels(fleet)[0]}:parcel.tar")
    assert "Beans cost two" in sent and "Dear diary" not in sent
