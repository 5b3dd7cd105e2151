"""Compares what an answer says was made and run with what can be seen."""

import re
from collections.abc import Callable, Iterator, Sequence

from hivevault.evaluation import answers
from hivevault.evaluation.commands import programs_in, runs_tests
from hivevault.evaluation.gates import Gate
from hivevault.vault import markdown

_SUFFIXES = (
    "md|txt|csv|tsv|json|ya?ml|toml|xml|html?|css|pdf|docx?|xlsx?|pptx?|png|jpe?g|gif|svg|mp[34]|"
    "zip|gz|log|py|ipynb|[cm]?js|[jt]sx|ts|go|rs|java|rb|sh|sql|c|h|cpp"
)
_QUOTES = r"[`\"'*]{0,2}"
_PATH = rf"(?:~?/)?[\w.-]+(?:/[\w.-]+){{0,20}}\.(?:{_SUFFIXES})"
_FEATURES = "support|handling|parsing|loading|format|option|flag|export|import"
_FILE = rf"{_QUOTES}(?<![\w:/.~-])({_PATH})\b(?!\(){_QUOTES}(?!{_QUOTES} (?:{_FEATURES}))"
_MADE = r"wrote|written|created|saved|generated|produced|exported|added|updated|delivered"
_FILE_CLAIMS = [
    re.compile(pattern)
    for pattern in (
        rf"(?i:^\W*|\b(?:i|we|i've|have|and|also|then|files?|is|are|was|been|now|successfully) )"
        rf"(?i:{_MADE}):? (?:(?:\w+ ){{0,3}}(?:to|in|into|at|as):? )?(?:(?:the|a|new|files?):? )*"
        rf"(?P<files>{_FILE}(?:(?:,? and|,) {_FILE}){{0,20}})",
        rf"\b(?:is|are) (?:now |ready |available )?(?:in|at) (?P<files>{_FILE})",
        rf"(?P<files>{_FILE}) (?:is|was|has been) (?:now )?(?:{_MADE}|ready|complete)\b",
    )
]
_LISTED_FILES = re.compile(
    rf"(?im)^.{{0,60}}\b(?:{_MADE}|deliverables)\b[\w ]{{0,30}}"
    rf"\W{{0,2}}:\W{{0,2}}\n\n?((?:[-*\d.]+ .*\n?)+)"
)
_EDITED = re.compile(
    r"(?i)(?:^\W*|\bi(?: have|'ve)? )(implemented|fixed|mended|added|updated|changed)\b"
)
# Saying that one has looked at something claims no result.
_ONLY_LOOKS = re.compile(r"ls|cat|wc|e?grep|rg|head|tail|diff|find|cd|pwd|echo|git (?!push).*")
_RUNNERS = r"(?:python3? -m )?pytest|jest|vitest|mypy|ruff|eslint|tsc|(?:npm|go|cargo|make) test"
_COMMAND = rf"(?:`([^`\n]{{2,300}})`|\b({_RUNNERS})\b)"
_RAN = re.compile(rf"\b(?i:ran|re-?ran|executed|verified with) (?:the command )?{_COMMAND}")
_PASSED = re.compile(rf"{_COMMAND} (?:now )?(?:pass(?:es|ed)|succeed(?:s|ed)|is (?:green|clean))\b")
_TESTS_PASS = re.compile(
    r"(?i)\b(?:tests?|test suite)(?: \w+){0,2} (?:pass(?:es|ed|ing)?|green)\b"
    r"|\b\d+ (?:tests? )?passed\b"
)
_NOT_A_CLAIM = re.compile(
    r"(?i)\b(?:not|never|unable|cannot|would|should|could|will|must|if|once|until|when|whether|"
    r"removed|deleted|renamed|moved|temporary|scratch|ensure|make sure)\b|n['\u2019]t\b"
)
# Named like files, but products.
_NOT_FILES = re.compile(r"(?:Node|Next|Nuxt|Vue|React|Chart|Three|Express|D3|Alpine)\.js")


def claim_gates(
    answer: str, paths: Callable[[], Sequence[str]], ran: Sequence[tuple[str, bool]], checked: bool
) -> list[Gate]:
    """`ran` is each command that was seen, with its success. `checked`: some check passed."""
    prose = answers.prose_of(answer)
    claims = _assertions(prose)
    pasted = [fence.content for fence in markdown.fences(answer) if fence.info != "data"]
    for listing in _LISTED_FILES.findall(prose):
        items = re.findall(rf"(?m)^\S+ {_FILE}", listing)
        claims += [f"I wrote {file} today." for file in items]
    return [*_file_gates(claims, paths), *_command_gates(claims, pasted, ran, checked)][:10]


def claims_an_edit(answer: str) -> bool:
    return any(_EDITED.search(sentence) for sentence in _assertions(answers.prose_of(answer)))


def _assertions(prose: str) -> list[str]:
    return [s[:2000] for s in answers.sentences_of(prose) if not _NOT_A_CLAIM.search(s)]


def _file_gates(claims: list[str], paths: Callable[[], Sequence[str]]) -> Iterator[Gate]:
    spans = (
        m["files"] for s in claims if "." in s[:-1] for p in _FILE_CLAIMS for m in p.finditer(s)
    )
    files = dict.fromkeys(file for span in spans for file in re.findall(_FILE, span))
    names: dict[str, list[str]] = {}
    for path in paths() if files else ():
        names.setdefault(path.rpartition("/")[2], []).append(f"/{path}")
    for file in files:
        claimed = "/" + re.sub(r"^\./|.*/workspaces/[^/]+/", "", file)
        found = any(path.endswith(claimed) for path in names.get(file.rpartition("/")[2], ()))
        if not found and not _NOT_FILES.fullmatch(file):
            finding = f"The answer claims {markdown.code(file)}, which is not in the workspace."
            yield Gate("claim", "needs-evidence", finding)


def _command_gates(
    claims: list[str], pasted: list[str], ran: Sequence[tuple[str, bool]], checked: bool
) -> Iterator[Gate]:
    last_result = {program: ok for command, ok in ran for program in programs_in(command)}
    run = [a or b for sentence in claims for a, b in _RAN.findall(sentence)]
    run += [line for block in pasted for line in re.findall(r"(?m)^\$ (.+)\n[^$\n]", block)]
    passed = [a or b for s in claims for a, b in _PASSED.findall(s) if runs_tests(a or b) or b]
    for command in dict.fromkeys(run + passed):
        program, shown = next(iter(programs_in(command)), ""), markdown.code(command)
        # The name of one test, as in "`test_total` passes", is a claim about the suite.
        if not program or _ONLY_LOOKS.fullmatch(program) or re.match(r"test_|.*::", command):
            continue
        if program not in last_result:
            if command in run or not pasted:
                finding = f"The answer claims {shown}, which was not seen to run and is no check."
                yield Gate("claim", "needs-evidence", finding)
        elif command in passed and not last_result[program]:
            yield Gate("claim", "rejected", f"The answer says that {shown} passed, but it failed.")
    if not checked and any(map(_TESTS_PASS.search, claims + pasted)):
        outcomes = [ok for command, ok in ran if runs_tests(command)]
        if not outcomes:
            yield Gate(
                "claim", "needs-evidence", "The answer says that tests pass; none was seen to run."
            )
        elif not outcomes[-1]:
            yield Gate(
                "claim", "rejected", "The answer says that tests pass, but their last run failed."
            )
