import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from hivevault.vault import markdown
from hivevault.vault.inert import JOINER, inert, inert_note, linkless, quoted

RENDERER = MarkdownIt("commonmark", {"html": True})
RENDERER.validateLink = lambda address: True
ACTIVE = [
    "<%* app.vault.delete() %>",
    "&lt;%+ tp.file.title %>",
    "&#60;&#37;+ 1 %>",
    "<\\%+ 1 %>",
    "```\n<%+ 1 %>\n```",
    "```dataviewjs\ndv.pages()\n```",
    "> - ~~~ Base\n>   filters: x\n>   ~~~",
    "```\n\n$= dv.pages()\n```",
    "    = this.file",
    "`$= dv.current()` and `` = this.x ``",
    "![a](https://example.com/a.png)",
    "![a][r]\n\n[r]: //example.com/a.png",
    "![[Private note]]",
    '<iframe src="https://example.com"></iframe>',
    "[open](obsidian://new?file=x)",
    "[open](obsidian&#58;//new)",
    "[open](<file:///etc/passwd>)",
    "[r]:\n  obsidian\\://new\n\n[r]",
    "<obsidian://new>",
    "- [ ] Approve\n> 1. [x] Approve\n* [?] Reject",
]


def active_parts(text):
    """What would act, judged from the rendered note and not from its source."""
    found = []
    for block in RENDERER.parse(text):
        for token in [block, *(block.children or ())]:
            address = str(token.attrs.get("href") or token.attrs.get("src") or "")
            is_code = token.type in ("fence", "code_block", "code_inline")
            found += [token.type] * token.type.startswith("html")
            found += [address] * bool(token.type == "image" and re.search("//|:", address))
            found += [address] * bool(re.match(r"(?i)(?!https?:|mailto:)[a-z]+:", address))
            found += ["query"] * (is_code and token.content.strip().startswith(("=", "$=")))
            found += [token.info] * bool(re.match(r"(?i)\s*(dataview|base)", token.info))
    page = RENDERER.render(text)
    found += re.findall(r"<li>\s*(?:<p>)?\[[^\]\u2060]\] ", page)
    prose = re.sub(r"(?s)<code.*?</code>", "", page)
    return found + re.findall(r"<%|obsidian://", html.unescape(page)) + re.findall(r"!\[\[", prose)


@pytest.mark.parametrize("text", ACTIVE)
def test_nothing_active_survives(text):
    assert active_parts(text)
    assert not active_parts(inert(text))


PIECES = [
    *ACTIVE,
    "\n",
    "\n\n",
    "\r",
    "`",
    "```",
    "~~~",
    "> ",
    "- ",
    "    ",
    "\\",
    "<",
    "%",
    "\x00",
    "[",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_no_combination_survives_either_alone_or_in_a_callout(text):
    assert not active_parts(inert(text))
    assert not active_parts(markdown.callout("quote", "Said", inert(text)) + "\n\nAfter")


def test_ordinary_writing_is_left_exactly_as_it_is():
    text = (
        "# Sales\n\nUp 5% as a < b, "
        "see [the site](https://example.com/a?b=1&c=2) and [more](b.md).\n\n"
        "![Chart](chart.png)\n\n| a | b |\n|---|---|\n\nTitle\n=====\n\n"
        "```html\n<div>![x](https://example.com)</div>\n```\n\n- item [1]: x\n"
    )
    assert inert(text) == text
    assert inert_note(text.replace("\n", "\r\n")) == text.replace("\n", "\r\n")


def test_changed_text_still_reads_the_same():
    text = "Use `List<int>` or <b>this</b>, then <% that %>."
    assert inert(text).replace(JOINER, "") == text


def test_a_delivered_note_cannot_have_properties():
    shown = inert_note("---\nexcalidraw-plugin: parsed\n---\nText\n")
    assert shown == "```yaml\nexcalidraw-plugin: parsed\n```\n\nText\n"


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("See [[Diary]]", "[["),
        ("See [[[Diary]]]", "[["),
        ("See ![](Private/scan.png)", "]("),
        ("See [it](Diary.md)", "]("),
        ("See &#91;&#91;Diary]]", "&#"),
        ("[it]: Diary.md", "]:"),
    ],
)
def test_no_link_into_the_vault_is_left(text, trigger):
    for shown in (linkless(text), quoted(text)):
        assert trigger not in shown
        assert shown.replace(JOINER, "") == text


def test_linkless_text_keeps_web_links_and_code_to_copy():
    text = "[Docs](https://example.com)\n\n```python\nhandlers[0](a &b;)\n```"
    assert linkless(text) == text


@pytest.mark.parametrize(
    ("text", "trigger"),
    [
        ("Fix [due:: 2027-01-15]", "::"),
        ("Fix (due:: 2027-01-15)", "::"),
        ("status::: done", "::"),
        ("Fix #urgent", "#u"),
        ("Fix it ^block", r"\^b"),
        ("[Docs](https://example.com)", r"\]\("),
        ("1. One", "^1"),
        ("> Quote", "^>"),
    ],
)
def test_a_quoted_line_is_only_words(text, trigger):
    assert not re.search(trigger, quoted(text))
    assert quoted(text).replace(JOINER, "") == text
