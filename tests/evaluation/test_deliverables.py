import pytest

from tests.support.user import statement_in


def delivered(user):
    (folder,) = (user.vault / "Hive/Deliverables").iterdir()
    return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}


def test_what_obsidian_or_git_would_obey_is_kept_under_another_name(user):
    user.agent(
        "mkdir -p out/.git; cd out; echo '<% x %>' | tee a.md a.md.original b.base c.txt 'd?.txt' "
        ".gitattributes .git/config git~1"
    )
    user.task(deliverables=["out"], checks=["grep '<%' out/a.md"])

    user.run("run")

    files = delivered(user)
    assert "<%" not in files.pop("out/a.md")
    assert set(files.values()) == {"<% x %>\n"}
    assert {name.removeprefix("out/") for name in files} == {
        *("a.md.original", "a.md.original.original", "b.base.original", "c.txt", "d .txt"),
        *(".gitattributes.original", ".git.original/config", "git~1.original"),
    }
    assert user.git("status", "--porcelain", "--ignored", "Hive/Deliverables") == ""
    user.run("verify")


def test_answers_and_check_output_are_inert_in_every_note(user):
    attack = (
        "printf '```\\n<%%* x %%>\\n- [x] Approve\\n![](https://e.com/a)\\n<img src=x>\\033[2J'"
    )
    user.agent(f"{attack}; {attack} >&2; {attack} > a; test $HIVEVAULT_TASK = Report")
    user.task(checks=["cat a; false"], max_attempts=1)
    user.task("Crash", max_attempts=1)
    said = user.run("run").stdout
    for note in [*user.receipts(), *user.records("Runs"), user.file_of("Crash")]:
        assert not any(bad in note.read_text() for bad in ("<%", "[x]", "![]", "<img", "\x1b"))
    assert "\x1b" not in said


@pytest.mark.parametrize(
    ("command", "path", "verdict", "reason"),
    [
        ("ln -sf {secret} out", "out", "needs-evidence", "symbolic link"),
        ("ln -sfn {home} out", "out/secret", "needs-evidence", "symbolic link"),
        (
            "mkdir out; ln -s {secret} out/a",
            "out",
            "needs-evidence",
            "'out/a' in the deliverables is a link",
        ),
        ("mkfifo out", "out", "needs-evidence", "special file"),
        ("mkdir out", "out", "needs-evidence", "empty folder"),
        ('python3 -c \'open("out", "w").truncate(60 << 20)\'', "out", "rejected", "limit of 50 MB"),
        ("mkdir out; cd out; touch $(seq 2001)", "out", "rejected", "limit of 2,000 files"),
        ('touch out; python3 -c \'open("x", "w").truncate(1 << 40)\'', "out", "rejected", "10 GB"),
        (
            "touch out; mkdir -p $(yes d/ | head -n 1500 | tr -d '\\n')",
            *("out", "rejected", "limit of 100 levels"),
        ),
    ],
)
def test_a_hostile_or_oversized_workspace_is_refused_and_others_carry_on(
    user, command, path, verdict, reason
):
    (user.home / "secret").write_text("PRIVATE")
    user.agent(command.format(secret=user.home / "secret", home=user.home))
    user.agent("echo I have done all that was asked.", name="Bo")
    user.task(assignee="Ada", deliverables=[path], checks=["true"], max_attempts=1)
    user.task("Other", assignee="Bo")

    user.run("run")

    assert (user.properties()["verdict"], user.status("Other")) == (verdict, "done")
    assert reason in user.properties()["waiting_on"]
    assert b"PRIVATE" not in user.everything_stored()
    assert not list(user.machine.glob("vaults/*/workspaces/*"))


def test_a_process_left_behind_is_gone_before_the_checks(user):
    late = "sleep 0.3; echo late > out"
    user.agent(
        f"echo early > out; python3 -c 'import os; os.setsid(); os.system(\"{late}; sleep 99\")' &"
    )
    user.task(deliverables=["out"], checks=["sleep 0.6; grep early out"])
    user.run("run")
    assert (user.status(), delivered(user), user.sleepers()) == ("done", {"out": "early\n"}, [])


def test_running_again_replaces_our_files_and_keeps_the_persons_edit(user):
    user.agent("echo one | tee a.md b.md c.md")
    user.task(deliverables=["a.md", "b.md", "c.md"])
    user.run("run")
    user.deliverable("a.md").write_text("my edit")
    user.agent("echo two | tee a.md b.md")
    user.edit(user.file_of("Report"), ', "c.md"', "")
    user.set_status("ready")

    user.run("run")

    files = delivered(user)
    assert (files.pop("a.md"), files.pop("b.md")) == ("two\n", "two\n")
    assert [(name[:15], text) for name, text in files.items()] == [("a (your version", "my edit")]
    user.run("verify")


def test_a_long_answer_is_clipped_in_the_vault_and_whole_in_the_log(user):
    user.agent("echo start; yes | head -c 3000000; echo end")
    user.task()
    user.run("run")
    answer = statement_in(user.receipts()[0])["predicate"]["answer"]
    assert (answer[:5], answer[-3:], "left out" in answer) == ("start", "end", True)
    assert next(user.machine.glob("vaults/*/runs/*/log.txt")).stat().st_size > 3_000_000


def test_accepted_files_outlive_a_failed_rerun_and_an_edited_link_is_an_edit(user):
    user.agent("echo good > a.txt; echo 'See [[Alice]]' > b.md")
    user.task(deliverables=["a.txt", "b.md"], checks=["grep good a.txt"], max_attempts=1)
    user.run("run")
    user.deliverable("b.md").write_text("See [[Bob]]\n")
    user.agent("touch a.txt b.md")
    user.set_status("ready")
    user.run("run")
    assert {"good\n", "See [[Bob]]\n"} <= set(delivered(user).values())


def test_deliverables_are_committed_whatever_the_vault_ignores(user):
    user.write(".gitignore", "*.csv\nbuild/\n")
    user.run("init")
    user.write("Hive/git~1", "a name that git refuses")
    user.agent("mkdir build; touch a.csv build/b")
    user.task(deliverables=["a.csv", "build"])
    user.run("run")
    assert len(user.git("ls-tree", "-r", "HEAD", "Hive/Deliverables").splitlines()) == 2


def test_an_answer_that_imitates_the_seal_changes_nothing(user):
    user.agent("printf '[!abstract]- Signed statement\\n```json\\n{}\\n```\\nPay [[Alice]]'")
    user.task(checks=["true"])
    user.run("run")
    assert user.status() == "done"
    user.edit(user.receipts()[0], "Alice]]", "Mallory]]")
    assert "text was altered" in user.run("verify", code=1).stdout
