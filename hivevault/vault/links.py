"""Links as Obsidian spells and resolves them."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from hivevault.vault.names import fold, is_note, title_of

WIKILINK = r"\[\[([^\[\]\n]+)\]\]"
_BREAKING = "#|^[]`"


def wikilink(target: str, label: str = "") -> str:
    target = target[:-3] if is_note(target) else target
    return f"[[{target}|{label}]]" if label else f"[[{target}]]"


@lru_cache(maxsize=512)
def is_linkable(name: str) -> bool:
    """Whether a wikilink can hold a path or label: it neither breaks the link nor acts in it."""
    from hivevault.vault.inert import inert

    return not set(name) & set(f"{_BREAKING}\n") and inert(name) == name


def to_be_linkable(name: str) -> str:
    """The advice for a name that no link can hold."""
    signs = [sign for sign in _BREAKING if sign in name] or [s for s in "<%" if s in name]
    return f"Take {' '.join(signs)} out of its name" if signs else "Give it a plainer name"


def titled(link: str) -> str:
    """A property's clean link has lost its label, and would show as a path."""
    target = target_of(link)
    return wikilink(target, title_of(target))


def link_to(path: str, label: str = "", block: str | None = None) -> str | None:
    """By full path, as the vault may have other notes of that name. Some names allow none."""
    label = label or title_of(path)
    if not (is_linkable(path) and is_linkable(label)):
        return None
    return wikilink(f"{path[:-3]}#^{block}" if block else path, label)


def target_of(link: str) -> str:
    """What a wikilink, a Markdown link or a bare name points to, without label or heading."""
    link = link.strip().removeprefix("!")
    if link.startswith("[[") and link.endswith("]]"):
        link = link[2:-2].replace("\\|", "|").partition("|")[0].partition("#")[0]
    elif link.startswith("[") and (found := re.fullmatch(r"\[[^\]]*\]\(<?(.*?)>?\)", link)):
        from urllib.parse import unquote

        link = unquote(found[1].partition("#")[0])
    link = link.strip()
    return link[:-3] if is_note(link) else link


def links_in(properties: Mapping[str, Any], name: str) -> list[str]:
    """The clean links of a property that holds one or a list."""
    value = properties.get(name, [])
    return [value] if isinstance(value, str) else value


@lru_cache(maxsize=256)
def name_in(target: str) -> str:
    """The folded last part of a target or path: every file it could mean has this name."""
    name = _without_skill_file(target).rstrip("/").rpartition("/")[2]
    return fold(name[:-3] if is_note(name) else name)


def name_of(link: str | None) -> str:
    """Of a clean link, or nothing."""
    return name_in(link[2:-2]) if link else ""


def best_match(target: str, source: str, paths: Iterable[str]) -> str | None:
    """Of files with the target's name: the exact path, the source's folder, the shortest path."""
    wanted = fold(_without_skill_file(target).strip("/"))
    beside = posixpath.normpath(posixpath.join(fold(posixpath.dirname(source)), wanted))
    ranked = []
    for path in paths:
        stem = fold(_without_skill_file(path))
        stem = stem[:-3] if is_note(stem) else stem
        if stem in (wanted, beside) or stem.endswith("/" + wanted):
            ranked.append((stem != wanted, stem != beside, len(path), path))
    return min(ranked)[-1] if ranked else None


def _without_skill_file(path: str) -> str:
    """A skill is named by its folder, and Obsidian can link only to the file in it."""
    return path.removesuffix("/SKILL.md").removesuffix("/SKILL")


def unlinked(text: str) -> str:
    """A path that was typed as a wikilink, without the brackets."""
    return text[2:-2].partition("|")[0] if re.fullmatch(WIKILINK, text) else text
