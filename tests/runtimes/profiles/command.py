import shlex

from tests.runtimes.harness import Profile
from tests.support.model_server import ADDRESS

# A whole agent, as a person might write one.
AGENT = """
import json, os, subprocess, sys, time, urllib.error, urllib.request

def report(**event):
    with open(os.environ["HIVEVAULT_REPORT"], "a") as file:
        print(json.dumps(event), file=file)

model = os.environ["HIVEVAULT_MODEL"]
body = {"model": model, "messages": [sys.stdin.read()], "tools": [{"name": "bash"}]}
while True:
    try:
        reply = json.load(urllib.request.urlopen(sys.argv[1], json.dumps(body).encode()))
    except urllib.error.HTTPError as error:
        wait = int(error.headers["retry-after"] or 0)
        if wait == 1:
            continue
        kind = {401: "login", 429: "limit" if wait else "quota"}.get(error.code)
        report(failure=kind, detail=str(error), resets_at=time.time() + wait)
        sys.exit(1)
    usage, message = reply["usage"], reply["choices"][0]["message"]
    cached = usage["prompt_tokens_details"]["cached_tokens"]
    report(model=model, input_tokens=usage["prompt_tokens"] - cached, cache_read_tokens=cached,
           output_tokens=usage["completion_tokens"])
    if message["content"]:
        sys.exit(print(message["content"]))
    command = json.loads(message["tool_calls"][0]["function"]["arguments"])["command"]
    subprocess.run(command, shell=True, capture_output=True)
"""

PROFILE = Profile(
    "command",
    {"command": f"python3 -c {shlex.quote(AGENT)} {ADDRESS}/chat/completions", "model": "gpt-4o"},
    cannot={"commands", "resume", "result", "tools"},
)
