"""`hivevault connect`, against each real CLI in a home and a network of its own."""

import json
import shlex
import shutil
import subprocess
import sys
import tomllib

import pytest

from tests.runtimes.harness import Bench
from tests.runtimes.profiles import claude_code, codex, gemini, opencode
from tests.support.model_server import ONLY_LOOPBACK


class Cli:
    def __init__(self, user, profile, program):
        self.user, self._name, self._program = user, profile.runtime, program
        self.bench = Bench(profile, user)

    def connect(self, *options, **more):
        self.bench.require_live()
        done = self.user.run("connect", self._name, *options, through=ONLY_LOOPBACK, **more)
        return done.stdout + done.stderr

    def says(self, *arguments, **variables):
        # Nothing of the test's own: the entry must bring what the server needs.
        env = {name: self.user.env[name] for name in ("HOME", "PATH")} | variables
        argv = [*ONLY_LOOPBACK, self._program, *arguments]
        done = subprocess.run(argv, env=env, cwd=self.user.home, capture_output=True, text=True)
        return done.stdout + done.stderr

    def settings(self, path, text):
        (file := self.user.home / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file


def arguments_for(vault, agent):
    return ["-P", "-m", "hivevault", "--vault", str(vault), "mcp", "--agent", agent]


def stand_in(user, program, script):
    (folder := user.folder / "stand-ins").mkdir(exist_ok=True)
    (folder / program).write_text(f"#!/bin/sh\n{script}\n")
    (folder / program).chmod(0o755)
    user.env["PATH"] = f"{folder}:{user.env['PATH']}"


def test_claude_code_connects_and_keeps_its_entry_through_a_failure(user):
    cli, mine = Cli(user, claude_code.PROFILE, "claude"), {"command": "true", "args": []}
    file = cli.settings(".claude.json", json.dumps({"mine": 1, "mcpServers": {"other": mine}}))

    cli.connect()
    assert "give up" not in cli.connect("--agent", 'Ada "$x" Ö')

    stored = json.loads(file.read_text())
    ours = {"type": "stdio", "command": sys.executable, "timeout": 1_260_000}
    ours |= {"args": arguments_for(user.vault, 'Ada "$x" Ö')}
    ours |= {"env": {"HIVEVAULT_HOME": str(user.machine)}}
    assert (stored["mine"], stored["mcpServers"]) == (1, {"other": mine, "hivevault": ours})
    assert "Ö - ✔ Connected" in cli.says("mcp", "list")

    real = shlex.quote(shutil.which("claude", path=user.env["PATH"]))
    for failing in ("*add-json*", "*add-json*' hivevault '*Bo*"):
        refusal = f'case "$*" in {failing}) echo The disk is full >&2; exit 1; esac'
        stand_in(user, "claude", f'{refusal}; exec {real} "$@"')
        assert "failed: The disk is full." in cli.connect("--agent", "Bo", code=1)
        assert json.loads(file.read_text())["mcpServers"] == stored["mcpServers"]


def test_codex_keeps_its_settings_and_two_vaults_apart(user):
    cli, second = Cli(user, codex.PROFILE, "codex"), user.home / "Second"
    file = cli.settings(".codex/config.toml", '# Mine.\nmodel = "mine"\n')
    shutil.copytree(user.vault / "Hive", second / "Hive")

    def entries():
        return {n: s["args"] for n, s in tomllib.loads(file.read_text())["mcp_servers"].items()}

    assert "`tool_timeout_sec = 1260` under [mcp_servers.hivevault]" in cli.connect()
    user.edit(file, "args =", "tool_timeout_sec = 1260\nargs =")
    before = file.read_text()
    assert "tool_timeout_sec" not in cli.connect()
    assert f"an entry hivevault for {user.vault}." in cli.connect(cwd=second, code=1)
    assert file.read_text() == before

    cli.connect("--entry", "second", cwd=second)
    first, other = arguments_for(user.vault, "codex"), arguments_for(second, "codex")
    assert entries() == {"hivevault": first, "second": other}
    cli.connect("--replace", cwd=second)
    assert entries() == {"hivevault": other, "second": other}
    assert file.read_text().startswith('# Mine.\nmodel = "mine"\n')


def test_opencode_connects_without_a_question(user):
    cli = Cli(user, opencode.PROFILE, "opencode")
    earlier = {"type": "local", "command": ["gone", "--vault", str(user.vault)]}
    text = f'{{\n// Mine.\n"model": "a/b", "mcp": {json.dumps({"hivevault": earlier})}}}'
    file = cli.settings(".config/opencode/opencode.jsonc", text)

    cli.connect()

    listed = cli.says("mcp", "list")
    assert ("connected" in listed, "1 server(s)" in listed) == (True, True), listed
    assert "// Mine." in file.read_text() and "a/b" in file.read_text()


def test_gemini_connects_with_a_longer_timeout(user):
    text = '{\n// Mine.\n"ui": {"theme": "https://a/*b*/"}}'
    cli = Cli(user, gemini.PROFILE, "gemini")
    file, is_live = cli.settings(".gemini/settings.json", text), cli.bench.is_live
    if not is_live:
        # What 0.72.0 writes for this command.
        server = {"command": sys.executable, "args": arguments_for(user.vault, "gemini")}
        server |= {"env": {"HIVEVAULT_HOME": str(user.machine)}, "timeout": 1_260_000}
        written = f'{text[:-1]}, "mcpServers": {json.dumps({"hivevault": server})}}}'
        options = f"--scope=user --env=HIVEVAULT_HOME={user.machine} --timeout=1260000"
        order = f"mcp add {options} hivevault {sys.executable} -- {' '.join(server['args'])}"
        is_asked = f'test "$*" = {shlex.quote(order)}'
        stand_in(user, "gemini", f"{is_asked} && printf %s {shlex.quote(written)} > {file}")

    user.run("connect", "gemini", through=ONLY_LOOPBACK if is_live else ())

    assert "// Mine." in file.read_text() and '"timeout": 1260000' in file.read_text()
    if is_live:
        cli.connect("--agent", "007")
        listed = cli.says("mcp", "list", GEMINI_CLI_TRUST_WORKSPACE="true")
        assert listed.count("hivevault:") == listed.count("007 (stdio) - Connected") == 1, listed


@pytest.mark.parametrize(
    ("arguments", "script", "code", "cause"),
    [
        (["codex"], None, 1, "`codex` is not on PATH. Install Codex"),
        (["claude-code"], "true", 1, "reported no error, but does not have the new entry"),
        (["claude-code", "--agent", "${HOME}"], "true", 1, "for a placeholder"),
        (["claude-code", "--entry", "a.b"], "true", 2, "--entry"),
    ],
)
def test_a_refusal_gives_the_cause(user, arguments, script, code, cause):
    if script:
        stand_in(user, "claude", script)
    assert cause in user.run("connect", *arguments, code=code).stderr
