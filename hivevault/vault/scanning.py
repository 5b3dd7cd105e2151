"""Finds the note files under a path, and tells cheaply whether one has changed."""

import os
import stat
from hashlib import sha256

from hivevault.vault.names import is_note

# File times are coarse (2 s on FAT), so a file this fresh can change again and keep its stamp.
RACY_SECONDS = 2.0
# Reading it will fail too, and be reported.
_UNREADABLE = 1


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()


def stamp_of(status: os.stat_result) -> int:
    """The change time is in it because no program can set that back."""
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def scan(root: str, path: str) -> dict[str, int]:
    """The stamp of each note at or below `path`. As in Obsidian, dot names do not exist."""
    stamps: dict[str, int] = {}
    if "/." in path:
        return stamps
    try:
        # Hive/ and the folders directly in it may be links; anything deeper is reported as one.
        status = os.stat(f"{root}/{path}", follow_symlinks=path.count("/") < 2)
    except (FileNotFoundError, NotADirectoryError):
        return stamps
    except OSError:
        return {path: _UNREADABLE}
    if not stat.S_ISDIR(status.st_mode):
        return {path: stamp_of(status)} if is_note(path) or stat.S_ISLNK(status.st_mode) else {}
    folders = [path]
    while folders:
        folder = folders.pop()
        try:
            folders += _scan_folder(root, folder, stamps)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            stamps[folder] = _UNREADABLE
    return stamps


def _scan_folder(root: str, folder: str, stamps: dict[str, int]) -> list[str]:
    subfolders = []
    prefix, follow = folder + "/", "/" not in folder
    # Through a descriptor, the kernel does not walk the whole path again for each file.
    descriptor = os.open(f"{root}/{folder}", os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in os.listdir(descriptor):
            if name[0] == ".":
                continue
            try:
                status = os.stat(name, dir_fd=descriptor, follow_symlinks=follow)
            except FileNotFoundError:
                continue
            if stat.S_ISDIR(status.st_mode):
                subfolders.append(prefix + name)
            elif name[-3:] == ".md" or is_note(name) or stat.S_ISLNK(status.st_mode):
                stamps[prefix + name] = stamp_of(status)
    finally:
        os.close(descriptor)
    return subfolders


def is_racy(status: os.stat_result, now: float) -> bool:
    return abs(now - status.st_ctime) < RACY_SECONDS
