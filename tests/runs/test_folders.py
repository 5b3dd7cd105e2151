import os
import time

from hivevault.runs import folders


def test_only_old_runs_that_are_not_in_use_are_pruned(tmp_path):
    long_ago = time.time() - (folders.KEEP_DAYS + 1) * 86400
    for name in ("old", "new", "running"):
        folder = folders.RunFolder(tmp_path, name, "t")
        folder.submitted.mkdir(parents=True)
        if name != "new":
            os.utime(folder.path, (long_ago, long_ago))

    folders.prune(tmp_path, in_use={"running"})

    assert sorted(os.listdir(tmp_path / "runs")) == ["new", "running"]
