"""Automations as a person writes them, and time as if it had passed."""

import re
from datetime import UTC, datetime, timedelta

from tests.support.user import note_text


def automation(user, title="Brief", body="Write the brief.\n", **properties):
    own = {} if "event" in properties else {"schedule": "daily 09:00", "timezone": "UTC"}
    return user.write(f"Hive/Automations/{title}.md", note_text(body, **own | properties))


def make_due(user, file, days=1):
    """As if the daemon had last looked that long ago."""
    if "next_runs" not in file.read_text():
        user.run("automation", "pause", file.stem)
        user.run("automation", "resume", file.stem)
    missed = (datetime.now(UTC) - timedelta(days)).replace(microsecond=0).isoformat()
    file.write_text(re.sub(r"next_runs:\n  - .*", f"next_runs:\n  - {missed}", file.read_text()))


def tasks_of(user):
    return user.json("task", "list")
