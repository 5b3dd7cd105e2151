"""A planner that replies as it is told to, and a crew that passes the shipped loops."""

import json
import shlex
import shutil

from hivevault.resources import TEMPLATES

AXES = ("clarity", "originality", "craft", "fit", "design", "functionality")
WRITE = "cat > content.md; echo I wrote the piece, from what is in inputs."


def part(key, needs=(), kind="writing", **more):
    title = f"Write {key}"
    own = {
        "id": key,
        "title": title,
        "kind": kind,
        "brief": f"All about {key}.",
        "depends_on": needs,
    }
    return {**own, "done": [f"It covers {key}"], **more}


def plan(*parts, **more):
    return json.dumps({"summary": "Two texts.", "tasks": parts, **more})


def planner(user, reply, before="true", **properties):
    command = f"test $HIVEVAULT_ROLE = plan && {before}; printf %s {shlex.quote(reply)}"
    return user.agent(command, name="Pia", specialties=["planning"], **properties)


def crew(user, command=WRITE, **properties):
    for folder in ("Loops", "Skills", "Flows"):
        shutil.copytree(
            TEMPLATES / "hive" / folder, user.vault / "Hive" / folder, dirs_exist_ok=True
        )
    user.reviewer(scores={axis: {"score": 0.9, "evidence": "I saw it"} for axis in AXES})
    user.agent(command, **properties)
