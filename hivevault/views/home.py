"""Hive/Home.md: what needs me, what is running, what finished, what it cost and what is wrong."""

import os
from collections.abc import Callable

from hivevault import wording
from hivevault.board.news import News
from hivevault.board.survey import Survey
from hivevault.records.hive import Hive
from hivevault.records.task import STATUSES
from hivevault.vault.layout import HIVE, HOME, Kind
from hivevault.vault.links import link_to
from hivevault.vault.names import title_of
from hivevault.views import activity, digest_notes
from hivevault.views.cockpit import places as cockpits
from hivevault.views.generated import publish
from hivevault.views.home_costs import costs
from hivevault.views.home_troubles import troubles
from hivevault.views.listings import MOST_LISTED, named, paragraphs

_COLUMNS = {"needs-you": "for you", "ready": "waiting to start"}


def tend(survey: Survey, settle: float, tell: Callable[[News], None]) -> float | None:
    return publish(survey.hive, HOME, _text(survey), settle)


def _text(survey: Survey) -> str:
    wrong, needs = troubles(survey), activity.needing_you(survey)
    # It is the last section, which a phone shows only after much scrolling.
    alarm = f" **{wording.counted(wrong.total, 'problem')}**: see the end." if wrong.total else ""
    return paragraphs(
        _signposts(survey.hive),
        _companies(survey),
        _counts(survey.hive, needs.total) + alarm,
        needs.as_markdown("Needs you", "Nothing needs you."),
        activity.running(survey).as_markdown("Running", "Nothing is running."),
        activity.finished(survey).as_markdown("Finished", "Nothing is in Done."),
        costs(survey),
        wrong.as_markdown("Problems", "Nothing is wrong."),
    )


def _signposts(hive: Hive) -> str:
    places = []
    for board in hive.vault.index.first_with_status(Kind.BOARD, None, MOST_LISTED):
        base = f"{Kind.VIEW}/{board.title}.base"
        places.append((f"{board.title} board", base if _exists(hive, base) else board.path))
    places += [
        (f"Digest of {day}", digest_notes.path_of(day)) for day in digest_notes.days(hive)[-1:]
    ]
    places += [(title_of(p), p) for p in (f"{Kind.VIEW}/Work History.md", f"{HIVE}/Start here.md")]
    return " · ".join(named(title, path) for title, path in places if _exists(hive, path))


def _companies(survey: Survey) -> str:
    places = cockpits.of_companies(survey)
    links = [
        link_to(p, n.title) or link_to(p) for p, n in places.items() if _exists(survey.hive, p)
    ]
    return f"**Companies**: {' · '.join(filter(None, links))}" if links else ""


def _counts(hive: Hive, for_you: int) -> str:
    """`for_you` is more than the column holds, where a merge or a pause awaits a decision."""
    counts = hive.vault.index.status_counts(Kind.TASK) | {"needs-you": for_you}
    parts = [
        wording.counted(count, "idea")
        if name == "ideas"
        else f"{count:,} {_COLUMNS.get(name, name)}"
        for name in STATUSES
        if (count := counts.get(name))
    ]
    return f"{', '.join(parts)}." if parts else f"No tasks yet. Write one in `{Kind.TASK}/`."


def _exists(hive: Hive, path: str) -> bool:
    return os.path.isfile(f"{hive.root}/{path}")
