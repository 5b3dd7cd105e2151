"""Two versions of notes and files, merged in memory."""

import random
from itertools import count, pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hivevault.sync.merging.files import merge_files
from hivevault.sync.merging.notes import merge_note
from hivevault.vault import line_merge
from hivevault.vault.generated_part import marked
from hivevault.vault.line_matching import LineMatcher
from hivevault.vault.line_merge import merge_text

TASK = "Hive/Tasks/A.md"


def note(properties, body="Do it.\n"):
    return "---\n" + "".join(f"{line}\n" for line in properties.split("; ")) + f"---\n{body}"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged"),
    [
        ("a: 1; b: 1", "a: 2; b: 1", "a: 1; b: 2", "a: 2; b: 2"),
        ("a: 1", "a: 1; b: 2", "a: 1; c: 3", "a: 1; b: 2; c: 3"),
        ("a: 1; b: 1", "b: 1", "a: 1; b: 2", "b: 2"),
        ("a: 1; b: 1", "b: 1", "a: 2; b: 1", "b: 1; a: 2"),
        ("tags: [a]", "tags: [a, b]", "tags:;   - a;   - c", "tags:;   - a;   - c;   - b"),
        ("tags: [a, b]", "tags: [b, c]", "tags: [a, b, d]", "tags:;   - b;   - d;   - c"),
        ("id: t", "id: t; checks: x", "id: t; checks: y", "id: t; checks:;   - y;   - x"),
        ("status: ideas", "status: ideas # soon", "status: ready", "status: ready; # soon"),
        ("status: ideas", "status: Ready", "status: ready", "status: Ready"),
        ("l: [a] # why", "l: [a, b] # why", "l: [a, c] # why", "l:;   - a;   - c;   - b; # why"),
        ("a: 1; # c", "a: 1; b: 1; # c", "a: 2; # c", "a: 2; # c; b: 1"),
        ("a: 1; # c", "a: 1", "a: 2; # c", "a: 2"),
        ("a: 1", "a: 1; # c", "a: 2; # c", "a: 2; # c"),
        ("a: 1", "  a: 1 # c;   b: 1", "a: 2", "a: 2; # c; b: 1"),
        (
            "a: |;   # x; b: 1",
            "a: |;   # x; # y; b: 1",
            "a: |;   # z; b: 2",
            "a: |;   # z; # y; b: 2",
        ),
        ('a: "x\u2028y"; b: 1', 'a: "x\u2028y"; b: 2', "a: z; b: 1", "a: z; b: 2"),
        (
            "a: &x 1; b: *x",
            "a: &x 1; b: *x; c: 1",
            "a: &x 1; b: *x; d: 1",
            "a: &x 1; b: *x; c: 1; d: 1",
        ),
        ("a: &x 1", "a: &x 1; b: *x", "a: 2", "a: 2; b: 1"),
        ("a: 1", "# top; a: 1", "a: 2", "# top; a: 2"),
        ("a: 1", '{"a": 1, "b": {"c": 2}}', "a: 2", 'a: 2; b: {"c": 2}'),
        ("a: 1", "a: 1; id: t-ours", "a: 1; id: t-theirs", "a: 1; id: t-theirs"),
        ("status: ready", "status: working", "status: archived", "status: archived"),
        (
            "status: ready",
            "status: working",
            "status: done; verdict: accepted",
            "status: done; verdict: accepted",
        ),
        (
            "status: working",
            "status: needs-you; verdict: rejected; waiting_on: x",
            "status: done; verdict: accepted",
            "status: done; verdict: accepted",
        ),
    ],
)
def test_properties_merge_cleanly(base, ours, theirs, merged):
    text, conflict = merge_note(TASK, note(base), note(ours), note(theirs))
    assert (text, bool(conflict)) == (note(merged), False)


@pytest.mark.parametrize(
    ("path", "safer", "other"),
    [
        ("Hive/Companies/Shop.md", "frozen: true", "frozen: false"),
        ("Hive/Proposals/P.md", "status: rejected", "status: applied"),
        ("Hive/Settings.md", "stopped: true", "stopped: false"),
        ("Hive/Settings.md", "daily_budget: 5", "daily_budget: $50"),
        (TASK, "timeout: 90s", "timeout: 2m"),
        (TASK, "status: archived", "status: ready"),
    ],
)
def test_the_safer_value_holds_whichever_side_has_it(path, safer, other):
    for ours, theirs in ((safer, other), (other, safer)):
        text, conflict = merge_note(
            path, note("a: 1"), note(f"a: 1; {ours}"), note(f"a: 1; {theirs}")
        )
        assert text == note(f"a: 1; {safer}")
        assert list(conflict.values) == [safer.partition(":")[0]]


def test_a_proposal_that_was_approved_here_and_rejected_there_has_both_ticks():
    boxes = "- [{}] Approve\n- [{}] Reject\n".format
    text, conflict = merge_note("Hive/Proposals/P.md", boxes(*"  "), boxes(*"x "), boxes(*" x"))
    assert (text, conflict.is_decided_both_ways) == (boxes(*"xx"), True)


@pytest.mark.parametrize(
    ("base", "first", "second", "merged"),
    [
        ("a\n", "a\nb\n", "a\nc\n", "a\nb\nc\n"),
        ("a", "a\n\nb", "a\n\nc", "a\n\nb\n\nc"),
        ("a\n", "a\n\n## C\n\n- b\n", "a\n\n## C\n\n- c\n", "a\n\n## C\n\n- b\n- c\n"),
        ("a\n", "a\n```\nb\n```\n", "a\n```\nc\n```\n", "a\n```\nb\n```\n```\nc\n```\n"),
        ("a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n"),
        ("a\nb\nc\n", "a\nc\n", "a\nb, too\nc\n", "a\nb, too\nc\n"),
        ("a\n", "a\n\n\n\n\n", "a\nb\n", "a\nb\n"),
        ("a\n", "a b\n", "a b c\n", "a b c\n"),
        ("a\n", "a\nb\n", "a\r\nc\r\n", "a\r\nb\r\nc\r\n"),
        ("Hi\n", "Hi\n\nMore?\n", "Hi\n\n> Hello\n", "Hi\n\n> Hello\n\nMore?\n"),
        (None, "# Day\n\nb\n\n## End\n", "# Day\n\nc\n\n## End\n", "# Day\n\nb\nc\n\n## End\n"),
    ],
)
def test_text_merges_cleanly(base, first, second, merged):
    assert merge_text(base, first, second) == (merged, [])


def test_two_rewordings_both_stay_and_are_a_clash():
    text, clashes = merge_text("Pay 1\n", "Pay 10\n", "Pay 100\n")
    assert (text, clashes) == ("Pay 10\nPay 100\n", [("Pay 10", "Pay 100")])
    assert merge_text("Pay 1\n", "Pay 10\n", "Pay 10.50\n")[1] == [("Pay 10", "Pay 10.50")]


LINES = st.lists(st.sampled_from(["", "a", "b", "c", "- d", "```", "> e"]), max_size=8)
EDITS = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 2), st.booleans()), max_size=4)


@given(LINES, EDITS, EDITS)
def test_every_new_line_is_kept_once_and_merging_again_adds_none(base, one, two):
    def edited(edits, mark):
        lines = list(base)
        for number, (at, removed, adds) in enumerate(edits):
            lines[at : at + removed] = [f"{mark}{number}."] * adds
        return "".join(f"{line}\n" for line in lines)

    was, first, second = edited([], ""), edited(one, "X"), edited(two, "Y")
    merged = merge_text(was, first, second)[0]
    for text in (merged, merge_text(was, first, merged)[0]):
        typed = [line for line in text.split("\n") if line.endswith(".")]
        assert set(typed) == {x for x in f"{first}{second}".split("\n") if x.endswith(".")}
    assert len(typed := [x for x in merged.split("\n") if x.endswith(".")]) == len(set(typed))


def test_a_generated_part_never_clashes_and_what_is_typed_in_one_stays():
    was, ours, theirs = (marked(f"\n{count} done\n\n")[1] + "\n" for count in (1, 2, 3))
    assert merge_note("Hive/Home.md", was, f"Mine\n{ours}", theirs)[0] == f"Mine\n{theirs}"
    typed_in = was.replace("1 done", "1 done\nCall the bank")
    text, conflict = merge_note("Hive/Home.md", was, ours, typed_in)
    assert (text, bool(conflict)) == (typed_in, False)


def merged(base, ours, theirs):
    outcome = merge_files(*({p: t.encode() for p, t in s.items()} for s in (base, ours, theirs)))
    changed = {p: (theirs if ours.get(p) == base.get(p) else ours).get(p) for p in theirs | ours}
    files = {p: text and text.encode() for p, text in changed.items()} | outcome.files
    return {p: data.decode() for p, data in files.items() if data is not None}, outcome.conflicts


@pytest.mark.parametrize("properties", ["id: t-1", "status: ideas"])
def test_a_rename_meets_an_edit(properties):
    was, renamed = note(properties, "Sow the beans.\n"), "Hive/Tasks/B.md"
    edited, moved = was + "Today.\n", was.replace("---\nSow", "---\nPlease\nSow")
    for sides in (({TASK: edited}, {renamed: moved}), ({renamed: moved}, {TASK: edited})):
        assert merged({TASK: was}, *sides) == ({renamed: moved + "Today.\n"}, [])


def test_an_edit_beats_a_delete_and_another_task_is_no_rename():
    was, other = note("id: t-1"), {"Hive/Tasks/B.md": note("id: t-2")}
    assert merged({TASK: was}, {TASK: was + "More\n"}, other) == (
        {TASK: was + "More\n"} | other,
        [],
    )


def test_of_two_renames_one_holds_and_the_other_is_offered():
    files, (conflict,) = merged(
        {TASK: "x\n"}, {"Hive/Tasks/B.md": "x\n"}, {"Hive/Tasks/C.md": "x\n"}
    )
    assert (files, conflict.other_name) == ({"Hive/Tasks/C.md": "x\n"}, "Hive/Tasks/B.md")


def test_two_new_tasks_of_one_name_stay_two():
    files, conflicts = merged({}, {TASK: "Mine\n"}, {"Hive/Tasks/a.md": "Theirs\n"})
    assert (sorted(files.values()), conflicts) == (["Mine\n", "Theirs\n"], [])
    assert len({path.lower() for path in files}) == 2


@pytest.mark.parametrize("path", ["Hive/Deliverables/A/r.md", "Map.canvas", "a.png"])
def test_what_cannot_be_merged_is_kept_twice(path):
    files, (conflict,) = merged({path: "1\n"}, {path: "2\n"}, {path: "3\n"})
    assert files == {path: "3\n", conflict.copy: "2\n"}


def test_a_file_gives_way_to_a_folder_of_its_name():
    files, _ = merged({}, {"Plan": "Mine\n"}, {"Plan/a.md": "Theirs\n"})
    assert sorted(files.values()) == ["Mine\n", "Theirs\n"] and "Plan" not in files


def test_two_files_that_get_one_name_keep_the_edits_to_both():
    base = {"A.md": "All about the beans.\n", "B.md": "Nothing but peas here.\n"}
    for ours, theirs in ("AB", "BA"):
        sides = (
            {"X.md": base[f"{moved}.md"], f"{edited}.md": f"{base[f'{edited}.md']}Edit {edited}\n"}
            for moved, edited in ((ours, theirs), (theirs, ours))
        )
        files, _ = merged(base, *sides)
        assert sorted(files.values()) == [f"{base[f'{name}.md']}Edit {name}\n" for name in "AB"]


@given(LINES, LINES)
def test_matched_lines_are_equal_and_in_order(one, two):
    blocks = LineMatcher(None, one, two).get_matching_blocks()
    assert all(one[x : x + size] == two[y : y + size] for x, y, size in blocks)
    assert all(p.a + p.size <= q.a and p.b + p.size <= q.b for p, q in pairwise(blocks))


def test_a_long_note_of_repeated_lines_merges_in_proportion_to_its_length(monkeypatch):
    class Counted(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            assert next(comparisons) < 200 * len(lines)
            return str.__eq__(self, other)

    comparisons, choose = count(), random.Random(0).choice
    lines = [f"- [ ] Water bed {choose(range(150))}\n" for _ in range(20_000)]
    ours, theirs = ["Top\n", *lines[:99], *lines[101:]], [*lines[:-99], lines[0], *lines[-99:]]
    monkeypatch.setattr(line_merge, "_lines", lambda text: list(map(Counted, text.splitlines())))
    text, clashes = merge_text(*map("".join, (lines, ours, theirs)))
    assert (text, clashes) == ("".join(ours[:-99] + theirs[-100:]), [])


SAMPLES = sorted((Path(__file__).parents[1] / "samples/notes").glob("*.md"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda file: file.stem)
def test_a_note_as_people_save_it_changes_only_by_what_was_typed(sample):
    was = sample.read_bytes().decode()
    newline = "\r\n" if "\r\n" in was else "\n"
    was += newline * (not was.endswith("\n"))
    ours = was.replace(f"---{newline}", f"---{newline}mine: 1{newline}", 1)
    text, conflict = merge_note(TASK, was, ours, f"{was}Theirs")
    assert (text.rstrip(), bool(conflict)) == (f"{ours}Theirs", False)


def test_an_edit_follows_a_note_whose_name_has_gone_to_another():
    beans, peas = "All about the beans.\n", "Nothing but peas here.\n"
    edited, moved = {"Untitled.md": beans + "More\n"}, {"Untitled.md": peas, "Beans.md": beans}
    for sides in ((edited, moved), (moved, edited)):
        expected = {"Untitled.md": peas, "Beans.md": beans + "More\n"}
        assert merged({"Untitled.md": beans}, *sides) == (expected, [])


def test_two_tasks_that_are_only_titles_are_not_one_under_a_new_name():
    idea, ready = note("status: ideas", ""), note("status: ready", "")
    milk, other = "Hive/Tasks/Buy milk.md", "Hive/Tasks/Delete the backups.md"
    assert merged({milk: idea}, {milk: ready}, {other: idea}) == ({milk: ready, other: idea}, [])


@pytest.mark.parametrize(
    ("old", "new", "briefs"),
    [
        ("Book flihgts", "Book flights", ("", "")),
        ("May", "June", ("Add up the sales of May.\n", "Add up the sales of June.\n")),
    ],
)
def test_a_rename_that_is_only_guessed_holds_the_task(old, new, briefs):
    old, new = (f"Hive/Tasks/{title}.md" for title in (old, new))
    was = note("status: ideas", briefs[0])
    sides = {old: was.replace("ideas", "ready")}, {new: note("status: ready", briefs[1])}
    files, (conflict,) = merged({old: was}, *sides)
    assert (list(files), conflict.may_not_be, conflict.holds_work) == ([new], old, True)


def test_a_start_does_not_undo_a_deletion():
    was, started = note("status: ready").encode(), note("status: working; id: t-1").encode()
    assert merge_files({TASK: was}, {}, {TASK: started}).files == {TASK: None}
