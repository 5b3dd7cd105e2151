"""A cockpit's text. A new section is one more entry in SECTIONS."""

from collections.abc import Callable

from hivevault.views.cockpit import (
    analytics,
    board,
    commerce,
    deliverables,
    labs,
    limits,
    ops,
    overview,
    places,
    runs,
    team,
)
from hivevault.views.cockpit.facts import Facts
from hivevault.views.cockpit.forms import Section
from hivevault.views.listings import paragraphs

# Each gives None where it does not apply. `changes` must know of all that it reads.
SECTIONS: tuple[Callable[[Facts], Section | None], ...] = (
    board.approvals,
    board.issues,
    deliverables.section,
    deliverables.workspace,
    board.lanes,
    commerce.sales,
    commerce.products,
    limits.section,
    team.section,
    analytics.performance,
    analytics.learning,
    labs.section,
    runs.section,
    ops.section,
)


def text(facts: Facts) -> str:
    company = facts.company
    own_id = None if facts.hive.is_a_copy(company.note) else company.id
    label = places.label_for(own_id)
    if company.note.problems or not own_id:
        return paragraphs(overview.state(facts), label)
    sections = [section for make in SECTIONS if (section := make(facts))]
    return paragraphs(
        overview.goal(facts),
        overview.state(facts),
        " · ".join(f"[[#{heading}|{heading}]]" for heading, _ in sections),
        *(f"## {heading}\n\n{body}" for heading, body in sections),
        label,
    )
