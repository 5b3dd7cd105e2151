"""A scripted stand-in for the Anthropic API and its token endpoint, on loopback.

Run as `python model_server.py SCRIPT LOG COMMAND...`: it serves while COMMAND runs. The script is
JSON: `shell` (a command for the model to ask for), `answer`, and optionally `status` with `error`.
Each request is appended to LOG. With `certificate`, it is also the HTTPS proxy in which Claude
Code's request to renew a login ends.
"""

import json
import os
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

RENEWED = {"access_token": "renewed-access-token", "refresh_token": "renewed-refresh-token"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server.script["certificate"])
        self.request = context.wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def do_GET(self):
        self.reply(404, {})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with open(self.server.log, "a") as log:
            headers = {name.lower(): value for name, value in self.headers.items()}
            print(json.dumps({"path": self.path, "headers": headers, "body": body}), file=log)
        script = self.server.script
        if self.path.endswith("/oauth/token"):
            self.reply(200, {**RENEWED, "expires_in": 28800, "scope": "user:inference"})
        elif not self.path.partition("?")[0].endswith("/v1/messages"):
            self.reply(404, {})
        elif "status" in script:
            self.reply(script["status"], {"type": "error", "error": script["error"]})
        else:
            self.send(200, "text/event-stream", "".join(self.message(script, body)))

    def message(self, script, body):
        if "shell" in script and '"tool_result"' not in json.dumps(body["messages"]):
            block = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {}}
            arguments = json.dumps({"command": script["shell"]})
            delta, stop = {"type": "input_json_delta", "partial_json": arguments}, "tool_use"
        else:
            block = {"type": "text", "text": ""}
            delta, stop = {"type": "text_delta", "text": script["answer"]}, "end_turn"
        usage = {"input_tokens": 1000, "output_tokens": 1}
        start = {"id": f"msg_{stop}", "role": "assistant", "model": body["model"], "usage": usage}
        for kind, fields in [
            ("message_start", {"message": {**start, "type": "message", "content": []}}),
            ("content_block_start", {"index": 0, "content_block": block}),
            ("content_block_delta", {"index": 0, "delta": delta}),
            ("content_block_stop", {"index": 0}),
            ("message_delta", {"delta": {"stop_reason": stop}, "usage": {"output_tokens": 50}}),
            ("message_stop", {}),
        ]:
            yield f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    def reply(self, status, document):
        self.send(status, "application/json", json.dumps(document))

    def send(self, status, content_type, text):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(text.encode())))
        if status == 429:
            self.send_header("retry-after", "3600")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def main(script, log, *command):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.script, server.log = json.loads(script), log
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    environment = {**os.environ, "ANTHROPIC_BASE_URL": address}
    if "certificate" in server.script:
        environment |= {"HTTPS_PROXY": address, "NO_PROXY": "127.0.0.1"}
    return subprocess.call(command, env=environment)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
