"""Visual plans: a note with a summary, a Mermaid graph, the files and the risks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hivevault.records.hive import Hive
from hivevault.vault import markdown
from hivevault.vault.inert import inert_line, linkless, quoted
from hivevault.vault.layout import Kind
from hivevault.vault.links import link_to
from hivevault.vault.names import id_from, name_with_id, safe_title
from hivevault.vault.note import Note

_NO_APPROVAL = "This note describes the work. It approves nothing, and editing it changes nothing."


class Edge(NamedTuple):
    start: str
    end: str
    label: str = ""


class Picture(NamedTuple):
    summary: str
    nodes: Mapping[str, str]
    """Each one's label, by its key."""
    edges: Sequence[Edge]
    listing: str = ""
    """Markdown that is inert already."""
    files: Sequence[str] = ()
    risks: Sequence[str] = ()
    marked: str | None = None


def path_of(title: str, occasion: str) -> str:
    return f"{Kind.PLAN}/{name_with_id(title, id_from('v', occasion))}.md"


def write(hive: Hive, path: str, task: Note, picture: Picture) -> None:
    """It is written once. A person may add to it."""
    parts = [linkless(picture.summary), "## Route", _graph(picture), picture.listing]
    if tree := "\n".join(_tree(picture.files)):
        parts += ["## Files", linkless(markdown.fenced(tree))]
    risks = "\n".join(f"- {quoted(risk, 1000)}" for risk in picture.risks)
    parts += ["## Risks", risks or "None were named.", markdown.callout("info", _NO_APPROVAL)]
    # A summary that leaves a fence open must not swallow the rest.
    parts[0] = markdown.callout("abstract", "Summary", parts[0])
    with suppress(FileExistsError):
        hive.vault.create(
            path, {"task": link_to(task.path)}, "\n\n".join(filter(None, parts)) + "\n"
        )


def _graph(picture: Picture) -> str:
    names = {key: f"n{number}" for number, key in enumerate(picture.nodes, 1)}
    lines = [f'{names[key]}["{safe_label(label)}"]' for key, label in picture.nodes.items()]
    for start, end, label in picture.edges:
        arrow = f'-->|"{safe_label(label)}"|' if label else "-->"
        lines.append(f"{names[start]} {arrow} {names[end]}")
    lines += [f"style {names[picture.marked]} stroke-width:4px"] if picture.marked else []
    return markdown.fenced("\n  ".join(["flowchart TD", *lines]), "mermaid")


def safe_label(text: str) -> str:
    """Only words reach Mermaid, which also knows HTML, links, formulas and Markdown."""
    words = safe_title(text, 120) or "…"
    coded = "".join(c if c.isalnum() or c in " ,'" else f"#{ord(c)};" for c in words)
    # Mermaid takes a whole line with "direction TB" in it for a command, even within quotes.
    return coded.replace("direction ", "direction#32;")


def _tree(paths: Iterable[str]) -> Iterator[str]:
    root: dict[str, Any] = {}
    for path in paths:
        folder = root
        for name in [name for name in path.split("/") if name not in ("", ".")][:12]:
            folder = folder.setdefault(inert_line(name, 100), {})
    return _branches(root, "")


def _branches(folder: dict[str, Any], indent: str) -> Iterator[str]:
    for number, (name, inside) in enumerate(sorted(folder.items()), 1):
        is_last = number == len(folder)
        yield f"{indent}{'└── ' if is_last else '├── '}{name}{'/' if inside else ''}"
        yield from _branches(inside, indent + ("    " if is_last else "│   "))
