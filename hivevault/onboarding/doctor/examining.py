"""Runs every check, in this process or in one that is started as the service is."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from hivevault.board.survey import FOLDERS
from hivevault.errors import Refusal, cause_of
from hivevault.host.machine import Machine
from hivevault.host.service.base import Service, failure_to_start
from hivevault.onboarding.doctor import agents, folders, shell, surroundings
from hivevault.onboarding.doctor.finding import Finding
from hivevault.records.hive import Hive
from hivevault.vault.layout import find_vault


def as_this_process(root: Path, machine: Machine, *, send_alert: bool) -> list[Finding]:
    findings = [folders.access("vault", root)]
    if findings[0].level != "problem":
        findings += _guarded("vault", lambda: _inside(root, machine))
    return [
        *findings,
        *_guarded("secrets", lambda: surroundings.secrets(machine)),
        *_guarded("alerts", lambda: surroundings.alerts(root, machine, send_alert)),
        *surroundings.sleep(),
    ]


def as_the_service(service: Service, *, send_alert: bool) -> list[Finding]:
    def probe() -> list[Finding]:
        options = ["--send-alert"] if send_alert else []
        printed = service.run_in_its_place("doctor", "--here", "--json", *options)
        try:
            return [Finding(**finding) for finding in json.loads(printed)]
        except (ValueError, TypeError):
            raise failure_to_start(printed) from None

    findings = [*_guarded("service", lambda: _state_of(service)), *_guarded("service", probe)]
    return shell.compared(findings, service.root, service.machine)


def _inside(root: Path, machine: Machine) -> list[Finding]:
    with Hive(find_vault(root), machine) as hive:
        hive.vault.refresh(*FOLDERS)
        return [
            *_guarded("folders", lambda: folders.granted(hive)),
            *_guarded("disk", lambda: folders.room(hive)),
            *_guarded("git", lambda: surroundings.git(root)),
            *_guarded("sync", lambda: surroundings.remote(hive)),
            *agents.with_their_sandbox(hive),
        ]


def _state_of(service: Service) -> Iterable[Finding]:
    state = service.state()
    if state == "running":
        caveat = service.caveat()
        yield Finding("note" if caveat else "ok", "service", f"Running. {caveat or ''}".strip())
    elif state == "stopped":
        yield Finding("problem", "service", "It is stopped. Run `hivevault service install`.")
    else:
        said = "".join(f" Its log ends: {line}" for line in service.last_words(1))
        yield Finding("problem", "service", f"It keeps failing. See {service.log}.{said}")


def _guarded(subject: str, check: Callable[[], Iterable[Finding]]) -> list[Finding]:
    """One check that cannot finish must not hide the others."""
    findings: list[Finding] = []
    try:
        findings.extend(check())
    except (Refusal, OSError) as error:
        findings.append(Finding("problem", subject, cause_of(error)))
    return findings
