"""AEON workspaces: one with a stand-in for its command line, and one for the real gh."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.companies import company

CLI = r"""#!/bin/sh
cd "$AEON_REPO_ROOT"
echo "$1 $2" >> calls
echo 'added 5 packages in 2s'
case "$1 $2" in
  "skills ls") cat skills.out ;;
  "runs ls") cat runs.out; ! test -e logged-out ;;
  "skills run")
    test -e refuse && { echo '{"error": "HTTP 422 <b>x</b> ghp_abcdefghijklmnop"}'; exit 1; }
    echo "$3|$4|$5|$6" >> sent
    while test -e hang; do sleep 0.05; done
    echo '{"ok": true}' ;;
esac
"""


class Workspace:
    def __init__(self, user):
        self.user, self.place = user, user.home / "aeon"
        self.write("aeon.yml", 'skills:\n  digest: { enabled: true, schedule: "0 14 * * *" }\n')

    def write(self, path, text=""):
        file = self.place / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def lines(self, name="sent"):
        file = self.place / name
        return file.read_text().splitlines() if file.exists() else []

    def company(self, title="Acme", **properties):
        bound = {"engine": "aeon", "workspace": "~/aeon", "skill": "digest", "launched": True}
        return company(self.user, title, crew=[], **bound | properties)


class WithCli(Workspace):
    def __init__(self, user):
        super().__init__(user)
        self.write("catalog/skills.json", "{}")
        self.write("apps/cli/aeon", CLI).chmod(0o755)
        self.offer("digest")
        self.list_runs()

    def offer(self, skill):
        row = {"name": skill, "enabled": True, "schedule": "0 14 * * *"}
        self.write("skills.out", json.dumps([row], indent=2))

    def list_runs(self, *active):
        """Its pollers are always at work, and all that was sent has ended."""
        ended = ["skill: {0} ({2})".format(*line.split("|")) for line in self.lines()]
        rows = [{"workflow": t, "status": "queued"} for t in ("poll", "scheduler: cron", *active)]
        rows += [{"workflow": t, "status": "completed", "conclusion": "success"} for t in ended]
        self.write("runs.out", json.dumps(rows, indent=2))


class GitHub(BaseHTTPRequestHandler):
    """Answers as a proxy, so that gh reaches nothing else."""

    def do_GET(self):
        path = self.path.partition("?")[0]
        workflow = {
            "id": 7,
            "name": "Aeon",
            "path": ".github/workflows/aeon.yml",
            "state": "active",
        }
        if self.server.is_down or "/repos/fruit/aeon" not in path:
            self._answer({"message": "Bad credentials"}, 401)
        elif path.endswith("/runs"):
            self._answer({"total_count": len(self.server.runs), "workflow_runs": self.server.runs})
        else:
            self._answer({**workflow, "workflows": [workflow], "default_branch": "main"})

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.path.endswith("/dispatches"):
            self._answer({"data": {"repository": {"defaultBranchRef": {"name": "main"}}}})
            return
        self.server.dispatched.append((self.path, asked))
        title = "skill: {skill} ({var})".format(**asked["inputs"])
        run = {"id": 1, "workflow_id": 7, "status": "queued", "display_title": title}
        self.server.runs.append(run | {"html_url": "https://github.com/fruit/aeon/actions/runs/1"})
        self.send_response(204)
        self.end_headers()

    def _answer(self, value, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_):
        pass


@contextmanager
def github_for(user, gh):
    with HTTPServer(("127.0.0.1", 0), GitHub) as server:
        server.runs, server.dispatched, server.is_down = [], [], False
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        (folder := user.folder / "gh").mkdir()
        (folder / "gh").symlink_to(gh)
        # gh speaks plain HTTP to this one host, which is for GitHub's own developers.
        user.env |= {"GH_HOST": "github.localhost", "GH_TOKEN": "dummy", "GH_TELEMETRY": "0"}
        user.env |= dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], f"127.0.0.1:{server.server_port}")
        user.env["PATH"] += f":{folder}"
        try:
            yield server
        finally:
            server.shutdown()
