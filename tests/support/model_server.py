"""A scripted stand-in for model APIs and their token endpoints, for a loopback-only network.

A script is JSON. `replies` answer the requests to a model in turn, and the last one repeats:

    {"say": TEXT}                          the final answer
    {"shell": COMMAND}                     a call of whichever shell tool the request offers
    {"tool": NAME, "arguments": {...}}     a call of another tool
    {"hive": NAME, "arguments": {...}}     a call of hivevault's tool, as the request names it
    {"fail": "login" | "limit" | "busy" | "quota" | "broken"}    in that API's own words
    {"status": N, "body": ..., "headers": {...}}
    {"hang": true}

A reply with `"after": "posting"` waits until the harness has passed a message to the agent.
`routes` maps the ending of any other path, such as a token endpoint's, to a reply of the
`status` form. A request that contains one of the `asides`, such as a request for a title, is
answered out of turn. With `certificate`, the server is also an HTTPS proxy that ends at itself.

`python -m tests.support.model_server SCRIPT LOG COMMAND...` serves while COMMAND runs.
"""

import json
import os
import re
import ssl
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl

from tests.support import wires

PORT = 8099
ADDRESS = f"http://127.0.0.1:{PORT}"
ONLY_LOOPBACK = (
    *("unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"])),
    *("sh", "-c", 'ip link set lo up && exec "$@"', "sh"),
)
_SHELL_TOOLS = (
    *("Bash", "bash", "exec_command", "shell_command", "shell", "run_shell_command"),
    *("terminal", "execute_bash", "exec", "run_command", "run_shell"),
)


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", PORT), _Handler)
        self.play({})
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def play(self, script):
        self.script, self.replies = script, list(script.get("replies", []))
        self.has_posted = threading.Event()
        self.requests = []
        """Each has `path`, `headers`, `body`, and if it went to a model, the `reply`."""

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients get killed.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server.script["certificate"])
        self.request = context.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def do_POST(self):
        data = self._body()
        if self.headers["content-encoding"] == "zstd":
            data = subprocess.check_output(["zstd", "-d"], input=data)
        server, text = self.server, data.decode(errors="replace")
        body = json.loads(text) if text.startswith("{") else dict(parse_qsl(text))
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = {"path": self.path, "headers": headers, "body": body}
        server.requests.append(request)
        wire = wires.spoken_at(self.path) if self.command == "POST" else None
        if not wire:
            routes, path = server.script.get("routes", {}), self.path.partition("?")[0]
            reply = next((routes[end] for end in routes if path.endswith(end)), {"status": 404})
        elif any(aside in text for aside in server.script.get("asides", [])):
            reply = request["reply"] = {"say": "An aside"}
        else:
            reply = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
            request["reply"] = reply
        self._answer(reply, wire, body)

    do_GET = do_POST

    def _body(self):
        if self.headers["transfer-encoding"] != "chunked":
            return self.rfile.read(int(self.headers["content-length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def _answer(self, reply, wire, body):
        if reply.get("hang"):
            threading.Event().wait()
        if reply.get("after") == "posting":
            self.server.has_posted.wait()
        if "fail" in reply:
            status, error, headers = wire.error(reply["fail"])
            return self._send(status, error, headers | reply.get("headers", {}))
        if "status" in reply:
            return self._send(reply["status"], reply.get("body", {}), reply.get("headers", {}))
        call = (reply["tool"], reply["arguments"]) if "tool" in reply else None
        call = _shell_call(wire.tools(body), reply["shell"]) if "shell" in reply else call
        call = _hive_call(wire.tools(body), reply) if "hive" in reply else call
        model = body.get("model") or re.search(r"models/([^:]+)", self.path)[1]
        message = (model, reply.get("say", ""), call, time.time_ns())
        if not wire.is_streamed(self.path, body):
            return self._send(200, wire.whole(*message), {})
        events = "".join(f"{event}\n\n" for event in wire.stream(*message))
        return self._send(200, events, {"content-type": "text/event-stream"})

    def _send(self, status, body, headers):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        usual = {"content-type": "application/json", "content-length": len(data)}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _shell_call(tools, command):
    name = next((name for name in _SHELL_TOOLS if name in tools), None)
    assert name, f"no shell tool among {list(tools)}"
    properties = tools[name].get("properties", {})
    key = "cmd" if "cmd" in properties else "command"
    arguments = {
        other: properties[other].get("enum", ["Run it"])[0]
        for other in tools[name].get("required", [])
        if properties[other].get("type") == "string"
    }
    is_argv = properties.get(key, {}).get("type") == "array"
    return name, {**arguments, key: ["sh", "-c", command] if is_argv else command}


def _hive_call(tools, reply):
    name = next((name for name in tools if name.endswith(reply["hive"])), reply["hive"])
    # OpenHands adds this to every tool, and insists on it.
    added = {"security_risk"} & set(tools.get(name, {}).get("properties", {}))
    return name, dict.fromkeys(added, "LOW") | reply["arguments"]


def offered_in(request):
    """The names of the tools in a request to a model."""
    return list(wires.spoken_at(request["path"]).tools(request["body"]))


def isolated(module):
    """The start of a command that runs a module of the tests where there is only loopback."""
    path = f"PYTHONPATH={Path(__file__).parents[2]}"
    return [*ONLY_LOOPBACK, "env", path, sys.executable, "-m", module]


def certificate_for(folder, *hosts):
    """Gives its file, for the script, and the variables that send a CLI's HTTPS to the server."""
    key, authority, file = (folder / name for name in ("ca.key", "ca.pem", "certificate.pem"))
    new = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
    ]
    names = "subjectAltName=" + ",".join(f"DNS:{host}" for host in hosts)
    signed = ["-CA", authority, "-CAkey", key, "-addext", "basicConstraints=CA:FALSE"]
    for options in (
        ["-subj", "/CN=authority", "-keyout", key, "-out", authority, "-addext", "keyUsage=keyCertSign"],
        ["-subj", "/CN=server", "-keyout", file, "-out", file, *signed, "-addext", names],
    ):  # fmt: skip
        subprocess.run([*new, *options], check=True, capture_output=True)
    trust = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")
    proxy = {"HTTPS_PROXY": ADDRESS, "NO_PROXY": "127.0.0.1,localhost"}
    return str(file), dict.fromkeys(trust, str(authority)) | proxy


def main(script, log, *command):
    server = Server()
    server.play(json.loads(script))
    code = subprocess.call(command)
    Path(log).write_text(json.dumps(server.requests))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
