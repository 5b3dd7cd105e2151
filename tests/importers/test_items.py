"""What intake finds in a note's text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hivevault.importers import prose
from hivevault.importers.candidates import candidates_in, defused
from hivevault.vault.markdown import link_targets

KANBAN = """\
---

kanban-plugin: board

---

## Todo (3)

- [ ] [[Oil hinge]] #shed @{2027-01-15} @@{09:30} ^t-1
\tline two
\t- [ ] a step
- Sand door<br>both sides @[[2027-02-01]]
- [ ] Paint @{01/02/2027}
- [x] Ticked


## Erledigt

**Fertiggestellt**
- [ ] Sweep


## Later

- [ ] Roof ⏫

***

## Archiv

- [ ] old

%% kanban:settings
```
{"kanban-plugin":"board"}
```
%%"""


def texts(note):
    return [candidate.text for candidate in candidates_in("Note.md", note)]


@pytest.mark.parametrize(
    ("note", "expected"),
    [
        ("- [ ] a\n* [/] b\n+ [?] c\n1. [ ] d\n2) [ ] e\n- [x] f\n- [X] g\n- [-] h\n", "abcde"),
        ("- [ ]\n- [] a\n-[ ] b\n[ ] c\n- [d](e)\n- [[f]]\n- [ ] g\n- [ ] G", "g"),
        ("- [x] a\n\t- [ ] b\n\t\t- [ ] c\n\n\t- [ ] d\n> [!todo]\n> - [ ] e\n", "bcde"),
        ("---\nlist:\n- [ ] a\n---\n- [ ] b\n", "b"),
        ("---\n- [ ] a\n", "a"),
        ("```\n- [ ] a\n```\n- [ ] b\n~~~~\n~~~\n- [ ] c\n", "b"),
        ("- a\n  ```\n  - [ ] b\n  ```\n> ```\n> - [ ] c\n\n- [ ] d\n", "d"),
        ("Text\n\n    - [ ] a\n\n- [ ] b", "b"),
        ("%%\n- [ ] a\n%%\n- [ ] b %% c %%\n<!--\n- [ ] d\n-->\n%%\n- [ ] e", "b"),
        ("```mermaid\n%% x\n```\n- [ ] a\n\n`%%`\n- [ ] b\n\n`%%`", "ab"),
        ("- z\n## Next actions\nDo:\n- a\n  - z\n- [x] z\n### Sub\n1. b\n## Notes\n- z", "ab"),
        ("# 🎯 NEXT ACTION\n\na\n\nz\n# Other\nz", "a"),
        ("**Next action:** a\n\n- z\n\nNext actions:\n- b\n- ~~z~~\n\nz\n- z", "ab"),
        ("Next actions\n---\n- a\n\nOther\n---\n- z", "a"),
        ("> [!tip] Next actions\n> - a\n\nz\n- Next action: b\n- z", "ab"),
        ("The next action is unclear.\n- z\n## Next actions were late\n- z", ""),
    ],
)
def test_open_items_are_found_and_nothing_else(note, expected):
    assert texts(note) == list(expected)


@pytest.mark.parametrize(
    ("line", "text", "due", "priority"),
    [
        ("Pay 🔺 🔁 every week ⏳ 2027-01-01 📅 2027-01-15 ^b1", "Pay", "2027-01-15", "urgent"),
        ("Pay 🗓\ufe0f 2027-01-15 #home ⏬ 🆔 a1 ⛔ b2,c3", "Pay #home", "2027-01-15", "low"),
        ("Pay  [priority:: high]  [due:: 2027-01-15], (id:: a)", "Pay", "2027-01-15", "high"),
        ("Pay 🔼 🛫 2027-01-01", "Pay", None, "normal"),
        ("Pay 📅 2027-02-30 🔽", "Pay 📅 2027-02-30", None, "low"),
        ("Pay [due:: 01/02/2027]", "Pay [due:: 01/02/2027]", None, None),
        ("Explain ⏫ to Sam", "Explain ⏫ to Sam", None, None),
    ],
)
def test_fields_of_the_tasks_plugin(line, text, due, priority):
    (found,) = candidates_in("Note.md", f"- [ ] {line}\n")
    assert (found.text, found.due, found.priority) == (text, due, priority)


def test_a_kanban_board_gives_the_cards_of_its_open_lanes():
    found = [(c.text, c.line, c.due, c.block, c.details) for c in candidates_in("B.md", KANBAN)]
    assert found == [
        ("[[Oil hinge]] #shed", 9, "2027-01-15T09:30:00", "t-1", ["line two", "- [ ] a step"]),
        ("Sand door", 12, "2027-02-01", None, ["both sides"]),
        ("Paint @{01/02/2027}", 13, None, None, []),
        ("Roof", 25, None, None, []),
    ]


def test_a_bom_and_crlf_change_nothing():
    windows = "\ufeff" + KANBAN.replace("\n", "\r\n")
    assert candidates_in("B.md", windows) == candidates_in("B.md", KANBAN)


STARTS = ["", "", "", " ", "  ", "    ", "\t", "> ", "- "]
ENDS = ["", "", "- [ ] task", "- [ ] task", "text", "# title", "```", "````", "~~~", "```a`", "---"]


@settings(max_examples=1000)
@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(ENDS)), max_size=8))
def test_the_short_cut_hides_the_same_tasks_as_the_parser(lines):
    note = "\n" + "\n".join(start + end for start, end in lines)

    def tasks(text):
        return [number for number, line in enumerate(text.split("\n")) if "task" in line]

    assert tasks(prose.split(note)[1]) == tasks(prose.without_parsed_code("\n" + note))


PIECES = ["[", "]", "[[", "]]", "(", ")", "\\", "&#91;", "&lsqb;", "a", "!", ":", " ", "\n", "%%"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, "\x00", "[a]", "[a]: b", "[[a]]"]), max_size=12))
def test_no_link_into_the_vault_survives(pieces):
    assert link_targets(defused("".join(pieces))) == []


def test_a_candidate_has_the_id_that_earlier_imports_stored():
    assert candidates_in("Daily/d1.md", "- [ ] Water the plants\n")[0].id == "c-33aeafe3a15aca"
