import os
import shutil
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings

from hivevault.vault.store import Vault
from tests.support import forks
from tests.support.fleet import Fleet
from tests.support.mcp_client import Door
from tests.support.sandboxing import WORKS
from tests.support.user import User

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Tests see only these programs, so that they never meet an agent CLI that is on the machine.
PROGRAMS = """awk base64 basename bwrap cat chmod cp cut date dd dirname env false find git grep
gzip head ip ln ls mkdir mkfifo mv printf rm sed seq sh sleep sort stat tail tee test touch tr
true unshare wc yes"""
# A fork has every module imported already. These folders' tests show a fault in a lazy import.
NEVER_FORKED = {"cli", "onboarding"}


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    for name in PROGRAMS.split():
        if found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin"):
            (folder / name).symlink_to(found)
    (folder / "python3").symlink_to(os.path.realpath(sys.executable))
    (folder / "pytest").symlink_to(Path(sys.executable).with_name("pytest"))
    return folder


@pytest.fixture
def newcomer(tmp_path, programs, request):
    """Someone with an Obsidian vault and no Hive/ yet."""
    user = User(tmp_path.resolve(), programs, may_fork=request.path.parent.name not in NEVER_FORKED)
    if not WORKS:
        user.machine_settings("sandbox = false")
    yield user
    user.stop_everything()


@pytest.fixture
def user(newcomer):
    """Someone with a vault that hivevault is in, and that it acts on without waiting."""
    newcomer.write("Hive/Settings.md", "---\nformat: 1\nsettle: 0s\n---\n")
    newcomer.git("init", "-q")
    return newcomer


@pytest.fixture
def fleet(user, programs):
    """A bare remote for the vault of `user`, and the means to add machines to it."""
    made = Fleet(user, programs)
    yield made
    for other in made.machines[1:]:
        other.stop_everything()


@pytest.fixture
def door(user):
    """Starts an MCP server for the agent of that name."""
    with ExitStack() as doors:
        yield lambda agent="Ada", **more: doors.enter_context(closing(Door(user, agent, **more)))


@pytest.fixture
def vault(tmp_path):
    (tmp_path / "vault/Hive/Tasks").mkdir(parents=True)
    opened = Vault(tmp_path / "vault", tmp_path / "index.sqlite")
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def checkout():
    return Path(__file__).parent.parent


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Two for each core, since a test waits about as long as it computes."""
    return 2 * os.cpu_count()


def pytest_sessionfinish(session):
    forks.stop()
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("HIVEVAULT_TEST_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
