"""One publish: gather, merge, check and push, and then once more for what arrived meanwhile."""

from collections.abc import Container
from typing import TYPE_CHECKING

from hivevault.errors import Refusal
from hivevault.publishing import settling, staging
from hivevault.publishing.absorption import Absorption
from hivevault.publishing.gathering import Gathering, tips_of
from hivevault.publishing.history import History
from hivevault.publishing.merging import Merged, Merger
from hivevault.publishing.report import Branch, LeftOut, Report
from hivevault.publishing.screening import Screen
from hivevault.publishing.source import Source
from hivevault.publishing.task_work import TaskWork
from hivevault.publishing.upstream import Upstream
from hivevault.records.hive import Hive
from hivevault.sync.code_store import Conflict
from hivevault.sync.terms import Terms
from hivevault.vault.layout import Kind

if TYPE_CHECKING:
    from hivevault.publishing.checking import Checks

_MOST_TRIES = 5


def publish(hive: Hive, source: Source, *, is_dry: bool) -> Report:
    """Raises Refusal only while nothing has been changed. Later ones are in the report."""
    with staging.opened(hive, source, is_dry=is_dry) as stage:
        return _Publication(hive, source, stage, is_dry).carry_out()


class _Publication:
    def __init__(self, hive: Hive, source: Source, stage: staging.Stage, is_dry: bool) -> None:
        self._hive, self._source, self._stage, self._git = hive, source, stage, stage.git
        project, tips = source.project, tips_of(stage.git)
        if not tips:
            raise Refusal(f"{source.root} has no commits on any branch. Make the first one.")
        title, branch = (project.title, project.branch) if project else (None, None)
        self._upstream = upstream = Upstream(stage.git, branch, is_dry=is_dry)
        if not upstream.tip and upstream.branch not in tips:
            raise Refusal(f"There is no branch {upstream.branch}, here or on {upstream.remote}.")
        hive.vault.refresh(Kind.AGENT)
        self._screen = Screen(Terms.of(hive))
        commands = list(project.note.properties.get("checks", ())) if project else []
        self._checks: Checks | None = None
        if project and commands:
            from hivevault.publishing import checking

            self._checks = checking.Checks(hive, project, stage, self._screen.scanner)
        self._merger = Merger(stage.git, hive.machine.name, self._objection_to)
        self._history = History(stage.git, upstream.tip)
        self._absorption = Absorption(stage.git)
        self._refused: dict[Branch, str] = {}
        self._passed_over: dict[str, str] = {}
        self._report = Report(
            str(source.root), title, upstream.remote, upstream.branch, is_dry, commands
        )

    def carry_out(self) -> Report:
        report, upstream = self._report, self._upstream
        try:
            self._pass()
        except Refusal as refusal:
            report.error = self._screen.scanner.redacted(str(refusal))
        if not (report.error or report.dry_run):
            try:
                self._pass()
            except Refusal as refusal:
                report.left_out.append(LeftOut("What arrived meanwhile", str(refusal)))
            # Last of all, so that no hook of this publish runs what was merged in.
            report.notes += filter(None, [settling.follow(self._present_history(), upstream)])
            settling.close_merges(self._hive, self._present_history(), upstream)
        if report.left_out and not (report.published or report.error):
            report.error = "Everything there was to publish was left out."
        redacted = self._screen.scanner.redacted
        report.notes = [redacted(note) for note in (*self._passed_over.values(), *report.notes)]
        report.left_out = [LeftOut(redacted(x.what), redacted(x.why)) for x in report.left_out]
        report.commit = upstream.tip or None
        report.check_runs = len(self._checks.failures) if self._checks else 0
        return report

    def _pass(self) -> None:
        report, upstream = self._report, self._upstream
        found = Gathering(
            *(self._hive, self._source, upstream.branch, self._screen),
            *(self._stage.folder.scratch, report.dry_run, self._absorption),
        )
        earlier = report.left_out
        try:
            found.gather(self._present_history())
            if not any(self._try(found) for _ in range(_MOST_TRIES)):
                raise Refusal(f"{upstream} kept moving while the checks ran. Publish again.")
        except Refusal:
            report.left_out = list(dict.fromkeys([*earlier, *found.left_out, *report.left_out]))
            raise
        finally:
            report.captured += found.captured
            self._passed_over |= found.notes

    def _try(self, found: Gathering) -> bool:
        """False if the remote or a task changed meanwhile."""
        report, upstream, history = self._report, self._upstream, self._present_history()
        tasks = TaskWork(self._hive, history, upstream.branch, tips_of(self._git))
        sorted_out = list(found.candidates(history, tasks))
        report.left_out = [*found.left_out, *(x for x in sorted_out if isinstance(x, LeftOut))]
        branches = [branch for branch in sorted_out if isinstance(branch, Branch)]
        main = Branch(upstream.branch, found.tips.get(upstream.branch, upstream.tip))
        objection = tasks.objection_to(main.commit)
        if objection := objection or self._screen.objection_to(history, main.commit):
            raise Refusal(f"{main.name} cannot be published. {objection}")
        merged = self._merged(main, [branch for branch in branches if branch not in self._refused])
        outgoing = history.outgoing(merged.commit)
        if outgoing and not report.dry_run:
            # The person may have rejected a merge while the checks ran.
            tasks = TaskWork(self._hive, history, upstream.branch, tips_of(self._git))
            if tasks.objection_to(merged.commit) or not upstream.push(merged.commit):
                return False
            report.pushed = True
        self._refused |= merged.refused
        self._record([main, *branches], outgoing, tasks)
        return True

    def _record(self, branches: list[Branch], outgoing: Container[str], tasks: TaskWork) -> None:
        """A branch that fails alone may have gone out beneath one that mends it."""
        report = self._report
        for branch in branches:
            if branch.commit in outgoing:
                report.published = [*(b for b in report.published if b.name != branch.name), branch]
            elif branch in self._refused:
                report.left_out.append(LeftOut(branch.name, self._refused[branch]))
        report.notes += [
            f"The work of {work.name} was overridden, not accepted. You approved its merge."
            for commit, work in tasks.works.items()
            if work.is_overridden and not work.objection and commit in outgoing
        ]

    def _merged(self, main: Branch, branches: list[Branch]) -> Merged:
        """Everything together is checked first, since that usually passes."""
        upstream, base = self._upstream, main.commit
        try:
            base = self._merger.merge(base, Branch(str(upstream), upstream.tip or base))
        except Conflict as conflict:
            advice = "Pull, resolve that, and publish again."
            raise Refusal(
                f"{main.name} does not merge with {upstream}. {conflict} {advice}"
            ) from None
        merged = self._merger.merge_all(base, branches)
        if merged.commit == upstream.tip or not self._objection_to(merged.commit):
            return merged
        if objection := self._objection_to(base):
            raise Refusal(f"{main.name} itself fails. {objection}")
        return self._merger.merge_passing(base, branches)

    def _objection_to(self, commit: str) -> str | None:
        """A merge has a message and files of its own, so it is searched too."""
        objection = self._screen.objection_to(self._history, commit)
        if objection or not self._checks:
            return objection
        tree = self._git.run("rev-parse", f"{commit}^{{tree}}")
        return self._checks.failure_of(commit, tree, self._upstream.branch)

    def _present_history(self) -> History:
        if self._history.sent != self._upstream.tip:
            self._history = History(self._git, self._upstream.tip)
        return self._history
