"""What a shell command runs, as far as its text tells."""

import re

_WRAPPERS = re.compile(
    r"(?:[!({]|\w+=\S*|env|time|exec|sudo|then|do|if|npx|bunx|uvx|-y|timeout \S+"
    r"|(?:uv|poetry|pipenv|hatch|pdm|coverage) run(?: -m)?|(?:pnpm|npm|bundle) exec"
    r"|\S*python[\d.]*(?: -[A-Za-ln-z]+)* -m) +"
)
_HAS_SUBCOMMANDS = {"npm", "pnpm", "yarn", "bun", "go", "cargo", "make", "git", "just", "docker"}
_INTERPRETERS = {"python", "node", "sh", "bash"}
_KINDS = {
    "browser": r"playwright|cypress|puppeteer|selenium|chrom(e|ium)|browser|e2e",
    "types": r"mypy|pyright|tsc|type-?check|types|cargo check|ty",
    "lint": r"ruff|flake8|\w*lint\w*|biome|clippy|vet|shellcheck|prettier|black|\w*fmt",
}
_TEST_RUNNER = re.compile(r"test|jest|mocha|tox|nox|rspec|check")


def programs_in(command: str) -> list[str]:
    """Each program by its bare name, with the subcommand or script where that is what matters."""
    programs = []
    unquoted = re.sub(r"'[^']*'|\"[^\"]*\"", "''", command)
    for part in re.split(r"[;&|\n]+", unquoted):
        part = " ".join(part.split()) + " "
        while wrapper := _WRAPPERS.match(part):
            part = part[wrapper.end() :]
        names = [
            word.rpartition("/")[2] for word in part.split() if word[0] != "-" and word != "run"
        ]
        if names:
            program = re.sub(r"^python[\d.]+$", "python", names[0]).replace("py.test", "pytest")
            if program in _INTERPRETERS and names[1:]:
                programs.append(names[1])
            else:
                programs.append(
                    " ".join([program, *names[1:2]]) if program in _HAS_SUBCOMMANDS else program
                )
    return programs


def kinds_of(command: str) -> set[str]:
    """Whatever is no other kind of check is a test. A comment such as `# lint` settles it."""
    named = " ; ".join([*programs_in(command), command.partition(" #")[2]])
    kinds = {kind for kind, names in _KINDS.items() if re.search(rf"\b({names})\b", named)}
    return kinds | {"test"} if not kinds or runs_tests(command) else kinds


def runs_tests(command: str) -> bool:
    programs = set(programs_in(command)) - {"test", "shellcheck", "cargo check"}
    return any(_TEST_RUNNER.search(program) for program in programs)
