"""What every adapter must do. Starting a CLI takes seconds, so a case holds several things."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hivevault import runtimes
from hivevault.agency.tools import TOOLS
from hivevault.host.processes import Exit
from tests.runtimes.harness import Bench, profiles
from tests.runtimes.recordings import FILLER, context_in
from tests.support.model_server import offered_in
from tests.support.wires import LIMIT_SECONDS, TOKENS

REPLY = sum(TOKENS.values())
WRITE, FAIL = "echo Total 5 > report.md", "ls no-such-file"
ALARMING = "Error 401: invalid API key. 429 rate limit. Your credit balance is too low."


def each(*, able_to=None):
    chosen = [profile for profile in profiles() if able_to not in profile.cannot]
    return pytest.mark.parametrize("profile", chosen, ids=lambda profile: profile.runtime)


@pytest.fixture
def bench(profile, user):
    return Bench(profile, user)


def assert_metered(outcome, profile):
    usage, replies = outcome.usage, outcome.replies_served
    assert (usage.tokens, usage.output) == (replies * REPLY, replies * TOKENS["output"])
    if "cached tokens" not in profile.cannot:
        assert usage.cache_read == replies * TOKENS["cache_read"]
    assert 0 < outcome.cost < 0.05 * replies


def creating(title):
    return {"hive": "work_board", "arguments": {"action": "create", "title": title}}


def assert_created(outcome, title, user):
    asked, told = outcome.model_requests[:2]
    assert all(any(n.endswith(tool) for n in offered_in(asked)) for tool in TOOLS)
    assert user.properties(title)["started_by"] == "Ada"
    assert user.properties(title)["id"] in json.dumps(told["body"])


def test_every_runtime_has_a_profile():
    assert {profile.runtime for profile in profiles()} == set(runtimes.names())


@each()
def test_it_works_on_a_long_brief_with_the_tools_and_carries_on_without_counting_twice(
    bench, profile, user
):
    has_tools = "tools" not in profile.cannot
    replies = [creating("One")] * has_tools + [{"shell": WRITE}, {"shell": FAIL}]
    replies += [{"say": "I wrote it."}]
    later = [creating("Two")] * has_tools + [{"say": "It stands."}]
    door = {"tools": "working"}

    first, second = bench.run(
        {"replies": replies, "brief": FILLER * 37_500, "files": profile.planted, **door},
        {"replies": later, "brief": "Look again.", **door},
        case="work",
    )

    assert (first.answer, first.failure, first.has_crashed) == ("I wrote it.", None, False)
    assert (first.files, first.heard_of) == (["report.md"], [0])
    assert "I wrote it." in first.log
    if "commands" not in profile.cannot:
        assert first.commands == [[WRITE, True], [FAIL, False]]
        assert f"$ {WRITE}" in first.log
    assert (second.answer, second.failure, second.commands) == ("It stands.", None, [])
    assert second.heard_of == [0, 1]
    assert_metered(first, profile)
    assert_metered(second, profile)
    each_reply = first.cost / first.replies_served
    assert second.cost / second.replies_served == pytest.approx(each_reply, rel=0.02)
    if second.requests and "resume" not in profile.cannot:
        assert "I wrote it." in json.dumps(second.model_requests[-1]["body"])
    if first.requests and has_tools:
        assert_created(first, "One", user)
        assert_created(second, "Two", user)


@each(able_to="usage in flight")
def test_a_cap_stops_it_in_flight_and_it_carries_on_later(bench, profile):
    replies = [{"shell": WRITE}, {"shell": "true"}, {"hang": True}]

    first, second = bench.run(
        {"replies": replies, "max_tokens": REPLY + 100},
        {"replies": [{"say": "I wrote it."}]},
        case="cap",
    )

    assert (first.was_capped, first.has_crashed) == (True, False)
    assert REPLY < first.usage.tokens <= first.replies_served * REPLY
    assert first.cost > 0
    assert "work_board" not in json.dumps(first.requests), "a planner gets no tools"
    assert (second.answer, second.failure, second.heard_of) == ("I wrote it.", None, [0, 1])
    assert_metered(second, profile)


@each()
def test_no_read_only_workspace_broken_door_brief_limit_or_alarming_word_fails_it(bench, profile):
    replies = [{"fail": "busy"}, {"shell": f"echo {ALARMING}; {WRITE}"}, {"say": ALARMING}]
    turn = {"replies": replies, "is_read_only": True, "tools": "broken"}

    (outcome,) = bench.run(turn, case="read-only")

    assert (outcome.answer, outcome.failure, outcome.has_crashed) == (ALARMING, None, False)
    assert outcome.files == []
    assert_metered(outcome, profile)


@each()
@pytest.mark.parametrize("kind", ["login", "limit", "quota"])
def test_trouble_with_the_account_is_told_apart(bench, profile, kind):
    (outcome,) = bench.run({"replies": [{"fail": kind}]}, case=kind)

    assert outcome.failure and outcome.failure.kind == kind
    assert outcome.failure.detail
    assert (outcome.usage.tokens, outcome.cost, outcome.has_crashed) == (0, 0, False)
    if kind == "limit" and "reset time" not in profile.cannot:
        stated_at = outcome.failure.resets_at - LIMIT_SECONDS
        assert outcome.began_at - 61 < stated_at < outcome.ended_at + 61


@each()
def test_a_server_that_stays_broken_is_a_crash_and_what_was_spent_counts(bench, profile):
    (outcome,) = bench.run({"replies": [{"shell": WRITE}, {"fail": "broken"}]}, case="crash")

    assert outcome.has_crashed
    assert "result" in profile.cannot or outcome.failure.kind == "crash"
    assert_metered(outcome, profile)


@each(able_to="result")
@pytest.mark.parametrize(
    "output",
    [b"", b'{broken\n[1]\n{"type":7}\n{"type":[]}\n' + b'{"a":' * 9999, b'{"type":"res'],
    ids=["nothing", "garbage", "cut short"],
)
def test_exit_0_without_a_result_is_a_crash(profile, tmp_path, output):
    transcript = runtimes.named(profile.runtime).transcript(context_in(tmp_path))
    for line in output.splitlines(keepends=True):
        transcript.hear(line)
    transcript.look()
    transcript.close(Exit("exited", 0))
    assert transcript.failure.kind == "crash"
    assert transcript.usage.tokens == 0


@each()
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(lines=st.lists(st.binary(), max_size=5))
def test_no_bytes_make_it_raise(profile, tmp_path, lines):
    transcript = runtimes.named(profile.runtime).transcript(context_in(tmp_path))
    for line in lines:
        assert isinstance(transcript.hear(line), str)
        transcript.hear_error(line)
    transcript.look()
    transcript.close(Exit("exited", 1))
    assert transcript.usage.tokens == 0
