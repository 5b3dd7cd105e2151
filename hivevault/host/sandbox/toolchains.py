"""What a job may read: system folders, what PATH points to, and the installations behind that."""

import os
import stat
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from hivevault.host.sandbox import environment

_MACOS = (
    *("/private/etc", "/private/var/db/timezone", "/private/var/select"),
    *("/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes"),
    *("/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Applications/Xcode.app"),
)
_LINUX = ("/lib", "/lib32", "/lib64", "/sys/devices/system/cpu")
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/etc", "/nix/store"),
    *(_MACOS if sys.platform == "darwin" else _LINUX),
)
# A folder that holds one of these is an installation and nothing else.
_INSTALLATION_MARKS = ("conda-meta", "shims", "Cellar", "pkg/tool", "include/node", "lib/jvm.cfg")
# Beside any other bin/ may lie credentials (~/.cargo) or a person's files: show only these.
_INSTALLED_PARTS = ("bin", "lib", "lib64", "libexec", "include", "pyvenv.cfg")
_CREDENTIALS = (
    *("~/.ssh", "~/.gnupg", "~/.aws", "~/.config", "~/.claude", "~/.codex", "~/.netrc"),
    *("~/.local/share/keyrings", "~/Library/Keychains"),
)


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def visible_paths(private: tuple[str, ...]) -> frozenset[str]:
    """Worked out again when a folder on PATH changes, as when a CLI updates itself overnight."""
    folders = [f for f in environment.allowed()["PATH"].split(os.pathsep) if os.path.isabs(f)]
    return _visible_paths(tuple((folder, _modified(folder)) for folder in folders), private)


@cache
def own_python() -> list[str]:
    """This interpreter and its own parts. The folders that they lie in may hold anything else."""
    parts = ("lib", sys.platlibdir, "Python", "Resources")
    paths = [*(f"{sys.base_prefix}/{part}" for part in parts), f"{sys.prefix}/pyvenv.cfg"]
    found = {p for path in paths for p in (path, os.path.realpath(path)) if os.path.exists(p)}
    return [os.path.realpath(sys.executable), *sorted(found)]


@cache
def hidden_paths() -> frozenset[str]:
    """Kept from a job even where it may read the folder around them."""
    personal = (os.path.realpath(os.path.expanduser(path)) for path in ("~", *_CREDENTIALS))
    return frozenset([*(path for path in personal if path != "/"), *_privileged("/etc")])


@lru_cache(maxsize=4)
def _visible_paths(
    folders: tuple[tuple[str, int], ...], private: tuple[str, ...]
) -> frozenset[str]:
    variables = environment.allowed()
    found = {*_SYSTEM, os.path.realpath("/etc/resolv.conf")}
    for name in (*environment.CERTIFICATE_VARIABLES, "JAVA_HOME", "GOROOT", "RUSTUP_HOME"):
        found.add(variables.get(name, ""))
    seen: set[Path] = set()
    for folder, _ in folders:
        found.update(map(str, _behind_folder(Path(os.path.normpath(folder)), seen)))
    found |= {os.path.realpath(path) for path in found if path}
    home = os.path.realpath(os.path.expanduser("~"))
    return frozenset(
        path
        for path in found
        if os.path.isabs(path) and os.path.exists(path)
        if path in _SYSTEM or not (is_within(home, path) or path in ("/tmp", "/run", *private))
    )


def _behind_folder(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """A folder of programs, its installation, and the installations that its links lead to."""
    if folder in seen or os.path.realpath(folder) in ("/usr/bin", "/usr/sbin", "/bin", "/sbin"):
        return
    seen.add(folder)
    yield folder
    yield from _installation(folder, seen)
    with suppress(OSError):
        for program in folder.iterdir():
            for _ in range(10):
                if not program.is_symlink():
                    break
                program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
                if program.is_file():
                    yield program
                    yield from _installation(program.parent, seen)


def _installation(folder: Path, seen: set[Path]) -> Iterator[Path]:
    if "node_modules" in folder.parts:
        yield Path(*folder.parts[: folder.parts.index("node_modules") + 1])
    elif folder.name in ("bin", "sbin", "shims", "condabin") and len(folder.parts) > 2:
        prefix = folder.parent
        if prefix == Path.home():
            return
        if any(os.path.exists(prefix / mark) for mark in _INSTALLATION_MARKS):
            yield prefix
        yield from (prefix / part for part in _INSTALLED_PARTS)
        if not prefix.name.startswith("."):
            yield prefix / "share"
        if os.path.exists(prefix / "pyvenv.cfg"):
            yield from _behind_folder(folder, seen)


def _privileged(folder: str) -> Iterator[str]:
    """What this user can read and others cannot, such as /etc/shadow for root."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            if not entry.stat().st_mode & stat.S_IROTH:
                if os.access(entry.path, os.R_OK):
                    yield entry.path
            elif entry.is_dir():
                yield from _privileged(entry.path)


def _modified(folder: str) -> int:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return 0
