"""The top of a cockpit: the goal, and whether the company is at work."""

from hivevault import wording
from hivevault.companies import progress
from hivevault.vault import markdown
from hivevault.vault.inert import quoted
from hivevault.vault.links import target_of
from hivevault.vault.names import title_of
from hivevault.views.activity import as_recorded
from hivevault.views.cockpit import ops
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import bar, bullets, figure
from hivevault.views.listings import named, paragraphs

_ENGINES = {"crew": "its crew", "aeon": "AEON"}


def goal(facts: Facts) -> str:
    company, now = facts.company, progress.of(facts.company, facts.survey)
    if not company.goal:
        return "It has no `goal` yet, and cannot be launched without one."
    unit = quoted(company.currency or company.metric)
    if company.target:
        share = f"{int(100 * now / company.target)}%"
        far = f"{bar(now, company.target)} {figure(now)} of {figure(company.target)} {unit}"
        far = f"{far.rstrip()} ({share})"
    else:
        far = f"So far: {figure(now)} {unit}".rstrip() + ". It has no `target` above 0."
    is_uncounted = facts.results and not (now or company.currency)
    hint = (
        "Finished work does not count by itself. Set `progress` in its note."
        if is_uncounted
        else ""
    )
    return paragraphs(f"**Goal**: {quoted(company.goal)}", far, hint)


def state(facts: Facts) -> str:
    company = facts.company
    own = named(company.title, company.path)
    if facts.problems:
        lines = [*map(quoted, facts.problems), *["It is also frozen."] * company.frozen]
        title = "It spends nothing until this is mended"
        return markdown.callout("failure", title, paragraphs(own, bullets(lines)))
    last = next((dispatch for dispatch in facts.dispatches if dispatch.engine), None)
    home = f", from {quoted(title_of(target_of(company.home)))}" if company.home else ""
    sent = named(as_recorded(last.fired_at), last.path) if last else "none yet"
    waiting = len(facts.pending)
    lines = [
        f"**Charter**: {own} (stage: {quoted(company.stage)}; {company.privacy})",
        f"**Engine**: {_ENGINES[company.engine]}, at most every {company.cadence}{home}",
        f"**Last dispatch**: {sent}",
        *[f"**For you**: {wording.counted(waiting, 'decision')}"] * bool(waiting),
    ]
    kind, title, why = _headline(facts)
    return markdown.callout(kind, title, paragraphs(why, bullets(lines)))


def _headline(facts: Facts) -> tuple[str, str, str]:
    company = facts.company
    if company.frozen:
        return "danger", "Frozen", "It spends nothing until `frozen` is unticked."
    if progress.is_reached(company, facts.survey):
        return "success", "Target reached", "No cycle begins until `target` is raised."
    used_up = ops.used_up(facts)
    if not company.launched:
        return (
            "note",
            "Not launched",
            f"No cycle begins until `launched` is ticked. {used_up}".strip(),
        )
    if any(proposal.asks == "stalled" for proposal in facts.pending):
        return "warning", "Launched, and stalled", "Its cycles have not moved its goal."
    if used_up:
        return "warning", "Launched, and at its budget", used_up
    return "success", "Launched", ""
