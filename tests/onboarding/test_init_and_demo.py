import csv
import shutil

from tests.support.user import properties_of, statement_in


def test_init_adds_hive_to_an_old_vault_and_overwrites_nothing(newcomer):
    diary = newcomer.write("Notes/Diary.md", "mine")
    settings = newcomer.write("Hive/Settings.md", "---\nmax_runs: 5\n---\n")

    said = newcomer.run("init", cwd=diary.parent).stdout

    assert "No agent CLI was found" in said
    assert "hivevault watch" in said
    assert (diary.read_text(), properties_of(settings)) == ("mine", {"max_runs": 5})
    assert all(path.startswith("Hive/") for path in newcomer.git("ls-files").splitlines())
    before = newcomer.snapshot()
    newcomer.run("init")
    assert newcomer.snapshot() == before


def test_init_adds_a_worker_and_a_reviewer_for_the_cli_that_it_finds(newcomer):
    program = newcomer.folder / "cli/claude"
    program.parent.mkdir()
    program.touch(0o755)
    newcomer.env["PATH"] += f":{program.parent}"

    assert "hivevault login" in newcomer.run("init").stdout

    agents = sorted((newcomer.vault / "Hive/Agents").iterdir())
    assert [(a.stem, properties_of(a)["runtime"]) for a in agents] == [
        ("Reviewer", "claude-code"),
        ("Worker", "claude-code"),
    ]
    for kind in ("Task", "Agent"):
        shutil.copy(newcomer.vault / f"Hive/Templates/{kind}.md", newcomer.vault / f"Hive/{kind}s")
    newcomer.run("check")


def test_in_a_synced_folder_the_git_directory_is_kept_outside(newcomer):
    vault = newcomer.home / "Dropbox (Personal)/Notes"
    newcomer.run("init", vault)
    assert (vault / ".git").is_file()
    assert newcomer.git("rev-parse", "--git-dir", cwd=vault).startswith(str(newcomer.machine))
    assert "Add hivevault" in newcomer.git("log", cwd=vault)


def test_the_demo_does_real_work_and_catches_the_bluff_and_stops_at_a_budget(newcomer):
    said = newcomer.run("demo", cwd=newcomer.home).stdout
    assert "2 done, 1 for you" in said and said.count("on your behalf") == 2
    newcomer.vault = newcomer.home / "hivevault-demo"

    with (newcomer.vault / "Data/seattle-weather.csv").open() as data:
        days = list(csv.DictReader(data))
    july = sum(float(day["rain_mm"]) for day in days if "-07-" in day["date"]) / 4
    assert f"\n07,{july:.1f}," in newcomer.deliverable("monthly.csv").read_text()
    bluff = statement_in(newcomer.receipts("Count")[-1])["predicate"]
    assert "Every check passes" in bluff["answer"]
    nights = sum(float(day["min_c"]) < 0 for day in days)
    assert f"records have {nights} frost nights" in bluff["checks"][0]["output"]
    assert newcomer.status("Count the frost nights") == "needs-you"
    assert newcomer.signed("Write the January")["review"]["scores"]["craft"]["score"] == 0.9
    assert newcomer.status("Write the March guide") == "ready"
    cockpit = (newcomer.vault / "Hive/Views/Garden Almanac cockpit.md").read_text()
    assert "at its budget" in cockpit and "$0.70 of $0.70" in cockpit and "first Lab" in cockpit
    newcomer.run("task", "move", "Find the wettest day", "ready")
    assert "1 done" in newcomer.run("run").stdout
    newcomer.run("verify")
    newcomer.run("check")


def test_the_demo_never_writes_into_a_folder_with_things_in_it(newcomer):
    assert "already exists" in newcomer.run("demo", newcomer.vault, code=1).stderr
