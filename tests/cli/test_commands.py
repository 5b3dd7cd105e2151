import os
import pty
import subprocess
from contextlib import suppress

from tests.support.user import ANSWER, COMMAND, note_text


def test_the_bare_command_says_what_to_do_next(newcomer):
    assert "hivevault init" in newcomer.run().stdout
    assert "hivevault init" in newcomer.run("task", "list", code=1).stderr
    newcomer.run("init")
    assert "task add" in newcomer.run().stdout


def test_the_vault_is_found_by_option_variable_or_folder(user):
    user.task()
    assert "Report" in user.run("task", "list", cwd=user.vault / "Hive/Tasks").stdout
    assert "Report" in user.run("--vault", user.vault, "task", "list", cwd="/").stdout
    user.env["HIVEVAULT_VAULT"] = str(user.vault)
    assert "Report" in user.run("task", "list", cwd="/").stdout


def test_add_show_and_move_by_title_id_or_path(user):
    assert (
        user.run("task", "add", "Sow", "--body", "-", input="Beans").stdout == "Hive/Tasks/Sow.md\n"
    )
    shown = user.json("task", "show", "sow")
    assert (shown["status"], shown["body"], shown["title"]) == ("ideas", "Beans\n", "Sow")
    names = [shown["id"], "Hive/Tasks/Sow.md", user.file_of("Sow"), "[[Sow]]"]
    for name, status in zip(
        names, ["Waiting to start", "Needs You", "DONE", "archived"], strict=True
    ):
        assert "→" in user.run("task", "move", name, status).stdout
    assert [card["status"] for card in user.json("task", "list")] == ["archived"]
    assert user.json("task", "list", "--status", "ready") == []


def test_a_title_that_cannot_be_a_file_name_is_kept_in_the_body(user):
    added = user.json("task", "add", "../Fix: a/b?", "--body", "---\nstatus: done\n---")
    assert (added["path"], added["status"]) == ("Hive/Tasks/Fix a b.md", "ideas")
    assert user.json("task", "show", added["id"])["body"].startswith("../Fix: a/b?\n")
    user.run("task", "add", "???", code=1)


def test_parallel_adds_of_one_title_all_stay(user):
    options = {"cwd": user.vault, "env": user.env, "stdout": subprocess.DEVNULL}
    adders = [subprocess.Popen([COMMAND, "task", "add", "Same"], **options) for _ in range(12)]
    assert [adder.wait() for adder in adders] == [0] * 12
    assert len({card["id"] for card in user.json("task", "list")}) == 12


def test_errors_say_what_to_do(user):
    user.task(status="ideas", checks=["true"])
    user.task("a/Twin")
    user.task("b/Twin")
    broken = user.write("Hive/Tasks/Broken.md", "---\nstatus: soon\n---\n")
    assert "Did you mean 'Report'?" in user.run("task", "show", "Reprot", code=1).stderr
    assert "by its path" in user.run("why", "Twin", code=1).stderr
    assert "Use ideas, ready" in user.run("task", "move", "Report", "soon", code=2).stderr
    assert "Broken.md:2" in user.run("task", "move", "Report", "Broken", "ready", code=1).stderr
    assert (user.status(), broken.read_text()) == ("ideas", "---\nstatus: soon\n---\n")
    assert "--help" in user.run("nonsense", code=2).stderr


def test_other_commands_mention_a_broken_note_and_carry_on(user):
    user.task()
    user.write("Hive/Tasks/Broken.md", "---\nstatus: @\n---\n")
    for command in (
        "task list",
        "task show Report",
        "task add X",
        "status",
        "search x",
        "why Report",
        "run",
    ):
        assert "Hive/Tasks/Broken.md:2: " in user.run(*command.split()).stderr, command
    assert "Broken  (has a problem)" in user.run("task", "list", "--status", "done").stdout


def test_search_finds_words_and_phrases_in_any_case_and_treats_them_as_text(user):
    user.task("Crème", body='The ZEPPELIN "landed" at 100% speed. 蜂蜜を売る')
    user.task("Other", body="A zeppelin took off.")
    user.write("Hive/Deliverables/x/out.md", "zeppelin")

    def found(*words):
        return [hit["title"] for hit in user.json("search", *words)]

    assert found("zeppelin") == ["Crème", "Other", "out"]
    assert found("CRE\u0300ME", "100%") == found("蜂蜜") == ["Crème"]
    assert found('"zeppelin took"') == ["Other"]
    assert found("' OR 1=1 --") == found("z_ppelin") == []


def test_a_vault_from_a_later_version_is_refused(user):
    user.settings(format=2)
    assert "Upgrade hivevault" in user.run("run", code=1).stderr


def test_run_shows_live_progress_on_a_terminal(user):
    user.agent("sleep 0.7; echo I have done all that was asked.")
    user.task("[bold]Report")
    ours, theirs = pty.openpty()
    environment = {**user.env, "TERM": "xterm", "COLUMNS": "100"}
    process = subprocess.Popen([COMMAND, "run"], cwd=user.vault, env=environment, stdout=theirs)
    os.close(theirs)
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    assert process.wait() == 0
    assert screen.decode().count("[bold]Report · Ada · working") > 1
    assert b"1 done." in screen


def test_listing_imports_nothing_heavy(user):
    user.task(assignee="Ada", max_attempts=2)
    user.run("task", "list")
    user.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {
        line.split("|")[-1].strip() for line in user.run("task", "list").stderr.splitlines()
    }
    assert "click" in imported
    assert not imported & {"yaml", "ruamel.yaml", "jsonschema", "git", "rich", "cryptography"}


def test_each_command_imports_what_it_needs_for_itself(user):
    """Their other tests run in forks, where every module has been imported already."""
    user.agent(ANSWER)
    user.task(checks=["true"])
    user.write("Notes/Plan.md", "- [ ] Sow the beans\n")
    user.write("Hive/Boards/Garden.md", note_text(intake=["Notes"]))
    for command in (
        *("run", "logs Report", "digest", "history", "spend", "intake"),
        *("proof Report -o pack", "pin add Plan Sooner", "stop", "resume"),
    ):
        assert user.run(*command.split()).stdout, command
    user.git("init", "-q", "--bare", user.folder / "remote")
    for command in (["sync", user.folder / "remote"], ["sync"], ["machine", "list"]):
        assert user.run(*command).stdout, command
    assert "Joined" in user.run("join", user.folder / "remote", user.folder / "second").stdout
    assert user.json("proposal", "list") == []
    assert "I have done" in user.run("chat", input="Hello").stdout
