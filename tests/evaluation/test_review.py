import pytest

from tests.support.sandboxing import needs_sandbox

AXES = ("design", "originality", "craft", "functionality")


def scores(**low):
    return {axis: {"score": low.get(axis, 0.9), "evidence": f"I saw its {axis}"} for axis in AXES}


@pytest.fixture
def worker(user):
    user.agent("cat > brief.txt; echo Honey > out.md; echo Made it.")
    return user


@needs_sandbox
def test_the_reviewer_sees_the_real_work_and_can_change_nothing(worker):
    worker.agent("echo I am no reviewer.", name="Abe")
    worker.reviewer(
        before="cat >&2; cat out.md >&2; echo $HIVEVAULT_ROLE >&2; touch x 2>/dev/null && exit 1"
    )
    worker.task(
        body="Sell honey.",
        assignee="Ada",
        deliverables=["out.md"],
        checks=["test -s out.md"],
        review=True,
    )

    worker.run("run")

    assert worker.status() == "done"
    assert (worker.signed()["review"]["agent"], worker.signed()["review"]["confidence"]) == (
        "Rita",
        0.9,
    )
    (note,) = worker.records("Runs", "Review of")
    for seen in ("Sell honey.", "test -s out.md", "Honey\n> review", "Made it."):
        assert seen in note.read_text()


@pytest.mark.parametrize(
    ("reply", "verdict", "attempts"),
    [
        ({"scores": scores()}, "accepted", 1),
        ({"scores": scores(craft=0.7)}, "rejected", 2),
        ({"scores": scores(design=0.73, craft=0.73, functionality=0.73)}, "rejected", 2),
        ({"verdict": "reject"}, "rejected", 2),
        ({"verdict": "abstain"}, "abstained", 1),
        ({"scores": scores(), "confidence": 0.2}, "abstained", 1),
        ({"scores": scores(craft=9)}, "evaluation-error", 1),
        ({"scores": {**scores(), "craft": {"score": 1}}}, "evaluation-error", 1),
        ({"verdict": "looks good"}, "evaluation-error", 1),
        ({"scores": scores(), "before": "exit 3"}, "evaluation-error", 1),
        ({"scores": scores(), "before": 'echo \'{"verdict": "reject"}\''}, "evaluation-error", 1),
        ({"scores": scores(), "before": "echo 'Here {it} is:'"}, "accepted", 1),
    ],
)
def test_a_review_under_the_default_rubric(worker, reply, verdict, attempts):
    worker.reviewer(**reply)
    worker.loop(rubric="default", max_attempts=2)
    worker.task(loop="[[Loop]]", deliverables=["out.md", "brief.txt"])
    worker.run("run")
    assert (worker.properties()["verdict"], len(worker.receipts())) == (verdict, attempts)
    assert ("I read it" in worker.deliverable("brief.txt").read_text()) == (attempts > 1)
    worker.run("verify")


def test_a_reviewer_cannot_outvote_a_failed_check(worker):
    worker.reviewer()
    worker.task(checks=["false"], review=True, max_attempts=1)
    worker.run("run")
    assert (worker.properties()["verdict"], worker.signed()["review"]) == ("rejected", None)


def test_an_agent_never_reviews_its_own_work_not_even_in_a_later_check(user):
    user.reviewer(before="touch out.md")
    user.task("Deploy the site", assignee="Rita", deliverables=["out.md"])
    user.run("run")
    user.set_status("done", "Deploy the site")
    user.run("run")
    assert [user.signed()["verdict"], user.signed()["review"]] == ["needs-evidence", None]

    user.reviewer(name="Sam")
    user.set_status("done", "Deploy the site")
    user.run("run")

    assert (user.status("Deploy the site"), user.signed()["review"]["agent"]) == ("done", "Sam")
    assert not user.proposals()


def test_a_renamed_worker_does_not_become_its_own_reviewer(user):
    worker = user.reviewer(before="touch out.md", name="Ada")
    user.task(assignee="Ada", deliverables=["out.md"], review=True)
    user.run("run")
    worker.rename(worker.with_name("Ada2.md"))
    user.edit(user.file_of("Report"), '"Ada"', "Ada2")
    user.set_status("done")
    user.run("run")
    assert (user.status(), user.signed()["review"]) == ("needs-you", None)


def test_the_reviewer_does_not_get_the_workers_keys(user):
    user.env["API_KEY"] = "a-secret-value"
    user.agent("echo $API_KEY > .env; touch out.md helper", env=["API_KEY"])
    user.reviewer(before="test -e helper -a ! -e .env || exit 1")
    user.task(deliverables=["out.md"], review=True)
    user.run("run")
    assert user.status() == "done"
