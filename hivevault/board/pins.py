"""Feedback on a note, a heading or a block. A pin changes nothing until it is sent to the board."""

import re
from functools import partial

from hivevault.board import cards, stray_links
from hivevault.board.news import News
from hivevault.board.steps import Broken, Rest, Step, Write
from hivevault.board.survey import Survey
from hivevault.errors import Refusal
from hivevault.records.hive import Hive
from hivevault.vault.inert import without_templater
from hivevault.vault.layout import Kind
from hivevault.vault.links import is_linkable, target_of, to_be_linkable, wikilink
from hivevault.vault.names import safe_title
from hivevault.vault.note import Note
from hivevault.vault.scanning import digest_of


def add(hive: Hive, target: str, text: str) -> Note:
    name, _, place = target.strip().removeprefix("[[").removesuffix("]]").partition("#")
    (path,) = hive.vault.files.resolve([target_of(name)], "")
    lack = stray_links.lack_of(hive, name, path, place)
    if lack or path is None:
        raise Refusal(f"It cannot be pinned: {lack}. Name it as in a link.")
    if not is_linkable(path):
        raise Refusal(f"No link can name {path}. {to_be_linkable(path)}.")
    if not is_linkable(place.replace("#", "").removeprefix("^")):
        raise Refusal(f"No link can name that heading. {to_be_linkable(place)}, or pin the note.")
    if not text.strip():
        raise Refusal("The pin is empty. Write your feedback.")
    link = wikilink(path)[:-2] + (f"#{place}]]" if place else "]]")
    title = safe_title(text.strip().partition("\n")[0], 60) or "Pin"
    properties = {"target": link, "status": "open"}
    return cards.create(hive, Kind.PIN, title, properties, f"{text.strip()}\n")


def decide(pin: Note, survey: Survey) -> Step:
    if problems := survey.inspector.problems(pin):
        return Broken(problems)
    if pin.properties.get("status") != "sent" or "task" in pin.properties:
        return Rest("A pin changes nothing by itself.")
    return Write(partial(_announce, survey.hive, pin), "It is to become an idea on the board.")


def send(hive: Hive, pin: Note) -> Note:
    """Gives the pin. The task's id comes from the pin, so a crash half-way makes no second one."""
    if pin.problems:
        raise Refusal(str(pin.problems[0]))
    if "task" in pin.properties:
        raise Refusal(f"{pin.title} was already sent, as {pin.properties['task']}.")
    text, target = hive.vault.body(pin).strip(), pin.properties.get("target")
    task_id = "t-" + digest_of(f"{pin.path} {target} {text}".encode(errors="replace"))[:10]
    is_untitled = re.fullmatch(r"(?i)untitled( \d+)?", pin.title)
    title = safe_title(text.partition("\n")[0] if is_untitled else pin.title, 100) or "Pin"
    body = "\n\n".join(filter(None, [without_templater(text), target and f"It is about {target}."]))
    task = cards.create(hive, Kind.TASK, title, {"status": "ideas", "id": task_id}, f"{body}\n")
    return hive.vault.edit(pin, {"status": "sent", "task": wikilink(task.path, task.title)})


def _announce(hive: Hive, pin: Note) -> News:
    send(hive, pin)
    return News("decided", pin.title, "It is an idea on the board.")
