"""The readable part of a receipt, from what is signed in it."""

from typing import Any

from hivevault import wording
from hivevault.evaluation.gates import NOT_CHECKED
from hivevault.evaluation.sealed import Predicate
from hivevault.runs import run_note
from hivevault.runs.execution import MAX_EXCERPT
from hivevault.vault import markdown
from hivevault.vault.inert import JOINER, inert, inert_line
from hivevault.vault.links import wikilink

_MOST_FILES_LISTED = 50
_PURPOSES = {"setup": "Setup: ", "score": "Score: ", "hidden": "Hidden: "}


def prose_of(signed: Predicate) -> str:
    outcome = "overridden" if signed["override"] else signed["verdict"]
    parts = [_unlinked(run_note.headline(outcome, signed["reason"])), _circumstances(signed)]
    if code := signed["code"]:
        commit, branch = markdown.code(code["commit"][:10]), markdown.code(code["branch"])
        is_changed = code["commit"] != code["base"]
        parts.append(
            f"The work is commit {commit} on {branch}." if is_changed else "No code was changed."
        )
    if files := signed["deliverables"]:
        lines = [_file_line(file, signed["folder"]) for file in files[:_MOST_FILES_LISTED]]
        lines += [f"- and {len(files) - len(lines):,} more"] if len(files) > len(lines) else []
        parts += ["## Deliverables", "\n".join(lines)]
        parts += [] if signed["folder"] else ["They went back to the agent for another attempt."]
    evidence = ["## Checks", *map(_check_callout, signed["checks"])] if signed["checks"] else []
    if gates := [
        g for g in signed["gates"] if g["kind"] != "command" or g["verdict"] == "accepted"
    ]:
        evidence += ["## Gates", "\n".join(map(_gate_line, gates))]
    if signed["review"] and signed["review"]["scores"]:
        scores = signed["review"]["scores"].items()
        lines = [
            f"- {inert_line(axis)}, {s['score']:g}: {inert_line(s['evidence'], 600)}"
            for axis, s in scores
        ]
        evidence += ["## Scores", "\n".join(lines)]
    if signed["protected_diff"]:
        evidence.append(diff_callout(signed["protected_diff"]))
    if answer := wording.clipped(signed["answer"], MAX_EXCERPT):
        said = markdown.callout("quote", inert_line(signed["agent"]["name"]), inert(answer))
        evidence += ["## What the agent said", said]
    return "\n\n".join([*parts, *map(_unlinked, evidence)])


def diff_callout(diff: str) -> str:
    return markdown.callout(
        "warning", "Changes to what is protected", inert(markdown.fenced(diff, "diff"))
    )


def _circumstances(signed: Predicate) -> str:
    sandbox, agent = signed["run"]["sandbox"], signed["agent"]
    confined = "**without a sandbox**" if sandbox == "none" else f"in a {sandbox} sandbox"
    level = f"The level of checking is {signed['level']}."
    if signed["run"]["role"] == "check":
        return f"No agent worked: what there is was checked {confined}. {level}"
    took, attempt = (
        wording.duration(agent["seconds"]),
        "attempt {} of {}".format(*signed["attempts"]),
    )
    return f"{inert_line(agent['name'])} worked for {took} {confined}, {attempt}. {level}"


def _unlinked(text: str) -> str:
    """A link's target is not signed, since Obsidian rewrites it. An agent's words must be."""
    return text.replace("[[", f"[{JOINER}[")


def _file_line(file: dict[str, Any], folder: str | None) -> str:
    place = file["shown"] or file["file"]
    label = (
        wikilink(f"{folder}/{place}", place) if folder else inert_line(markdown.code(file["name"]))
    )
    notes = [wording.size(file["size"])] + (["a secret was taken out"] if file["redacted"] else [])
    return f"- {label} ({', '.join(notes)})"


def _gate_line(gate: dict[str, Any]) -> str:
    mark = "✓ " if gate["verdict"] == "accepted" else "✗ "
    finding = inert_line(gate["finding"], 800)
    return f"- {'' if finding.startswith(NOT_CHECKED) else mark}{finding}"


def _check_callout(check: dict[str, Any]) -> str:
    command = _PURPOSES.get(check["purpose"], "") + markdown.code(
        wording.one_line(check["command"])
    )
    totals = ", ".join(f"{n:,} {outcome}" for outcome, n in (check["tests"] or {}).items() if n)
    title = f"{command} {check['failure'] or 'passed'}" + (f" ({totals})" if totals else "")
    kind = "failure" if check["failure"] else "success"
    return run_note.quoted_output(title, check["output"], kind=kind, folded=not check["failure"])
