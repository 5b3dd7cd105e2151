"""What is checked when no agent works: the deliverables as they now are in the vault."""

from pathlib import Path

from hivevault.evaluation.deliverables import ORIGINAL, is_set_aside, prose_digest
from hivevault.evaluation.rules import Rules
from hivevault.evaluation.sealed import Predicate


def overlay(folder: Path, rules: Rules, earlier: Predicate) -> dict[str, Path | None]:
    """For each path in the workspace, the vault's file to put there, or None to remove it."""
    found: dict[str, Path | None] = {}
    for declared in rules.deliverables:
        place = folder / declared
        files = place.rglob("*") if place.is_dir() else [place, Path(f"{place}{ORIGINAL}")]
        for file in files:
            name = str(file.relative_to(folder))
            if file.is_file() and not is_set_aside(name) and file.name != ".DS_Store":
                found[name] = file
    entries = earlier["deliverables"] if earlier.get("folder") else ()
    for entry in entries:
        found.pop(entry["file"], None)
        found.pop(entry["shown"], None)
    for entry in entries:
        source = folder / entry["file"]
        if entry["shown"]:
            shown = folder / entry["shown"]
            text = shown.read_text("utf-8", "replace") if shown.is_file() else None
            if (
                text is None
                or not source.is_file()
                or prose_digest(text) != entry["shown_prose_sha256"]
            ):
                source = shown
        found[entry["name"]] = source if source.is_file() else None
    for name in [name for name in found if name.endswith(ORIGINAL) and not entries]:
        found[name.removesuffix(ORIGINAL)] = found.pop(name)
    return found
