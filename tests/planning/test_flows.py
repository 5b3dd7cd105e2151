"""A flow takes a task through steps, approvals and branches, and is bounded."""

import pytest

from tests.support.automations import tasks_of
from tests.support.plans import AXES, crew
from tests.support.user import ANSWER, note_text

FILES = (
    "cat > brief.txt; for f in research content review final critique; do cp brief.txt $f.md; done"
)


def flow(user, body, **properties):
    user.write("Hive/Flows/Way.md", note_text(body, **properties))
    user.task("Post", "Write about bees.\n", flow="Way")


def steps(user):
    return user.properties("Post")["flow_steps"]


@pytest.fixture
def shipped(user):
    """Its critic gives a low score at step 3, and a high one later."""
    crew(user, f"{FILES}; echo I did this step, from the Facts.md that I was given.")
    user.write("Facts.md", "Bees dance.")
    review = user.reviewer(scores={axis: {"score": 0.9, "evidence": "seen"} for axis in AXES})
    critic = f'[ $HIVEVAULT_ROLE = work ] && {{ {FILES}; case \\"$HIVEVAULT_TASK\\" in *3*) echo SCORE: 0.4;; *) echo \\"**Score:** 0.9\\";; esac; exit; }};'
    user.edit(review, 'command: "', f'command: "{critic} ')


def test_research_draft_publish_goes_round_once_and_waits_for_approval(user, shipped):
    user.task("Post", "Write about bees, from [[Facts]].\n", flow="research-draft-publish")
    user.run("run")
    assert steps(user) == [*["Research", "Draft", "Review"] * 2, "Prepare", "Approve"]
    assert "Rita" in user.runs("Post 3")[0]["agent"] and user.status("Post") == "needs-you"
    assert "final.md" in user.proposal("step").read_text()
    before = user.snapshot()
    user.run("run")
    assert user.snapshot() == before
    user.tick("step")
    user.run("run")
    assert user.statuses() == {"done": 8} and len(user.properties("Post")["parts"]) == 4
    final = user.deliverable("final.md").read_text()
    assert (
        "Write about bees" in final and "Post 5 Draft/content.md" in final and "Post 2" not in final
    )
    user.run("check")
    user.run("verify")


def test_research_write_critique_is_linear(user, shipped):
    user.task("Post", "Write about bees, from [[Facts]].\n", flow="research-write-critique")
    user.run("run")
    assert user.statuses() == {"done": 4} and steps(user) == ["Research", "Write", "Critique"]
    picture = user.vault / f"{user.properties('Post')['visual_plan'][2:].partition('|')[0]}.md"
    assert 'n1 -->|"success"| n2' in picture.read_text()


def test_a_failure_takes_its_branch_and_the_next_step_is_told(user):
    user.agent(f"cat > brief.txt; {ANSWER}")
    flow(
        user,
        "## Try\n- checks: `false`\n- max attempts: 1\n- on success: done\n- on failure: [[#Mend]]\n\n## Mend\n- deliverables: brief.txt\n\n- Note: be brief\n",
    )
    user.run("run")
    assert user.statuses() == {"done": 2, "archived": 1}
    brief = user.deliverable("brief.txt").read_text()
    assert "The step before this one failed" in brief and "- Note: be brief" in brief


@pytest.mark.parametrize(
    "said", ["Nothing to say about a score.", "It is poor, and so my\nSCORE: 3/10"]
)
def test_a_result_that_matches_no_branch_stops_for_the_person(user, said):
    user.agent(f"echo '{said}'")
    flow(user, "## Judge\n- on score >= 0.7: done\n- on score < 0.7: fail\n\n## Polish\n")
    user.run("run")
    assert "no branch" in user.properties("Post")["waiting_on"] and len(tasks_of(user)) == 2
    user.run("proposal", "approve", user.proposal("step").stem, "--answer", "2")
    user.run("run")
    assert user.status("Post") == "done" and steps(user) == ["Judge", "Polish"]


def test_a_stopped_flow_goes_on_when_its_step_is_mended(user):
    user.agent(ANSWER)
    flow(user, "## Try\n- checks: false\n- max_attempts: 1\n")
    user.run("run")
    assert user.statuses() == {"needs-you": 2}
    user.edit(user.file_of("Post 1 Try"), "false", "true")
    user.set_status("ready", "Post 1 Try")
    user.run("run")
    assert user.statuses() == {"done": 2} and not user.proposals()


def test_it_is_bounded_in_steps_and_begins_anew_when_asked(user):
    user.agent(ANSWER)
    flow(user, "## Again\n- on always: Again\n", max_steps=3)
    user.run("run")
    assert user.statuses() == {"done": 3, "needs-you": 1}
    assert "max_steps" in user.properties("Post")["waiting_on"]
    user.set_status("ready", "Post")
    user.run("run")
    assert user.statuses() == {"done": 6, "needs-you": 1}


def test_a_rejection_is_a_failure_and_moving_the_card_approves_nothing(user):
    user.agent(ANSWER)
    flow(user, "## Ask\n- approval: true\n- on success: Do\n- on failure: fail\n\n## Do\n")
    user.run("run")
    user.set_status("ready", "Post")
    user.run("run")
    assert user.statuses() == {"needs-you": 1}
    user.tick("step", "Reject")
    user.run("run")
    assert (
        user.statuses() == {"needs-you": 1}
        and "ends the flow" in user.properties("Post")["waiting_on"]
    )


def test_what_the_person_writes_with_a_rejection_reaches_the_next_step(user):
    user.agent(ANSWER)
    flow(user, "## Ask\n- approval: true\n- on failure: Redo\n\n## Redo\n- machine: away\n")
    user.run("run")
    user.edit(user.tick("step", "Reject"), "Reject\n\n## Your", "Reject\nToo long.\n\n## Your")
    user.run("run")
    assert "was rejected. Too long." in user.run("task", "brief", "Post 2 Redo").stdout


def test_an_independent_step_is_never_given_to_a_worker(user):
    user.agent(ANSWER)
    flow(user, "## Do\n\n## Judge\n- independent: true\n")
    assert "no hand in the work" in user.run("run").stdout and len(tasks_of(user)) == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("Only prose.\n", "Way.md:4: it has 0 steps"),
        ("## A\n- on success: B\n", "Way.md:5: no step is named 'B'"),
        ("## A\n- on sucess: done\n", "is not a branch"),
        ("## A\n- check: true\n", "is not a setting"),
        ("## A\n- loop: [[Gone]]\n", "broken link"),
        ("## A\n## a\n", "cannot be named"),
        ("## A\nIs it good?\n- approval: true\n", "Way.md:6: `- approval: true` would be ignored"),
        ("## A\nchecks: false\n", "would be ignored"),
    ],
    ids=range(8),
)
def test_a_bad_flow_names_its_line_and_makes_nothing(user, body, cause):
    flow(user, body, max_steps=5)
    assert cause in user.run("check", code=1).stdout
    user.run("run")
    assert user.statuses() == {"ready": 1}


def test_a_crash_at_any_write_repeats_no_step(user):
    flow(user, "## One\n- machine: away\n- on failure: One\n", max_steps=99)
    user.run("run")
    for write in range(1, 50):
        user.set_status("archived", f"Post {write} One")
        user.run_and_crash_at(write)
        had_moved_on = user.file_of(f"Post {write + 1} One").exists()
        user.run("run")
        assert len(steps(user)) == write + 1 == len(tasks_of(user)) - 1
        if had_moved_on:
            break
    assert 3 < write < 49
