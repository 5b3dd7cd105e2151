"""The project as it is shipped: its packages and its docs."""

import os
import re
import runpy
import shutil
import subprocess
import sys

import pytest

from tests.support.user import User

SHIPPED = ["pyproject.toml", "README.md", "hivevault", "schemas", "templates", "example-vault"]


def sh(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_outside_the_checkout(checkout, tmp_path, programs, source):
    user, copy, venv = User(tmp_path.resolve(), programs), tmp_path / "copy", tmp_path / "venv"
    copy.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (checkout / name).is_dir() else shutil.copy)(
            checkout / name, copy / name
        )
    if source == "wheel":
        sh(sys.executable, "-m", "build", copy)
        (package,) = copy.glob("dist/*.whl")
    else:
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]):
            user.git(*command, cwd=copy)
        package = f"git+{copy.as_uri()}"
    sh(sys.executable, "-m", "venv", "--without-pip", venv)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        venv / "bin/python",
        "install",
        "--no-compile",
    ]
    sh(*install, package, env={k: v for k, v in os.environ.items() if k != "PYTHONPATH"})
    shutil.rmtree(copy)

    options = {"cwd": user.home, "env": user.env}
    assert "2 done, 1 for you" in sh(venv / "bin/hivevault", "demo", "tour", **options)
    assert "verified" in sh(venv / "bin/hivevault", "--vault", "tour", "verify", **options)


def test_the_property_reference_is_current(checkout):
    generator = runpy.run_path(str(checkout / "docs/generate.py"))
    assert generator["PAGE"].read_text() == generator["page"](), "run `make docs`"


def test_each_promise_names_tests_that_exist(checkout):
    tests = "".join(file.read_text() for file in checkout.glob("tests/**/test_*.py"))
    named = re.findall(r"`(test_\w+)`", (checkout / "docs/promises.md").read_text())
    assert named
    assert [name for name in named if f"def {name}(" not in tests] == []


def test_links_in_the_docs_lead_somewhere(checkout):
    for page in [checkout / "README.md", *checkout.glob("docs/*.md")]:
        for target in re.findall(r"\]\(([\w./-]+\.md)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
