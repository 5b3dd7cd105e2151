"""Settings that only this machine's owner can change. No note can reach them."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from hivevault import wording
from hivevault.errors import Refusal


@dataclass(frozen=True)
class MachineSettings:
    file: Path
    sandbox: bool = True
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    projects: Mapping[str, str] = field(default_factory=dict)
    """This machine's checkout of a project, by the project's title."""
    workspaces: Mapping[str, str] = field(default_factory=dict)
    """This machine's AEON workspace, by the company's title."""
    keep_days: float = 14
    keep_gb: float = 10

    @property
    def keep_bytes(self) -> float:
        return self.keep_gb * wording.GB

    @classmethod
    def load(cls, file: Path) -> "MachineSettings":
        try:
            typed = tomllib.loads(file.read_text("utf-8-sig"))
        except FileNotFoundError:
            return cls(file)
        except ValueError as error:
            raise Refusal(f"{file} is not valid TOML: {error}. Mend or delete it.") from None
        sandbox = typed.pop("sandbox", True)
        read, write = (_paths(file, name, typed.pop(name, [])) for name in ("read", "write"))
        if not isinstance(sandbox, bool):
            raise Refusal(f"{file}: `sandbox` must be true or false, without quotes.")
        projects, workspaces = (
            _places(file, name, typed.pop(name, {})) for name in ("projects", "workspaces")
        )
        kept = {name: typed.pop(name) for name in ("keep_days", "keep_gb") if name in typed}
        for name, value in kept.items():
            if type(value) not in (int, float) or not value >= 0:
                raise Refusal(f"{file}: `{name}` must be a number, without quotes or a unit.")
        if typed:
            known = wording.listed([field.name for field in fields(cls)[1:]], "or")
            raise Refusal(f"{file}: `{min(typed)}` is no setting. Use {known}.")
        return cls(file, sandbox, read, write, projects, workspaces, **kept)


def _places(file: Path, name: str, typed: object) -> dict[str, str]:
    if not isinstance(typed, dict):
        raise Refusal(f'{file}: write [{name}], then lines such as Shop = "~/code/shop".')
    return {title: _paths(file, title, [path])[0] for title, path in typed.items()}


def _paths(file: Path, name: str, typed: object) -> tuple[str, ...]:
    paths = [os.path.expanduser(str(p)) for p in (typed if isinstance(typed, list) else [typed])]
    if not all(map(os.path.isabs, paths)):
        raise Refusal(f'{file}: `{name}` must list full paths, as in {name} = ["~/datasets"].')
    return tuple(map(os.path.normpath, paths))
