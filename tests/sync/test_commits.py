import time

import pytest

from tests.support.user import until


@pytest.fixture
def ready(user):
    user.agent("echo I have done all that was asked.")
    user.task()
    return user


def committed(user):
    return set(user.git("log", "--name-only", "--format=", check=False).splitlines())


def test_a_persons_other_changes_never_enter_our_commits(ready):
    ready.write("Tracked.md", "old")
    ready.git("add", "Tracked.md")
    ready.git("commit", "-qm", "Mine")
    ready.write("Tracked.md", "edited")
    ready.write("Staged.md", "staged")
    ready.write("Loose.md", "loose")
    ready.git("add", "Staged.md")
    hook = ready.write(".git/hooks/pre-commit", "#!/bin/sh\ngit add -A\n")
    hook.chmod(0o755)
    ready.git("config", "commit.gpgSign", "true")

    ready.run("run")

    ours = ready.git("log", "--author=hivevault", "--name-only", "--format=").splitlines()
    assert ours
    assert all(path.startswith("Hive/") for path in ours)
    assert ready.git("status", "--porcelain").splitlines() == [
        "A  Staged.md",
        " M Tracked.md",
        "?? Loose.md",
    ]


def test_a_configured_name_is_used(ready):
    ready.git("config", "user.name", "Configured")
    ready.git("config", "user.email", "configured@example.com")
    ready.run("run")
    assert set(ready.git("log", "--format=%an").split()) == {"Configured"}


def test_work_goes_on_behind_another_programs_lock_and_is_committed_after_it(ready):
    lock = ready.write(".git/index.lock", "")
    ready.watch()
    ready.await_status("done")
    time.sleep(1)
    assert lock.exists()
    assert not committed(ready)
    lock.unlink()
    until(lambda: "Hive/Tasks/Report.md" in committed(ready))


def test_a_lock_that_stays_is_named_and_the_next_run_commits(ready):
    lock = ready.write(".git/index.lock", "")
    assert "index.lock" in ready.run("run").stderr
    assert ready.status() == "done"
    lock.unlink()
    ready.run("run")
    assert "Hive/Tasks/Report.md" in committed(ready)


def test_nothing_is_committed_into_a_persons_unfinished_merge(ready):
    ready.git("commit", "-qm", "Start", "--allow-empty")
    ready.write(".git/MERGE_HEAD", ready.git("rev-parse", "HEAD"))
    assert "merge is under way" in ready.run("run").stderr
    assert not ready.git("ls-files")


def test_a_vault_inside_a_larger_repository_commits_only_its_hive(newcomer):
    newcomer.git("init", "-q", cwd=newcomer.home)
    (newcomer.home / "code.py").touch()
    newcomer.run("init")
    assert not (newcomer.vault / ".git").exists()
    assert all(path.startswith("My vault/Hive/") for path in committed(newcomer))


def test_without_a_repository_the_work_is_still_done(newcomer):
    newcomer.agent("echo I have done all that was asked.")
    newcomer.task()
    assert "hivevault init" in newcomer.run("run").stderr
    assert newcomer.status() == "done"
