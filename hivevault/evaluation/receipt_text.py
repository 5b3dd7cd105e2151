"""The readable part of a receipt, from what is signed in it."""

from collections.abc import Mapping
from typing import Any

from hivevault import wording
from hivevault.evaluation.gates import NOT_CHECKED
from hivevault.evaluation.sealed import Predicate
from hivevault.runs import run_note
from hivevault.runs.execution import MAX_EXCERPT
from hivevault.vault import markdown
from hivevault.vault.inert import linkless, quoted
from hivevault.vault.links import target_of, wikilink

_MOST_FILES_LISTED = 50
_PURPOSES = {"setup": "Setup: ", "score": "Score: ", "hidden": "Hidden: "}
# A link's label is signed, so it must not be a title, which can change.
_LABELS = {"task": "its task", "run": "its run", "proposal": "the decision"}


def prose_of(signed: Predicate, links: Mapping[str, str | None]) -> str:
    """The result, what was made, and then the evidence: folded, but for what failed."""
    outcome = "overridden" if signed["override"] else signed["verdict"]
    related = [
        wikilink(target_of(to), label) for n, label in _LABELS.items() if (to := links.get(n))
    ]
    parts = [
        run_note.headline(outcome, signed["reason"]),
        f"{_circumstances(signed)} See {wording.listed(related)}.",
        *_products(signed),
    ]
    if answer := wording.clipped(signed["answer"], MAX_EXCERPT):
        is_aside = bool(signed["deliverables"] or signed["code"]) and run_note.is_long(answer)
        title = f"What {quoted(signed['agent']['name'])} said"
        parts.append(markdown.callout("quote", title, linkless(answer), folded=is_aside))
    checks = sorted(signed["checks"], key=lambda check: not check["failure"])
    evidence = [*map(_check_callout, checks), _review_callout(signed), _gates_callout(signed)]
    evidence += [diff_callout(signed["protected_diff"])] if signed["protected_diff"] else []
    return "\n\n".join([*parts, "## Evidence", *filter(None, evidence)])


def diff_callout(diff: str) -> str:
    return markdown.callout(
        "warning", "Changes to what is protected", linkless(markdown.fenced(diff, "diff"))
    )


def _circumstances(signed: Predicate) -> str:
    run, agent = signed["run"], signed["agent"]
    confined = (
        "**without a sandbox**" if run["sandbox"] == "none" else f"in a {run['sandbox']} sandbox"
    )
    if reviewed := run.get("reviews"):
        before = _circumstances(signed | {"run": reviewed})
        return f"{before} That was on {quoted(reviewed['machine'])}. It was reviewed {confined}."
    if agent.get("outside"):
        return f"{quoted(agent['name'])} worked under a claim. It was checked {confined}."
    if run["role"] == "check":
        return f"No agent worked: what there is was checked {confined}."
    took, attempt = (
        wording.duration(agent["seconds"]),
        "attempt {} of {}".format(*signed["attempts"]),
    )
    return f"{quoted(agent['name'])} worked for {took} {confined}, {attempt}."


def _products(signed: Predicate) -> list[str]:
    parts = []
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
    return parts


def _review_callout(signed: Predicate) -> str:
    gate = next((gate for gate in signed["gates"] if gate["kind"] == "reviewer"), None)
    if gate is None:
        return ""
    review = signed["review"]
    scores = [
        f"- {quoted(axis)}, {s['score']:g}: {quoted(s['evidence'], 600)}"
        for axis, s in (review["scores"] if review else {}).items()
    ]
    is_passed = gate["verdict"] == "accepted"
    title = f"Review by {quoted(review['agent'])}" if review else "Review"
    return markdown.callout(
        "success" if is_passed else "failure" if gate["verdict"] == "rejected" else "warning",
        f"{title}: {gate['verdict'].replace('-', ' ')}",
        "\n\n".join([quoted(gate["finding"], 800), "\n".join(scores)]),
        folded=is_passed,
    )


def _gates_callout(signed: Predicate) -> str:
    """Those that no other callout shows."""
    gates = [
        gate
        for gate in signed["gates"]
        if gate["kind"] != "reviewer"
        and (gate["kind"] != "command" or gate["verdict"] == "accepted")
    ]
    failed = sum(gate["verdict"] != "accepted" for gate in gates)
    level = f"The level of checking that the task asks for is {markdown.code(signed['level'])}."
    if not gates:
        return level
    passed = sum(not gate["finding"].startswith(NOT_CHECKED) for gate in gates) - failed
    title = (
        f"{wording.counted(failed, 'gate')} not passed"
        if failed
        else f"{wording.counted(passed, 'gate')} passed"
    )
    text = "\n".join([*map(_gate_line, gates), "", level])
    return markdown.callout("failure" if failed else "success", title, text, folded=not failed)


def _file_line(file: dict[str, Any], folder: str | None) -> str:
    place = file["shown"] or file["file"]
    label = wikilink(f"{folder}/{place}", place) if folder else quoted(markdown.code(file["name"]))
    notes = [wording.size(file["size"])] + (["a secret was taken out"] if file["redacted"] else [])
    return f"- {label} ({', '.join(notes)})"


def _gate_line(gate: dict[str, Any]) -> str:
    mark = "✓ " if gate["verdict"] == "accepted" else "✗ "
    finding = gate["finding"]
    return f"- {'' if finding.startswith(NOT_CHECKED) else mark}{quoted(finding, 800)}"


def _check_callout(check: dict[str, Any]) -> str:
    command = _PURPOSES.get(check["purpose"], "") + markdown.code(
        wording.one_line(check["command"])
    )
    totals = ", ".join(f"{n:,} {outcome}" for outcome, n in (check["tests"] or {}).items() if n)
    title = f"{command} {check['failure'] or 'passed'}" + (f" ({totals})" if totals else "")
    kind = "failure" if check["failure"] else "success"
    return run_note.quoted_output(title, check["output"], kind=kind, folded=not check["failure"])
