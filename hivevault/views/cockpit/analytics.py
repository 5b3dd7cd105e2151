"""How well a company works, and what it has learned."""

from collections import Counter
from datetime import timedelta

from hivevault import wording
from hivevault.evaluation import answers
from hivevault.governance.amounts import spoken
from hivevault.governance.entries import member_id, origin_scope
from hivevault.governance.ledger import ALL_TIME
from hivevault.vault.inert import JOINER, quoted
from hivevault.views import charts
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bar, bullets, folded, table
from hivevault.views.listings import named

_DAYS = 7


def performance(facts: Facts) -> Section | None:
    receipts, day = [note.properties for note in facts.receipts], facts.last_day
    if facts.company.engine != "crew" and not (receipts or day):
        return None
    lines = []
    if receipts:
        verdicts = Counter(said["verdict"].replace("-", " ") for said in receipts)
        others = "".join(f", {n} {v}" for v, n in sorted(verdicts.items()) if v != "accepted")
        passed, of = verdicts["accepted"], wording.counted(len(receipts), "receipt")
        lines.append(f"{bar(passed, len(receipts))} {passed} accepted{others}, of its last {of}")
    if done := facts.counts["done"] + facts.counts["archived"]:
        each = spoken("cost", round(facts.spent(ALL_TIME).cost / done, 2))
        lines.append(f"{wording.counted(done, 'task')} done or archived, at {each} each")
    days = [day - timedelta(back) for back in reversed(range(_DAYS))] if day else []
    daily = {f"{d.day} {d:%b}": facts.spent(str(d)).cost for d in days}
    return Section.of(
        "Analytics",
        bullets(lines),
        _by_member(facts) if day else "",
        charts.bars("Dollars charged, by day", daily),
        if_empty="There is nothing to measure until one of its tasks has run.",
    )


def learning(facts: Facts) -> Section | None:
    if facts.company.engine != "crew" and not facts.results:
        return None
    lessons: dict[str, str] = {}
    for task, receipt in facts.results:
        for line in answers.lines_led_by("LEARNED", facts.answer_in(receipt))[:3]:
            lessons.setdefault(quoted(line.replace(JOINER, ""), 300), named("task", task.path))
    failed = [note for note in facts.receipts if note.properties["verdict"] == "rejected"]
    why = "Nothing yet. An agent's `LEARNED:` lines count once its work is accepted."
    return Section.of(
        "Learning",
        bullets(f"{lesson} → {link}" for lesson, link in lessons.items()) or why,
        folded("Rejected attempts", bullets(named(note.title, note.path) for note in failed)),
    )


def _by_member(facts: Facts) -> str:
    rows = []
    for note in filter(None, (note for _, note in facts.crew)):
        scope = origin_scope(member_id(facts.company.id, note.path))
        if (spent := facts.survey.ledger.total(scope, ALL_TIME).spent).runs:
            rows.append((quoted(note.title), f"{spent.runs:,}", spoken("cost", spent.cost)))
    return table(["Agent", "Runs", "Charged"], rows)
