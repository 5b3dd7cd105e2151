"""What `init` gives Obsidian, checked with Obsidian's own typings and YAML parser."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from hivevault.vault import document, yaml12

TYPES = ".obsidian/types.json"
PARSE = """
const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
console.log(JSON.stringify(texts.map(text => require("yaml").parse(text) ?? {})));
"""


@pytest.fixture
def node(tmp_path):
    """Runs node in a folder that has the npm packages."""
    packages = Path(os.environ.get("HIVEVAULT_TEST_TOOLS", "")).absolute().parent
    program = shutil.which("node")
    if not program or not all((packages / p).is_dir() for p in ("typescript", "obsidian", "yaml")):
        pytest.skip("needs node, and `make .tools/js` named in HIVEVAULT_TEST_TOOLS")
    (tmp_path / "node_modules").symlink_to(packages)
    return lambda *arguments, **options: subprocess.run(
        [program, *arguments], cwd=tmp_path, capture_output=True, text=True, **options
    )


def test_obsidians_parser_and_typings_accept_all_that_is_written(newcomer, node, tmp_path):
    newcomer.run("demo", cwd=newcomer.home)
    newcomer.vault = newcomer.home / "hivevault-demo"
    newcomer.write('Hive/Boards/Tom\'s "big": #1 \\ \x85🌱.md', "")
    newcomer.run("run")
    bases = [file.read_text() for file in newcomer.vault.glob("Hive/Views/*.base")]
    notes = [document.split(file.read_text())[1] for file in newcomer.vault.rglob("*.md")]

    theirs = json.loads(node("-e", PARSE, input=json.dumps(bases + notes), check=True).stdout)

    assert len(bases) == 6
    for text, their in zip(bases + notes, theirs, strict=True):
        assert {e.key: yaml12.resolved(e.value) for e in yaml12.parse(text)} == their
    configs = theirs[: len(bases)]
    for text, config in zip(bases, configs, strict=True):
        assert set(re.findall(r"formula\.(\w+)", text)) == set(config.get("formulas", ()))
    # Obsidian saves `sort` and `limit` in a view, and its typings leave them out.
    (tmp_path / "bases.ts").write_text(f"""
        import type {{ BasesConfigFile, BasesConfigFileView }} from "obsidian";
        type View = BasesConfigFileView & {{ sort?: {{ property: string, direction: "ASC" | "DESC" }}[] }};
        export const bases: (Omit<BasesConfigFile, "views"> & {{ views: View[] }})[] = {json.dumps(configs)};
        export const official: BasesConfigFile[] = bases;
        // @ts-expect-error
        export const wrong: BasesConfigFile = {{ filters: {{ nor: [] }} }};
    """)
    options = "--noEmit --strict --skipLibCheck --target es2022 --module nodenext"
    checked = node("node_modules/typescript/bin/tsc", *options.split(), "bases.ts")
    assert checked.returncode == 0, checked.stdout


def test_every_template_is_valid_once_copied_and_every_link_resolves(newcomer):
    newcomer.run("init")
    hive = newcomer.vault / "Hive"
    for note in ("Start here.md", "Boards/Work.md"):
        for target in re.findall(r"\[\[([^\]|\\]+)", (hive / note).read_text()):
            assert any((newcomer.vault / f"{target}{end}").is_file() for end in ("", ".md")), target
    templates = sorted((hive / "Templates").iterdir())
    assert [t.stem for t in templates] == [
        "Agent",
        "Automation",
        "Blueprint",
        "Board",
        "Chat",
        "Company",
        "Flow",
        "Goal",
        "Lab",
        "Loop",
        "Pin",
        "Project",
        "Skill",
        "Task",
    ]
    for template in templates:
        shutil.copy(
            template,
            hive / f"{template.stem.replace('Goal', 'Task').replace('Company', 'Companie')}s",
        )
    newcomer.edit(hive / "Tasks/Task.md", "board:", "board: Board\nloop: Loop\nskills: Skill")

    newcomer.run("run")

    newcomer.run("check")
    assert newcomer.runs() == []
    assert [card["title"] for card in newcomer.json("board", "Board")] == ["Task"]


def test_property_types_are_added_and_none_of_the_persons_changes(newcomer):
    mine = {"types": {"Due": "datetime", "été": "number"}, "other": [1, {"a": None}]}
    file = newcomer.write(TYPES, json.dumps(mine))
    newcomer.write("Books/Emma.md", "---\nread: true\nmax_attempts: 2\n---\n")
    newcomer.write("Books/Torn.md", b"---\n\xff: [")

    newcomer.run("init")

    content = json.loads(file.read_text())
    types = content["types"]
    assert content["other"] == mine["other"]
    assert list(types.items())[:2] == list(mine["types"].items())
    names = ("status", "depends_on", "review", "max_attempts")
    assert [types[name] for name in names] == ["text", "multitext", "checkbox", "number"]
    assert not {"due", "read", "rating"} & set(types)


@pytest.mark.parametrize("damaged", [b'{"types": {', b'{"types": []}', b"\xff"])
def test_damaged_property_types_are_left_alone(newcomer, damaged):
    file = newcomer.write(TYPES, damaged)
    assert f"{TYPES} is left as it is" in newcomer.run("init").stdout
    assert file.read_bytes() == damaged
    assert (newcomer.vault / "Hive/Views/Work.base").exists()
