"""Finds where a file that one side no longer has went."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from difflib import SequenceMatcher

from hivevault.vault import document
from hivevault.vault.names import fold, is_note, title_of, words_of
from hivevault.vault.problems import Unreadable
from hivevault.vault.scanning import digest_of
from hivevault.vault.schemas import property_name

_IDS = ("id", "public_key")
_LEAST_ALIKE, _LEAST_ALIKE_TITLES = 0.5, 0.8
# So many words, nearly all still there, make it the same note however much it has grown.
_TELLING_WORDS, _NEARLY_ALL = 10, 0.8
# Comparing words takes a pass over each pair of notes.
_MOST_PAIRS = 250_000


def whereabouts(base: Mapping[str, bytes], side: Mapping[str, bytes]) -> dict[str, str]:
    """Where `side` has each file of `base`. A name that was given up may be another's now."""
    vacated = {path: data for path, data in base.items() if has_left(path, data, side.get(path))}
    moves = renames(vacated, ((p, side[p]) for p in sorted(side) if p in vacated or p not in base))
    return {path: path for path in (base.keys() & side.keys()) - {*moves.values()}} | moves


def has_left(path: str, was: bytes, now: bytes | None) -> bool:
    """Whether it is gone, or what has its name may be another note."""
    if now is None or now == was:
        return now is None
    (old_id, old), (new_id, new) = id_and_body(path, was), id_and_body(path, now)
    if old_id:
        return old_id != new_id
    return bool(words := words_of(old)) and _likeness(words, words_of(new)) < _LEAST_ALIKE


def renames(gone: Mapping[str, bytes], new: Iterable[tuple[str, bytes]]) -> dict[str, str]:
    """The new path by the old: of the same id, else the same bytes, else most of the words."""
    by_mark: dict[str, list[str]] = {}
    prose: dict[str, tuple[str | None, set[str]]] = {}
    for path, data in new if gone else ():
        note_id, body = id_and_body(path, data)
        for mark in filter(None, (note_id, digest_of(data))):
            by_mark.setdefault(mark, []).append(path)
        if len(gone) * len(prose) < _MOST_PAIRS:
            prose[path] = note_id, words_of(body)
    found: dict[str, str] = {}
    taken: set[str] = set()
    for is_exact in (True, False):
        for path in sorted(gone.keys() - found.keys()):
            note_id, body = id_and_body(path, gone[path])
            if is_exact:
                fitting = by_mark.get(note_id or "", []) + by_mark.get(digest_of(gone[path]), [])
                # All new notes that are only a title have the same bytes.
                is_bare = is_note(path) and not (note_id or body.strip())
                fitting = [other for other in fitting if not is_bare or _are_namesakes(path, other)]
            else:
                fitting = _alike(path, note_id, words_of(body), prose)
            if free := [other for other in fitting if other not in taken]:
                name = path.rpartition("/")[2]
                found[path] = min(free, key=lambda other: not other.endswith(f"/{name}"))
                taken.add(found[path])
    return found


def is_a_guess(path: str, was: bytes, new_path: str, now: bytes) -> bool:
    """Whether it may as well have been deleted, and another written that is much like it."""
    (note_id, old), (_, new) = id_and_body(path, was), id_and_body(new_path, now)
    is_renamed = fold(title_of(path)) != fold(title_of(new_path))
    has_only_grown = old.strip() and all(line.strip() in new for line in old.split("\n")[:100])
    return is_renamed and not (note_id or has_only_grown)


def id_and_body(path: str, data: bytes) -> tuple[str | None, str]:
    text = data.decode(errors="replace") if is_note(path) else ""
    with suppress(Unreadable):
        parsed = document.parse(text)
        ids = (str(e.value) for e in parsed.entries if property_name(e.key) in _IDS and e.value)
        return next(ids, None), parsed.body
    return None, text


def _alike(
    gone: str,
    note_id: str | None,
    words: set[str],
    prose: Mapping[str, tuple[str | None, set[str]]],
) -> list[str]:
    """The most alike first. A note that had an id, and now has another or none, is another."""

    def is_kept(path: str, others: set[str]) -> bool:
        return words <= others and is_note(path) and _are_namesakes(gone, path)

    scored = (
        (max(_likeness(words, others), _LEAST_ALIKE * is_kept(path, others)), path)
        for path, (other_id, others) in prose.items()
        if is_note(gone) and note_id in (None, other_id)
    )
    return [path for score, path in sorted(scored, reverse=True) if score >= _LEAST_ALIKE]


def _are_namesakes(path: str, other: str) -> bool:
    matcher = SequenceMatcher(None, fold(title_of(path)), fold(title_of(other)))
    return all(ratio() >= _LEAST_ALIKE_TITLES for ratio in (matcher.quick_ratio, matcher.ratio))


def _likeness(words: set[str], later: set[str]) -> float:
    shared = len(words & later)
    has_grown = shared >= max(_TELLING_WORDS, _NEARLY_ALL * len(words))
    return max(shared / max(len(words | later), 1), _LEAST_ALIKE * has_grown)
