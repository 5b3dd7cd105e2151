"""How the notes of a run and its receipt read."""

import re

from hivevault.vault.inert import JOINER
from hivevault.vault.links import best_match
from hivevault.vault.markdown import link_targets
from tests.support.user import properties_of


def body_of(file):
    return file.read_text().split("---\n", 2)[2].strip()


def links_in(user, file):
    """Where each label leads."""
    paths = [str(found.relative_to(user.vault)) for found in user.vault.glob("Hive/**/*.*")]
    links = re.findall(r"\[\[(.*?)\|(.*?)\]\]", body_of(file))
    return {label: user.vault / best_match(target, "", paths) for target, label in links}


def test_the_result_comes_first_and_the_notes_link_to_each_other(user):
    ada = user.agent("echo Total > report.md; echo Summed.", cost_per_run=0.25)
    rita = user.reviewer()
    task = user.task(deliverables=["report.md"], checks=["cat report.md"], review=True)
    user.run("run")
    (work,), (review,) = user.records("Runs", "Report"), user.records("Runs", "Review")
    (receipt,) = user.receipts()

    for note in (work, review, receipt):
        assert body_of(note).startswith("> [!success] Accepted")
        assert not re.search(r"[0-9a-f]{16}", body_of(note).partition("Signed statement")[0])
    shared = {"Report": task, "the receipt": receipt}
    assert links_in(user, work) == {"Ada": ada, "the review": review, **shared}
    assert links_in(user, review) == {"Rita": rita, "the work": work, **shared}
    made = user.deliverable("report.md")
    assert links_in(user, receipt) == {"its task": task, "its run": work, "report.md": made}
    assert properties_of(receipt)["agent"] == "[[Hive/Agents/Ada|Ada]]"
    assert properties_of(review)["task"] == "[[Hive/Tasks/Report|Report]]"
    assert "It used $0.25." in body_of(work)
    assert set(re.findall(r"\[!\w+\](.)", body_of(receipt).partition("## Evidence")[2])) == {"-"}

    task.rename(user.file_of("Sums"))
    user.edit(receipt, "[[Hive/Tasks/Report|its task]]", "[[Sums|its task]]")
    user.run("verify")


def test_an_agent_can_neither_embed_nor_link_a_note_in_a_run_or_receipt(user):
    user.write("Diary.md", "Private")
    words = "See ![[Diary]], [[Diary]], ![scan](Diary.png) and [it](Diary.md)."
    user.agent(f"echo '{words}'; echo '{words}' >&2")
    user.task(checks=[f"echo '{words}'"])
    user.run("run")
    for note in (*user.records("Runs", "Report"), *user.receipts()):
        prose = body_of(note).partition("Signed statement")[0]
        assert words in prose.replace(JOINER, "")
        assert not [target for target in link_targets(prose) if "Diary" in target]
    user.run("verify")


def test_what_failed_is_unfolded_and_ahead_of_what_passed(user):
    user.agent("echo I have done all that was asked.")
    user.task(checks=["echo fine", "echo no total; false"], max_attempts=1)
    user.run("run")

    evidence = body_of(user.receipts()[0]).partition("## Evidence")[2]
    assert re.findall(r"\[!\w+\].", evidence)[:2] == ["[!failure] ", "[!success]-"]
