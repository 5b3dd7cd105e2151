"""`hivevault publish`."""

from dataclasses import asdict

import click

from hivevault import wording
from hivevault.cli.opening import with_hive
from hivevault.cli.output import json_option, print_json, say
from hivevault.errors import Refusal
from hivevault.publishing.report import Report
from hivevault.records.hive import Hive


@click.command()
@click.argument("project", required=False)
@click.option("--dry-run", is_flag=True, help="Merge and check aside, and change nothing.")
@json_option
@with_hive
def publish(hive: Hive, project: str | None, dry_run: bool, as_json: bool) -> None:
    """Commit, merge, check and push all of a repository's local work.

    PROJECT is a project's name or a checkout's path. Without it, this folder's repository is
    published, or else the vault's only project.
    """
    from hivevault.publishing import publication, source

    report = publication.publish(hive, source.find(hive, project), is_dry=dry_run)
    if as_json:
        print_json(asdict(report))
    else:
        _tell(report)
    if report.error:
        raise Refusal(f"Nothing was pushed. {report.error}")


def _tell(report: Report) -> None:
    capture, publish, leave = (
        ("Would capture", "Would publish", "Would leave out")
        if report.dry_run
        else ("Captured", "Published", "Left out")
    )
    target = f"{report.remote}/{report.branch}"
    for captured in report.captured:
        what = wording.listed(captured.files, most=5) or "the commits"
        say(f"{capture} {what} in {captured.worktree}, on {captured.branch}.")
    if names := [branch.name for branch in report.published]:
        now = "" if report.dry_run else f", which is now at {(report.commit or '')[:10]}"
        say(f"{publish} {wording.listed(names, most=len(names))} to {target}{now}.")
        say(_on_checks(report))
    elif not report.error:
        say(f"Nothing to publish to {target}.")
    for left in report.left_out:
        say(f"{leave} {left.what}: {left.why}")
    for note in report.notes:
        say(note)


def _on_checks(report: Report) -> str:
    if report.checks:
        return f"The checks passed, after {wording.counted(report.check_runs, 'run')}."
    cause = f"{report.project} has none" if report.project else "no project note has this checkout"
    return f"No checks were run: {cause}."
