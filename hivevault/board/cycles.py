"""Finds dependency cycles: Tarjan's algorithm, without recursion, as chains can be very long."""

from collections.abc import Callable

from hivevault.vault.note import Note


class Cycles:
    def __init__(self, following: Callable[[Note], list[Note]]) -> None:
        self._following = following
        self._known: dict[str, list[str]] = {}

    def around(self, note: Note) -> list[str]:
        """The paths of the notes that lead to `note` and that it leads to; empty for no cycle."""
        if note.path not in self._known:
            if following := self._following(note):
                self._search(note.path, following)
            else:
                self._known[note.path] = []
        return self._known[note.path]

    def _search(self, start: str, following: list[Note]) -> None:
        order, low, unplaced = {start: 0}, {start: 0}, [start]
        trail = [(start, following)]
        leads_to_itself = set()
        while trail:
            path, remaining = trail[-1]
            if remaining:
                note = remaining.pop()
                if note.path == path:
                    leads_to_itself.add(path)
                elif note.path in self._known:
                    continue
                elif note.path in order:
                    low[path] = min(low[path], order[note.path])
                else:
                    order[note.path] = low[note.path] = len(order)
                    unplaced.append(note.path)
                    trail.append((note.path, self._following(note)))
                continue
            trail.pop()
            if trail:
                low[trail[-1][0]] = min(low[trail[-1][0]], low[path])
            if low[path] == order[path]:
                members = [unplaced.pop()]
                while members[-1] != path:
                    members.append(unplaced.pop())
                is_cycle = len(members) > 1 or path in leads_to_itself
                self._known |= dict.fromkeys(members, sorted(members) if is_cycle else [])
