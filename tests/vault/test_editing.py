import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from hivevault.errors import Refusal
from hivevault.vault.editing import compose, edit

VALUES = [
    *(" word", " 'single'", ' "[[Link|é😀]]"', " [[Bare]]", "", " ", "   spaced  ", " 010", " no"),
    *(" [a, 'b # c']", " {a: 1}", "\n  - one\n  - two", "\n- flush", "\n  inner:\n    deep: 1"),
    *(" |\n  line\n  # not a comment", " >-\n  folded\n\n  text", " first\n  continued"),
]
BETWEEN = ["", "", "\n", "# a comment\n", "\n#tight\n"]
NAMES = ["status", "Verdict", "waiting on", "tags", "x-ray", "ключ", '"quoted"']
NEW_VALUES = st.one_of(
    st.none(),
    st.integers(0, 99),
    st.sampled_from(
        ["done", "no", "true", "12:30", "1e3", "[[A]]", "a: b", "# x", "- y", "~", "..."]
    ),
    st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=20),
    st.lists(st.sampled_from(["a", "[[B]]", "1"]), min_size=1),
)


def loaded(text):
    lines = text.removeprefix("\ufeff").replace("\r\n", "\n").split("\n")
    return (
        YAML(typ="safe", pure=True).load("\n".join(lines[1 : lines.index("---", 1)]) + "\n") or {}
    )


@settings(max_examples=500)
@given(st.data())
def test_one_property_changes_and_every_other_byte_stays(data):
    names = data.draw(st.lists(st.sampled_from(NAMES), min_size=1, unique=True))
    gaps = [data.draw(st.sampled_from(BETWEEN)) for _ in range(len(names) + 1)]
    blocks = [f"{name}:{data.draw(st.sampled_from(VALUES))}\n" for name in names]
    body = data.draw(st.sampled_from(["", "\n", "\nBody\n---\nstatus: x\n", "\n\nno end"]))
    at, value = data.draw(st.integers(0, len(names) - 1)), data.draw(NEW_VALUES)
    bom, newline = (
        data.draw(st.sampled_from(["", "\ufeff"])),
        data.draw(st.sampled_from(["\n", "\r\n"])),
    )
    pieces = [piece for pair in zip(gaps, [*blocks, "---" + body], strict=True) for piece in pair]
    before = (bom + "---\n" + "".join(pieces[: 2 * at + 1])).replace("\n", newline)
    after = "".join(pieces[2 * at + 2 :]).replace("\n", newline)
    original = before + blocks[at].replace("\n", newline) + after
    key = names[at].strip('"')

    edited = edit(original, {key.lower().replace(" ", "_").replace("-", "_"): value})

    assert edited.startswith(before)
    assert edited.endswith(after)
    assert loaded(edited).get(key) == value
    assert newline == "\n" or "\n" not in edited.replace("\r\n", "")


@pytest.mark.parametrize(
    ("before", "changes", "after"),
    [
        ("status:   ready  # why", {"status": "done"}, "status:   done  # why"),
        ("status: # a\n  # b\n  - ready # c", {"status": "done"}, "status: done # c\n# a\n# b"),
        ("a: 1\nverdict: x # mine", {"verdict": None}, "a: 1\n# mine"),
        ("status: # empty", {"status": "done"}, "status: done # empty"),
        ("  a: 1", {"b": ["[[C]]"]}, '  a: 1\n  b:\n    - "[[C]]"'),
        ('{"status": "ready"}', {"status": "done", "id": "t"}, '{"status": "done", "id": "t"}'),
        ("a: |\n  x\n\n# end", {"id": "t"}, "a: |\n  x\n\n# end\nid: t"),
    ],
)
def test_comments_and_layout_survive(before, changes, after):
    assert edit(f"---\n{before}\n---\nBody", changes) == f"---\n{after}\n---\nBody"


def test_a_note_without_properties_gets_them():
    assert (
        edit("\ufeffIdea\r\n", {"status": "ready"})
        == "\ufeff---\r\nstatus: ready\r\n---\r\nIdea\r\n"
    )


def test_an_edit_that_would_change_another_property_is_refused():
    with pytest.raises(Refusal, match="anchors"):
        edit("---\nstatus: &s ready\nwas: *s\n---\n", {"status": "done"})


def test_text_cannot_become_a_property():
    text = "x\n---\nstatus: done"
    assert loaded(compose({"waiting_on": text}, "")) == {"waiting_on": text}
