"""Runs the person's own programs in a workspace: with their login, so outside the sandbox."""

import json
import os
import shutil
import subprocess
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event

from hivevault import wording
from hivevault.errors import Refusal
from hivevault.host import processes
from hivevault.host.redaction import without_likely_secrets
from hivevault.sync.terms import Terms
from hivevault.vault.inert import printable

TIMEOUT = 120.0
_MOST_READ = 20_000


class Unanswered(Refusal):
    """The program was ended, so it may have done what it was asked."""


@dataclass(frozen=True)
class Programs:
    place: Path
    terms: Terms
    stop: Event

    def output(self, program: str, *arguments: str) -> str:
        """Raises Refusal unless it succeeds."""
        name = os.path.basename(program)
        if not (found := shutil.which(program)):
            raise Refusal(f"{name} is not on the PATH. Install it.")
        done = self._finished([os.path.abspath(found), *arguments])
        printed = done.stdout.decode(errors="replace")
        if done.succeeded:
            return printed
        said = _error_in(printed) or done.stderr.decode(errors="replace") or printed
        cause = f"{name} {processes.describe(done.ending, done.exit_code, TIMEOUT)}"
        kind = Refusal if done.ending == "exited" and done.exit_code > 0 else Unanswered
        raise kind(f"{cause}: {self.tidy(said, 400) or 'it gave no reason.'}")

    def tidy(self, text: str, most: int = 200) -> str:
        """One line. It redacts before it clips, so that no cut leaves half a secret."""
        known = self.terms.scanner().redacted(printable(text[:_MOST_READ]))
        return wording.one_line(without_likely_secrets(known), most)

    def _finished(self, argv: list[str]) -> processes.Finished:
        from hivevault.host.strays import Family

        # GH_REPO would send the workspace's commands to some other repository.
        inherited = {name: value for name, value in os.environ.items() if name != "GH_REPO"}
        own = {"AEON_REPO_ROOT": str(self.place), "NO_COLOR": "1", "GH_PROMPT_DISABLED": "1"}
        with closing(Family(self.terms.machine.home)) as family:
            try:
                process = subprocess.Popen(
                    argv,
                    cwd=self.place,
                    env=inherited | own | family.variables,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    start_new_session=True,
                )
            except OSError as error:
                raise Refusal(f"{argv[0]} cannot be started: {error.strerror}.") from None
            with family.followed_from(process.pid):
                return processes.supervise(process, b"", TIMEOUT, self.stop, processes.Listener())


def _error_in(printed: str) -> str:
    """With --json, AEON prints its errors on standard output."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        return str(json.loads(printed[printed.index("{") :])["error"])
    return ""
