"""The proposal to merge two versions of a note, and the cases that need none."""

import json
import re
from collections.abc import Callable, Iterator
from difflib import unified_diff
from itertools import count

from hivevault.governance import conflicts, proposals, versions
from hivevault.governance.proposals import Ask
from hivevault.governance.versions import Pair, Plan, lines_in
from hivevault.records.hive import Hive
from hivevault.records.proposal import Proposal
from hivevault.sharing.pulls import Pull
from hivevault.sync.merging.conflict import Conflict
from hivevault.vault import generated_part, markdown
from hivevault.vault.inert import linkless
from hivevault.vault.layout import Kind
from hivevault.vault.scanning import digest_of

_LONGEST_SHOWN = 20_000


def with_status(hive: Hive, status: str) -> Iterator[tuple[Proposal, str, Plan]]:
    """Each with the path that it is about."""
    for note in hive.vault.index.with_status(Kind.PROPOSAL, status):
        if "otherwise" in note.properties and not note.problems:
            try:
                plan = Plan(**json.loads(note.properties["otherwise"])["merge"])
            except (ValueError, TypeError, KeyError):
                continue
            yield Proposal.of(note), note.properties.get("about", ""), plan


def make(hive: Hive, pair: Pair, base: str | None, pull: Pull | None) -> Proposal:
    """The same note on every machine that has the same history."""
    path, (result, conflict) = pair.note.path, pair.merged(base)
    choice = {"merge": Plan.for_(hive, pair, base, result)._asdict()}
    text = "\n\n".join(_paragraphs(pair, result, conflict))
    ask = Ask("conflict", f"Merge {pair.note.title}", {"file": path, **choice}, text)
    # The same versions can come back after an offer was closed, as when a pull is done again.
    ids = ("p-" + digest_of(f"{ask.fingerprint} {n}".encode())[:10] for n in count())
    proposal_id = next(i for i in ids if not hive.vault.index.with_id(Kind.PROPOSAL, i))
    inert = json.dumps(choice, ensure_ascii=False).replace("<", r"\u003c").replace("[[", r"[\u005b")
    witness(hive, proposal_id)
    if pull and not pair.copy:
        pull.take_on(path, proposal_id)
    subject = {"about": path, "holds_work": False, "otherwise": inert}
    return proposals.write(hive, ask, proposal_id, subject)


def witness(hive: Hive, subject: str) -> None:
    if not (file := versions.witness(hive, subject)).exists():
        file.parent.mkdir(exist_ok=True)
        file.touch()


def without_asking(pair: Pair, earlier: Callable[[], list[str]]) -> str | None:
    """The note, if the two differ in nothing that was typed. `earlier` gives git's versions."""
    if _plain(pair.ours) == _plain(pair.theirs):
        return pair.ours
    texts = ["\n".join(lines_in(text)) for text in (pair.ours, pair.theirs)]
    one, two = map(generated_part.find, texts)
    if not (one and two and one.is_closed and two.is_closed) or one.beside or two.beside:
        return None
    around = [_plain(t[: p.start] + t[p.end :]) for t, p in zip(texts, (one, two), strict=True)]
    if pair.note.kind is Kind.VIEW:
        around = [re.sub(r"(?m)^machine: .*", "", text, count=1) for text in around]
    if around[0] != around[1]:
        return None
    if one.is_intact and two.is_intact:
        return pair.ours
    # Git has mixed the lines of two generated parts, so that neither fits its mark.
    parts = [one, two, *map(generated_part.find, earlier())]
    known = {w for part in parts if part and part.is_intact for w in _words(part.text)}
    if not known.issuperset(_words(one.text + two.text)):
        return None
    return texts[0][: one.start] + generated_part.marked(one.text)[1] + texts[0][one.end :]


def _plain(text: str) -> str:
    return "\n".join(lines_in(text)).rstrip("\n")


def _words(text: str) -> list[str]:
    return list(filter(None, map(generated_part.words, text.split("\n"))))


def _paragraphs(pair: Pair, result: str, conflict: Conflict) -> Iterator[str]:
    name, lines = conflicts.named(pair.note.path), lines_in(result)
    if pair.copy:
        yield f"{name} has a conflict copy, {conflicts.shown(pair.copy.path)}."
    else:
        yield f"{name} holds two versions, between git's conflict markers."
    if len(result) <= _LONGEST_SHOWN:
        yield _quote("The note, once merged", lines)
    else:
        changes = list(unified_diff(lines_in(pair.ours), lines, lineterm=""))[2:]
        yield _quote("What the merge changes in the first version", changes, "diff")
    kept = set(lines)
    both = dict.fromkeys(lines_in(pair.ours) + lines_in(pair.theirs))
    if replaced := [line for line in both if line.strip() and line not in kept]:
        yield _quote("Lines of one version that give way to the other", replaced)
    if conflict:
        yield "Some of it was changed in both. After the merge, a proposal lets you settle this:"
        yield from conflicts.differences(conflict)
    removal = " and removes the copy" if pair.copy else ""
    yield f"Approve writes that{removal}. Reject leaves it to you, and you are not asked again."


def _quote(title: str, lines: list[str], language: str = "text") -> str:
    text = "\n".join(lines)
    title += ", as far as it fits" if len(text) > _LONGEST_SHOWN else ""
    return markdown.callout(
        "quote", title, linkless(markdown.fenced(text[:_LONGEST_SHOWN], language))
    )
