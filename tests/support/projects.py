"""A small real repository with a fault in it, for code tasks."""

from tests.support.user import note_text

FAULTY = "def add(a, b):\n    return a - b\n\n\ndef double(a):\n    return a * 2\n"
TESTS = """from calc import add, double


def test_add():
    assert add(2, 3) == 5


def test_double():
    assert double(4) == 8
"""
PYTHON = {
    "calc.py": FAULTY,
    "tests/test_calc.py": TESTS,
    # The plugins that this suite installs would take a third of each check's time.
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = --disable-plugin-autoload\n",
}
FIX = "sed -i.bak 's/a - b/a + b/' calc.py; rm calc.py.bak"


class Repository:
    def __init__(self, user, files=PYTHON, checks=("pytest -q",), **properties):
        self.user, self.path = user, user.home / "code"
        self.path.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit(files)
        self.describe(checks=list(checks), **properties)

    def describe(self, **properties):
        self.user.write("Hive/Projects/Calc.md", note_text(**{"path": "~/code", **properties}))

    def git(self, *arguments, **options):
        return self.user.git(*arguments, cwd=self.path, **options).strip()

    def commit(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", *files)
        self.git("commit", "-qm", "Mine")

    def attempt(self, command, title="Report", **properties):
        """Has an agent run `command` once, and gives the task's properties."""
        self.user.agent(command, name=f"{title} agent")
        self.user.task(
            title,
            **{
                "project": "[[Calc]]",
                "assignee": f"{title} agent",
                "max_attempts": 1,
                **properties,
            },
        )
        self.user.run("run")
        return self.user.properties(title)
