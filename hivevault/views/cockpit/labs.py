"""The hypotheses that a company is to test."""

from hivevault.vault.inert import quoted
from hivevault.vault.layout import Kind
from hivevault.vault.note import Note
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section, bullets
from hivevault.views.listings import named


def section(facts: Facts) -> Section | None:
    labs = facts.naming_it(Kind.LAB)
    return Section("Labs", bullets(map(_line, labs))) if labs else None


def _line(lab: Note) -> str:
    own = lab.properties
    hypothesis = quoted(own.get("hypothesis", "It has no `hypothesis` yet").rstrip("."))
    way = own.get("direction", "increase")
    metric = f" Its metric, to {way}: {quoted(own['metric'])}." if own.get("metric") else ""
    return f"{named(lab.title, lab.path)}: {hypothesis}.{metric}"
