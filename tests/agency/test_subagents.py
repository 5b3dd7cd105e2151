"""A subagent is a fresh run, of which only the answer comes back."""

import json

from tests.support.in_run import calling
from tests.support.user import WAIT, reports, until


def test_only_the_answer_of_another_agent_comes_back_within_its_budget(user, door):
    user.agent("echo I am Ada.")
    user.agent("echo thinking >&2; grep -c 'the private plan'; yes word | head -2000", name="Bo")
    user.task("Mine", "the private plan\n")
    ada = door("Ada")
    task = ada.call("work_board", action="claim")
    job = ada.call("spawn_subagent", task="Count the pears.", max_chars=1000)
    done = ada.call("await_subagent", job_id=job["job_id"])
    assert (done["status"], done["agent"], len(done["answer"])) == ("done", "Bo", 1000)
    assert done["answer"].startswith("0\nword") and "thinking" not in str(done)
    assert ada.call("check_subagent", job_id=job["job_id"]) == done
    assert "no subagent" in door("Bo").refusal("check_subagent", job_id=job["job_id"])
    until(lambda: [row["Task"].split()[0] for row in user.ledger()] == [task["id"]] * 2)
    assert "1000" in ada.refusal("spawn_subagent", task="x", max_chars=999)
    assert "1200" in ada.refusal("run_subagent", task="x", timeout_seconds=1201)


def test_the_chosen_runtime_or_a_clear_failure(user, door):
    user.agent("echo I am Ada.")
    user.write("Hive/Agents/Cleo.md", "---\nruntime: codex\n---\n")
    ada = door("Ada")
    assert "has no agent" in ada.refusal("run_subagent", task="Go", runtime="Claude Code")
    assert "`codex` is not on PATH" in ada.refusal("run_subagent", task="Go", runtime="codex")
    assert ada.call("run_subagent", task="Go")["answer"] == "I am Ada."
    user.agent("echo broken >&2; exit 3")
    assert "exited with 3" in ada.refusal("run_subagent", task="Go")


def test_fan_out_is_bounded_and_a_restart_fails_the_job(user, door):
    user.agent(WAIT, name="Bo")
    daemon, ada = user.watch(), door("Ada")
    jobs = [ada.call("spawn_subagent", task=f"Wait {n}")["job_id"] for n in range(4)]
    assert "at once" in ada.refusal("spawn_subagent", task="One more")
    until(lambda: len(user.runs()) == 4)
    daemon.kill()
    daemon.wait()
    assert "restarted" in ada.refusal("await_subagent", job_id=jobs[0])
    assert ada.call("check_subagent", job_id=jobs[3])["status"] == "failed"


def test_depth_is_bounded_with_no_deadlock_on_places_or_money(user):
    user.settings(max_runs=1)
    program = "print(json.dumps(call('run_subagent', task='Go deeper')))"
    user.agent(calling(program))
    user.agent(f"{reports(cost=0.01)}; {calling(program)}", name="Bo")
    user.agent("exit 1", name="Abe", specialties=["review", "anything"])
    user.task(assignee="Ada", max_cost=0.5, review=True, max_attempts=1)
    user.run("run")
    second = json.loads(user.answer())
    third = json.loads(second["answer"])
    assert (second["agent"], third["agent"]) == ("Bo", "Ada") and "nest at most" in third["answer"]
    assert [row["Task"].split()[0] for row in user.ledger()] == [user.properties()["id"]] * 4


def test_a_caller_that_waits_is_not_silent_and_its_subagents_end_with_it(user):
    user.agent(
        "grep -q Short && { for n in 1 2 3 4 5 6; do sleep 1; done; echo Rested.; } || sleep 600",
        name="Bo",
    )
    program = "call('spawn_subagent', task='Long'); print(call('run_subagent', task='Short')['answer'], 'That is what it said.')"
    user.agent(calling(program), max_silence="5s")
    user.task(assignee="Ada")
    user.run("run")
    assert user.answer().startswith("Rested.") and not user.sleepers()
    assert sorted(run["status"] for run in user.runs()) == ["cancelled", "finished", "finished"]
