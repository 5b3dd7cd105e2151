"""A duplicate is like its original, and shares no company, cap, run or key with it."""

import re

from tests.support.companies import company
from tests.support.user import ANSWER, note_text, properties_of


def test_a_duplicate_has_its_own_company_caps_and_record(user):
    original = user.agent(ANSWER, body="Be brief.\n", specialties=["code"], daily_runs=1)
    company(user)
    company(user, "Beta", crew=[])
    user.run("agent", "duplicate", "Ada", "Bo", "--company", "Beta")
    user.run("agent", "duplicate", "Ada")
    copy = original.with_name("Bo.md")
    assert properties_of(copy) == properties_of(original) and "Be brief." in copy.read_text()
    listed = {each["title"]: each["company"] for each in user.json("agent", "list")}
    assert listed == {"Ada": "Acme", "Bo": "Beta", "Ada duplicate": None}
    assert user.run("agent", "list", "--free").stdout == "Ada duplicate  command  free\n"
    for name in ("Acme", "Beta"):
        user.task(f"For {name}", company=name, checks=["true"])
    user.run("run")
    assert user.statuses() == {"done": 2}

    copy.unlink()
    refused = [("ada",), ("Bo",), ("../Bo",), ("Cy", "--company", "Nope")]
    said = [user.run("agent", "duplicate", "Ada", *rest, code=1).stderr for rest in refused]
    for cause, text in zip(["already", "on record", "plainer", "No company"], said, strict=True):
        assert cause in text
    assert len(list(original.parent.iterdir())) == 2


def test_keys_and_folders_are_copied_only_when_asked(user):
    user.run("secret", "set", "OPENAI_API_KEY", "--file", input="value-of-the-key")
    own = {"runtime": "model", "model": "openai:gpt-5"}
    access = {"env": ["OPENAI_API_KEY"], "read": ["Hive"]}
    file = user.write("Hive/Agents/Ada.md", note_text(**own, **access))
    said = user.run("agent", "duplicate", "Ada", "Bo").stderr
    assert "OPENAI_API_KEY and Hive" in said and "cannot run" in said
    assert not user.run("agent", "duplicate", "Ada", "Cy", "--copy-env").stderr
    assert [properties_of(file.with_name(f"{n}.md")) for n in ("Bo", "Cy")] == [own, own | access]


def test_copied_chats_are_history_that_is_not_answered_again(user):
    user.agent("grep -q 'Pears are' && echo I remember what I said. || echo Pears are sweet.")
    chat = user.write("Hive/Chats/Fruit.md", "What of pears?\n")
    user.run("run")
    user.write("Hive/Chats/Other.md", note_text(chat.read_text().split("---\n")[2], agent="Zed"))
    user.agent(ANSWER, name="Zed")
    answered = chat.read_text()
    chat.write_text(f"{answered}\nAnd this has no answer yet?\n")
    assert "1 chat" in user.run("agent", "duplicate", "Ada", "Bo", "--copy-chats").stdout
    chat.write_text(answered)
    copy = chat.with_name("Fruit with Bo.md")
    assert "Pears are sweet" in copy.read_text()
    assert not re.search(r"\b[rc]-\w{10}|no answer yet|👍", copy.read_text())
    user.run("run")
    assert len(user.runs()) == 1

    copy.write_text(f"{copy.read_text()}\nGo on.\n")
    user.run("run")
    assert "I remember" in copy.read_text() and chat.read_text() == answered
    assert properties_of(copy)["id"] != properties_of(chat)["id"]
