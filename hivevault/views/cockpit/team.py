"""A company's crew, and who reports to whom."""

from hivevault.planning.pictures import safe_label
from hivevault.records.company import Company
from hivevault.vault import markdown
from hivevault.vault.inert import quoted
from hivevault.vault.links import name_in, target_of
from hivevault.vault.names import title_of
from hivevault.vault.note import Note
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bullets
from hivevault.views.listings import named

_MOST_SHOWN = 50


def section(facts: Facts) -> Section | None:
    company = facts.company
    if company.engine != "crew" and not company.crew:
        return None
    lines = bullets((_member(company, *member) for member in facts.crew), most=_MOST_SHOWN)
    why = "It has no agent. Add one to `crew`, or run `hivevault company hire`."
    return Section.of("Team", lines, _chart(company), if_empty=why)


def _member(company: Company, link: str, note: Note | None) -> str:
    if note is None:
        return f"**{quoted(target_of(link))}**: there is no such agent"
    role = company.of_member("roles", note.path)
    runs_on = " ".join(filter(None, map(note.properties.get, ("runtime", "model"))))
    said = "its note has a problem" if note.problems else runs_on
    line = f"{named(note.title, note.path)}: {quoted(role or 'no role')}"
    return f"{line} ({quoted(said)})" if said else line


def _chart(company: Company) -> str:
    """Sideways, so that a wide team grows down the page."""
    if not company.pairs("reports_to"):
        return ""
    paths = {name_in(target_of(link)): target_of(link) for link in company.crew[:_MOST_SHOWN]}
    nodes = {name: f"n{number}" for number, name in enumerate(paths)}
    pairs = ((name_in(a), name_in(target_of(b))) for a, b in company.pairs("reports_to").items())
    edges = [
        f"{nodes[boss]} --> {nodes[own]}" for own, boss in pairs if {own, boss} <= nodes.keys()
    ]
    lines = []
    for name, path in paths.items():
        words = filter(None, [title_of(path), company.of_member("roles", path)])
        lines.append(f'{nodes[name]}["{"<br>".join(map(safe_label, words))}"]')
    return (
        markdown.fenced("\n  ".join(["flowchart LR", *lines, *edges]), "mermaid") if edges else ""
    )
