"""Has git, in this clone only, merge the notes under Hive/ as a sync would."""

import os
import re
import shlex
import sys
from pathlib import Path

from hivevault.sync.repository import Repository
from hivevault.vault.layout import HIVE, is_vault

_TEXT_MERGE = "git merge-file -L ours -L base -L theirs --marker-size=%L %A %O %B"


def set_up(repository: Repository) -> None:
    """Calls git only the first time, and after hivevault or the vault has moved."""
    program = shlex.join([sys.executable, "-P", "-m", "hivevault.cli.merge_driver"])
    # Whatever keeps the program from merging, even that it is gone, git's own merge follows.
    command = f"{program.replace('%', '%%')} %O %A %B %P 2>/dev/null || {_TEXT_MERGE} || exit 1"
    folder = re.sub(r"[*?[\\]", r"\\\g<0>", repository.from_top(HIVE))
    quoted = re.sub(r'["\\]', r"\\\g<0>", folder).replace("\n", r"\n")
    rule = os.fsencode(f'"/{quoted}/**/*.md" merge=hivevault\n')
    done, wanted = repository.git_dir / "hivevault-driver", rule + os.fsencode(command)
    if done.exists() and done.read_bytes() == wanted:
        return
    repository.run("config", "--local", "merge.hivevault.driver", command)
    file = repository.root / repository.run("rev-parse", "--git-path", "info/attributes")
    file.parent.mkdir(exist_ok=True)
    if rule not in (rules := file.read_bytes() if file.exists() else b""):
        with file.open("ab") as attributes:
            attributes.write(b"\n" * (rules[-1:] not in b"\n") + rule)
    done.write_bytes(wanted)


def merge(base: Path, ours: Path, theirs: Path, path_from_top: str) -> bool:
    """Puts the result in `ours`. Leaves that alone, and says False, if a person has to choose."""
    from hivevault.sync.merging.files import merge_files

    place = Path(path_from_top)
    vaults = (f.parent for f in reversed(place.parents) if f.name == HIVE and is_vault(f.parent))
    if (vault := next(vaults, None)) is None:
        return False
    path = str(place.relative_to(vault))
    was, our, their = (file.read_bytes() for file in (base, ours, theirs))
    outcome = merge_files({path: was} if was else {}, {path: our}, {path: their})
    if outcome.conflicts or len(outcome.files) > 1 or (data := outcome.files[path]) is None:
        return False
    # Git's own merge must never begin from half of it.
    draft = ours.with_name(f"{ours.name}.new")
    draft.write_bytes(data)
    draft.replace(ours)
    return True
