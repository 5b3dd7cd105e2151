"""The project as it is shipped: its packages and its docs."""

import os
import re
import runpy
import shutil
import subprocess
import sys

from tests.support.user import User

SHIPPED = ["pyproject.toml", "README.md", "hivevault", "schemas", "templates", "example-vault"]


def sh(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_an_installed_copy_runs_the_demo_outside_the_checkout(checkout, tmp_path, programs):
    """From git, which brings the dependencies, and then from a wheel that is built from an sdist."""
    user, copy, venv = User(tmp_path.resolve(), programs), tmp_path / "copy", tmp_path / "venv"
    copy.mkdir()
    for name in SHIPPED:
        (shutil.copytree if (checkout / name).is_dir() else shutil.copy)(
            checkout / name, copy / name
        )
    sh(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", copy)
    (wheel,) = tmp_path.glob("dist/*.whl")
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Release"]):
        user.git(*command, cwd=copy)
    sh(sys.executable, "-m", "venv", "--without-pip", venv)

    def install(*arguments):
        pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
        env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        sh(*pip, "install", "--no-compile", *arguments, env=env)

    def assert_the_demo_runs(folder):
        command, options = venv / "bin/hivevault", {"cwd": user.home, "env": user.env}
        assert "2 done, 1 for you" in sh(command, "demo", folder, **options)
        assert "verified" in sh(command, "--vault", folder, "verify", **options)

    install(f"git+{copy.as_uri()}")
    shutil.rmtree(copy)
    assert_the_demo_runs("from git")
    install("--force-reinstall", "--no-deps", wheel)
    assert_the_demo_runs("from a wheel")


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
