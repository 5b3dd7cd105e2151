"""Publishing 20 branches of a repository with 10,000 files, beside bare git."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.measuring import HIVEVAULT, Row, environment, medians, run, seconds

_GIT = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@localhost", "-c", "gc.auto=0"]
_FILES, _BRANCHES = 10_000, [f"topic-{number}" for number in range(20)]


def measure(folder: Path) -> Iterator[Row]:
    env, code, vault = environment(folder), folder / "code", folder / "vault"
    note, rounds = vault / "Hive/Projects/Code.md", count()

    def git(*arguments: str) -> str:
        return run([*_GIT, *arguments], code, env)

    for number in range(_FILES):
        (code / str(number % 100)).mkdir(parents=True, exist_ok=True)
        (code / f"{number % 100}/{number}.txt").write_text(f"Line of file {number}.\n" * 40)
    note.parent.mkdir(parents=True)
    (vault / "Hive/Settings.md").write_text("---\nformat: 1\n---\n")
    git("init", "-q", "-b", "main")
    git("add", ".")
    git("commit", "-qm", "Start")
    git("gc", "-q")
    git("clone", "-q", "--bare", ".", "../remote.git")
    git("remote", "add", "origin", "../remote.git")
    git("fetch", "-q")

    def timed(action: partial[object]) -> float:
        text = f"Round {next(rounds)}\n"
        for number, branch in enumerate(_BRANCHES):
            git("switch", "-qC", branch, "main")
            (code / f"{number}/{number}.txt").write_text(text)
            git("commit", "-qam", branch)
        git("switch", "-q", "main")
        (code / "uncommitted.txt").write_text(text)
        return seconds(action)

    def with_git(is_checked: bool) -> None:
        git("add", "-A")
        git("commit", "-qm", "Capture")
        git("pull", "-q", "--no-rebase", "origin", "main")
        for branch in _BRANCHES:
            git("merge", "-q", "--no-edit", branch)
        if is_checked:
            git("clone", "-q", ".", "../copy")
            run(["rm", "-rf", "copy"], folder, env)
        git("push", "-q", "origin", "main")

    ours = partial(run, [HIVEVAULT, "publish"], vault, env)
    for checks, work in (("[]", "no checks"), ('["true"]', "one check on a fresh checkout")):
        note.write_text(f"---\npath: {code}\nchecks: {checks}\n---\n")
        actions = (ours, partial(with_git, checks != "[]"))
        times = medians([partial(timed, action) for action in actions], 3)
        yield Row(f"Publish 20 branches, 10,000 files, {work}", times[0], "bare git", times[1])
