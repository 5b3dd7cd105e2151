"""Which notes to look at next, and when. It holds nothing that a rescan would not find again."""

from collections import deque
from collections.abc import Iterable
from itertools import islice

from hivevault.board.roster import Roster
from hivevault.governance import proposals
from hivevault.records.hive import Hive
from hivevault.vault.layout import Kind, kind_of
from hivevault.vault.links import links_in, name_in
from hivevault.vault.note import Note

PAUSES = "pauses"
"""Stands on the agenda like a note's path."""
_BACKLOG_SLICE = 50
# Many may be due in one second, and runs, claims and signals must not wait for them all.
_AUTOMATIONS_SLICE = 20
_SHARED_KINDS = (
    Kind.SETTINGS,
    Kind.AGENT,
    Kind.SKILL,
    Kind.LOOP,
    Kind.PROJECT,
    Kind.FLOW,
    Kind.COMPANY,
    Kind.RECOVERED,
    Kind.MACHINE,
)


class Agenda:
    def __init__(self, hive: Hive, *, patient: bool) -> None:
        """A `patient` one lets notes settle."""
        self.roster = Roster(hive)
        self.due: set[str] = set()
        self.timers: dict[str, float] = {}
        self.held: dict[str, float | None] = {}
        """What a stop, a pause or a cap holds back, and until when."""
        self.after_a_run: set[str] = set()
        self.broken: set[str] = set()
        self.is_asking_to_resume = False
        self._hive = hive
        self._patient = patient
        self._backlog: deque[str] = deque()
        self._automations: dict[str, None] = {}

    @property
    def has_work_now(self) -> bool:
        return bool(self.due or self._automations or self._backlog)

    def is_due(self, path: str) -> bool:
        return path in self.due or path in self._automations

    def take(self, now: float) -> list[str]:
        ripe = [path for path, at in self.timers.items() if at <= now]
        for path in ripe:
            del self.timers[path]
        paths, self.due = self.due.union(ripe), set()
        paths = self._with_few_automations(paths)
        spare = 0 if paths else min(_BACKLOG_SLICE, len(self._backlog))
        return sorted(paths.union(self._backlog.popleft() for _ in range(spare)))

    def _with_few_automations(self, paths: set[str]) -> set[str]:
        """Those that have waited longest. The others are kept for later."""
        automations = {path for path in paths if path.startswith(f"{Kind.AUTOMATION}/")}
        self._automations |= dict.fromkeys(sorted(automations))
        first = list(islice(self._automations, _AUTOMATIONS_SLICE))
        for path in first:
            del self._automations[path]
        return (paths - automations).union(first)

    def notice_everything(self, *, with_done: bool) -> None:
        """Work to start comes first. Finished work is looked over in the gaps."""
        index = self._hive.vault.index
        self.due.update([PAUSES, *self.held])
        for status in ("working", "ready"):
            self.due.update(note.path for note in index.with_status(Kind.TASK, status))
        for kind in (Kind.TASK, Kind.PROPOSAL, Kind.CHAT, Kind.AUTOMATION, *_SHARED_KINDS):
            self.due.update(note.path for note in index.with_problems(kind))
        self.notice(index.with_status(Kind.PROPOSAL, "pending"), 0)
        self.due.update(note.path for note in index.with_status(Kind.PIN, "sent"))
        self.due.update(note.path for note in index.with_status(Kind.BLUEPRINT, "ready"))
        self.due.update(note.path for note in index.with_problems(Kind.BLUEPRINT))
        self.due.update(note.path for note in index.with_status(Kind.EVENT, "pending"))
        self.due.update(note.path for note in index.with_status(Kind.SUBAGENT, "open"))
        if with_done:
            for kind in (Kind.AUTOMATION, Kind.COMPANY):
                self.due.update(note.path for note in index.of_kind(kind))
            self.roster.forget()
            at_rest = [index.with_status(Kind.TASK, status) for status in ("needs-you", "done")]
            at_rest.append(index.parents())
            self._backlog = deque(n.path for ns in (index.of_kind(Kind.CHAT), *at_rest) for n in ns)

    def notice(self, notes: Iterable[Note], now: float) -> None:
        """These notes have changed or gone. Give each as it was and as it is."""
        index, concerns_all = self._hive.vault.index, False
        for note in notes:
            self.roster.notice(note)
            if note.kind is Kind.TASK:
                self.due.add(note.path)
                self.due.update(n.path for n in index.depending_on(name_in(note.path)))
                for parent in links_in(note.properties, "parent"):
                    self.due.update(n.path for n in index.named(Kind.TASK, name_in(parent[2:-2])))
                self.notice_task(task_id := note.properties.get("id"))
                self.due.update(p.path for p in proposals.of_task(self._hive, task_id))
                self.notice_task(note.properties.get("origin_id"))
                for link in links_in(note.properties, "company"):
                    self.due.update(n.path for n in index.named(Kind.COMPANY, name_in(link[2:-2])))
                if task_id and not note.properties.keys().isdisjoint(("parts", "flow_run")):
                    self.due.update(n.path for n in index.last_made_by(task_id, ["ready"], 1000))
            elif note.kind in (Kind.EVENT, Kind.SUBAGENT):
                self.due.add(note.path)
            elif note.kind is Kind.BLUEPRINT:
                asked = proposals.of_task(self._hive, note.properties.get("id"))
                self.due.update([note.path, *(proposal.path for proposal in asked)])
            elif note.kind is Kind.DISPATCH:
                self.notice_task(note.properties.get("origin_id"))
            elif note.kind is Kind.AUTOMATION:
                self.due.update([note.path, *self.held] if note.typed_at else [note.path])
                if "event" in note.properties:
                    self.due.update(n.path for n in index.with_status(Kind.EVENT, "pending"))
            elif note.kind in (Kind.PROPOSAL, Kind.CHAT, Kind.PIN):
                self.due.add(note.path)
                self.notice_task(note.properties.get("task_id") or note.properties.get("origin_id"))
                self.due.update(
                    [note.properties.get("about", "")] if "holds_work" in note.properties else []
                )
            elif note.kind in (Kind.RUN, Kind.RECEIPT):
                self.notice_task(note.properties.get("task_id"), self.settles_at(note), now)
            elif note.kind in _SHARED_KINDS:
                self.due.add(note.path)
                concerns_all = True
            if "pauses" in note.properties or note.properties.get("kind") == "resume":
                self.due.update([PAUSES, *self.held])
            elif note.kind is Kind.LEDGER and note.typed_at:
                self.due.update(self.held)
        if concerns_all:
            self.due.update(self.broken, (note.path for note in index.of_kind(Kind.COMPANY)))
            self.notice_everything(with_done=False)

    def notice_output(self, path: str, now: float) -> None:
        """Something under Deliverables/ changed. A task's folder ends in its id."""
        if kind_of(path) is not Kind.DELIVERABLE:
            return
        if path == Kind.DELIVERABLE:
            self.notice_everything(with_done=True)
        else:
            settle = self._hive.settings().settle_seconds if self._patient else 0
            self.notice_task(path.split("/")[2].rpartition(" ")[2], now + settle, now)

    def notice_task(self, task_id: str | None, at: float = 0, now: float = 0) -> None:
        """Or whatever else can be claimed by that id."""
        for note in self._hive.owners_of(task_id) if task_id else ():
            if at > now:
                self.timers[note.path] = at
            else:
                self.due.add(note.path)

    def notice_end_of_run(self) -> None:
        """What it had reserved and did not spend is free again, and it may have proved a login."""
        self.due |= self.after_a_run | ({PAUSES} if self.is_asking_to_resume else set())
        self.after_a_run = set()

    def settles_at(self, note: Note) -> float:
        if not self._patient or not note.typed_at:
            return 0
        return note.typed_at + self._hive.settings().settle_seconds
