"""A company's treasury, its caps, and how to stop it."""

import shlex
from datetime import date
from decimal import Decimal

from hivevault.governance import caps
from hivevault.governance.amounts import money, spoken
from hivevault.governance.caps import Cap
from hivevault.governance.ledger import ALL_TIME
from hivevault.vault import markdown
from hivevault.vault.inert import quoted
from hivevault.vault.links import is_linkable
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, amount, bar, bullets, folded, titled
from hivevault.views.home_costs import in_words

_MOST_CAPS = 60
_SPANS = ("max", "monthly", "daily")


def section(facts: Facts) -> Section:
    company, day = facts.company, facts.last_day
    periods = {str(day): str(day), f"{day:%B %Y}": str(day)[:7], "In all": ALL_TIME} if day else {}
    # Periods with the same sums are told once, under the longest.
    sums = {facts.spent(period): name for name, period in periods.items()}
    treasury = bullets(f"{name}: {in_words(spent)}" for spent, name in sums.items())
    bounds = [_saturation(cap, f"`{cap.name}`", facts) for cap in caps.on_company(company)]
    bounds = bounds or ["It has no budget of its own, so only the vault's caps bind it."]
    members = (
        _saturation(cap, quoted(note.title), facts)
        for note in filter(None, (note for _, note in facts.crew))
        for cap in caps.on_member(company, note)
    )
    if company.approve_above is not None:
        most = spoken("cost", money(company.approve_above))
        bounds.append(f"A task needs your approval to spend more than {most}.")
    bounds += ["What AEON spends is not counted or capped here."] * (company.engine == "aeon")
    return Section.of(
        "Ops",
        titled("Treasury", treasury or "It has spent nothing."),
        titled("Budgets", bullets(bounds, most=_MOST_CAPS)),
        folded("Members' budgets", bullets(members, most=_MOST_CAPS)),
        titled("Controls", bullets(_controls(facts))),
    )


def used_up(facts: Facts) -> str:
    """Says which of its own caps left no room for another run, on the last day that it spent."""
    if not (day := facts.last_day):
        return ""
    prices = [money(note.properties.get("cost_per_run", 0)) for _, note in facts.crew if note]
    for cap in sorted(caps.on_company(facts.company), key=lambda cap: _SPANS.index(cap.span)):
        left = cap.limit - _used(cap, facts)
        if left <= 0 or (cap.measure == "cost" and left < min(prices, default=0)):
            whole = f"`{cap.name}` of {spoken(cap.measure, cap.limit)}"
            if cap.span == "max":
                return f"It has used up its {whole}. Work waits until you raise that."
            return f"It used up its {whole} {_when(cap, day)}. Work goes on when that renews."
    return ""


def _saturation(cap: Cap, name: str, facts: Facts) -> str:
    used, day = _used(cap, facts), facts.last_day
    figures = f"{amount(cap.measure, used)} of {spoken(cap.measure, cap.limit)}"
    when = (
        _when(cap, day) if day else {"daily": "a day", "monthly": "a month"}.get(cap.span, "in all")
    )
    return f"{bar(used, cap.limit)} {name}: {figures} {when}"


def _used(cap: Cap, facts: Facts) -> Decimal:
    return cap.use(facts.survey.ledger, facts.last_day)[0] if facts.last_day else Decimal(0)


def _when(cap: Cap, day: date) -> str:
    return {"daily": f"on {day}", "monthly": f"in {day:%B %Y}", "max": "in all"}[cap.span]


def _controls(facts: Facts) -> list[str]:
    company = facts.company
    name = shlex.quote(company.title) if is_linkable(company.title) else company.id

    def control(what: str, edit: str, verb: str) -> str:
        return f"{what}: {edit} in its note, or {markdown.code(f'hivevault company {verb} {name}')}"

    return [
        control("Stop, and let work finish", "untick `launched`", "stop")
        if company.launched
        else control("Launch", "tick `launched`", "launch"),
        control("Unfreeze", "untick `frozen`", "unfreeze")
        if company.frozen
        else control("Freeze, and end its runs now", "tick `frozen`", "freeze"),
    ]
