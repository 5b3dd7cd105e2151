import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from hivevault.resources import SCHEMAS
from hivevault.vault import reading, schemas
from hivevault.vault.layout import Kind


def read(properties, body="", kind=Kind.TASK):
    return reading.read("n.md", kind, f"---\n{properties}\n---\n{body}".encode())


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("Status: Needs You", {"status": "needs-you"}),
        ("max attempts: '2'", {"max_attempts": 2}),
        ("Depends-On: '[[A]], [[B]]'", {"depends_on": ["[[A]]", "[[B]]"]}),
        ("assignee: Ada", {"assignee": "[[Ada]]"}),
        ("assignee: “[[Ada]]”", {"assignee": "[[Ada]]"}),
        ("depends_on: [[Sow, then water]]", {"depends_on": ["[[Sow, then water]]"]}),
        ("checks: true", {"checks": ["true"]}),
        ("checks:\n  - |\n    a\n    b\n  -", {"checks": ["a\nb"]}),
        ("deliverables: ./out//a.md", {"deliverables": ["out/a.md"]}),
        ("timeout: 1 hour 30 min", {"timeout": "1h30m"}),
        ("due: 15 January 2027", {"due": "2027-01-15"}),
        ("review: Yes", {"review": True}),
        ("due: 2027-01-15 09:30", {"due": "2027-01-15T09:30:00"}),
        ('{"status": "ready"}', {"status": "ready"}),
        ("x: [no, 12:30, 0123, 1_000, 1e3, ~]", {"x": ["no", "12:30", 123, "1_000", 1000.0, None]}),
        ("x: &a 1\ny: *a", {"x": 1, "y": 1}),
        ("# only a comment", {}),
    ],
)
def test_values_get_their_clean_form(typed, clean):
    assert read(typed)[:2] == (clean, [])


@pytest.mark.parametrize(
    ("typed", "line", "phrase"),
    [
        ("checks:\n  - ! grep -q secret out.txt", 2, "starts with !"),
        ("checks:\n  - grep Total: out.txt", 2, "not as text"),
        ("checks:\n  - [ -f out.txt ]", 2, "not as text"),
        ("checks:\n  - [ -f a ] && true", 3, "quotes"),
        ("check: test -f a", 2, "looks like `checks`"),
        ("deliverable: a.md", 2, "looks like `deliverables`"),
        ("deliverables: ../a", 2, "not a path inside"),
        ("deliverables: /etc/passwd", 2, "not a path inside"),
        ("deliverables: inputs/a", 2, "fills itself"),
        ("deliverables: a.md, b.md", 2, "one a line"),
        ("due: 01/02/2027", 2, "not a date"),
        ("status: &s ready\nwas: *s", 2, "anchor"),
        ("---\nstatus: ready", 2, "twice"),
        ("timeout: 90", 2, "Give it a unit"),
        ("timeout: 0s", 2, "out of range"),
        ("max_attempts: 0", 2, "minimum of 1"),
        ("status: [ready, done]", 2, "several values"),
        ("Status: ready\nstatus: done", 3, "repeated"),
        ("a: 1\nstatus:ready\nb: 2", 3, "no plain space"),
        ("status:ready", 2, "space after the colon"),
        ("checks:\n\t- a", 3, "tab"),
        ("title: Fix: it", 2, "colon needs quotes"),
        ("id: ../../x", 2, "not an id"),
        ("a: é\nb: \x07", 3, "control character"),
        ("x: " + "[" * 100_000, 2, "limit of 20 levels"),
        ("x: " + "y" * 300_000, 1, "limit of 256 KB"),
        (
            "a0: &a0 [xxxxxxxxxx]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)),
            7,
            "aliases expand past the limit",
        ),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_problem_names_its_line_and_cause(typed, line, phrase):
    (problem,) = read(typed).problems
    assert problem.line == line
    assert phrase in str(problem)


@pytest.mark.parametrize(
    ("data", "phrase"),
    [
        (b"\n---\nstatus: ready\n---\n", "first line"),
        (b"---\nstatus: ready\n", "never closed"),
        ("---\nstatus: ready\n---\ncrème".encode("cp1252"), "UTF-8"),
        ("---\nstatus: ready\n---\n".encode("utf-16"), "UTF-8"),
        (b"text\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n", "conflict markers"),
    ],
)
def test_properties_that_would_silently_be_missed_are_a_problem(data, phrase):
    (problem,) = reading.read("n.md", Kind.TASK, data).problems
    assert phrase in str(problem)


def test_a_value_typed_into_env_is_not_quoted_back():
    (problem,) = read("env: API_KEY=hunter2hunter2", kind=Kind.AGENT).problems
    assert "hunter2" not in str(problem)


def test_a_brief_may_quote_a_conflict():
    assert not read(
        "", "Mend this:\n```\n<<<<<<< HEAD\na\n=======\nb\n>>>>>>> main\n```\n"
    ).problems


def test_the_folder_decides_what_is_judged():
    assert read("status: @@", kind=Kind.DELIVERABLE)[:2] == ({}, [])


@pytest.mark.parametrize("file", sorted(SCHEMAS.iterdir()), ids=lambda file: file.name)
def test_schemas_are_valid_json_schema(file):
    assert Draft202012Validator.check_schema(json.loads(file.read_text())) is None


FRAGMENTS = st.sampled_from(
    [
        *"[]{}\"'#&*!|>@,:-~\t\\ ",
        "\n",
        "\n  - ",
        "[[A]]",
        "ready",
        "0",
        "3",
        "9e9",
        "2027-01-15",
        "5m",
        "é",
    ]
)


@given(st.sampled_from([Kind.TASK, Kind.AGENT, Kind.SETTINGS]), st.data())
def test_whatever_is_typed_is_a_problem_or_valid_under_the_schema(kind, data):
    for name in schemas.rules(kind):
        found = read(f"{name}: {''.join(data.draw(st.lists(FRAGMENTS, max_size=5)))}", kind=kind)
        with suppress(KeyError):
            Draft202012Validator(schemas.rules(kind)[name]).validate(found.properties[name])
        assert all(problem.line >= 1 and problem.fix for problem in found.problems)
