"""Sets up a further machine from a vault's remote."""

from contextlib import suppress
from pathlib import Path

from hivevault.errors import Refusal
from hivevault.host import private_files, trees
from hivevault.host.machine import Machine
from hivevault.onboarding import initialising, property_types
from hivevault.records.hive import Hive
from hivevault.records.member import Member, members
from hivevault.sharing import by_hand
from hivevault.sync.git import Git, GitError
from hivevault.sync.remote import NO_PROMPTS, address, branches_on, unreachable
from hivevault.vault import database
from hivevault.vault.layout import HIVE, Kind
from hivevault.vault.names import fold


def join(url: str, folder: Path, machine: Machine, name: str | None) -> tuple[Path, list[Member]]:
    """Gives the vault, which may be inside `folder`, and the machines that are now trusted."""
    if folder.exists() and any(folder.iterdir()):
        raise Refusal(
            f"{folder} is not empty. Name a new folder. Or, to merge the vault that is there, run "
            "`hivevault init` and `hivevault sync URL` in it."
        )
    if name and machine.name_file.exists() and name != machine.name:
        raise Refusal(f"This machine is named {machine.name}. Change that in {machine.name_file}.")
    git_dir = initialising.git_dir_outside_sync(folder, machine)
    was_there, was_named = folder.exists(), machine.name_file.exists()
    try:
        if name:
            private_files.write(machine.name_file, f"{name}\n".encode(), overwrite=False)
        root = _clone(address(url), folder, git_dir)
        return root, _settle_in(root, machine)
    except Refusal:
        # Nothing in it is the person's yet, and the same command is to work once that is mended.
        for made in filter(None, [folder, git_dir]):
            trees.remove(made)
        if was_there:
            folder.mkdir()
        if not was_named:
            machine.name_file.unlink(missing_ok=True)
        raise


def _clone(url: str, folder: Path, git_dir: Path | None) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if git_dir:
        git_dir.parent.mkdir(parents=True, exist_ok=True)
    git = Git(folder).with_variables(**NO_PROMPTS)
    branches_on(git, url)  # A clone may rightly take long, and would wait for ever.
    separate = [f"--separate-git-dir={git_dir}"] if git_dir else []
    try:
        git.run("clone", "-q", "--no-checkout", "--origin=origin", *separate, "--", url, ".")
    except GitError as error:
        raise unreachable("The remote", error) from None
    # A new bare repository's HEAD may name a branch that was never pushed.
    default = git.run("branch", "--show-current")
    branches = git.run(
        "for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes/origin"
    ).split()
    for branch in sorted(set(branches) - {"HEAD"}, key=lambda name: (name != default, name)):
        paths = git.run("ls-tree", "-r", "-z", "--name-only", f"origin/{branch}").split("\0")
        if found := [path for path in paths if f"/{path}".endswith(f"/{Kind.SETTINGS}")]:
            git.run("checkout", "-q", "-B", branch, "--track", f"origin/{branch}")
            return folder / min(found, key=len).removesuffix(Kind.SETTINGS)
    raise Refusal(f"The remote has no {HIVE}/. Run `hivevault sync` on the first machine.")


def _settle_in(root: Path, machine: Machine) -> list[Member]:
    initialising.make_folders(root)
    database.discard(Hive.index_file_for(root, machine))
    with Hive(root, machine) as hive:
        hive.vault.refresh(HIVE)
        hive.vault.mark_settled(note.path for note in hive.vault.index.below(HIVE))
        others = [m for m in members(hive) if m.public_key not in ("", machine.keys.public)]
        for member in others:
            if member.syncs and fold(member.name) == fold(machine.name):
                raise Refusal(
                    f"The vault has a machine named {member.name}. Name this one with --name. If "
                    f"it replaces that one, first untick `syncs` in {member.path}."
                )
        by_hand.sync(hive)
    for member in others:
        machine.keys.trust(member.public_key, member.name)
    with suppress(Refusal):  # `init` says what is wrong with that file.
        property_types.add_types(root)
    return others
