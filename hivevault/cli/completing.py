"""`hivevault completion`, and what the shell is offered for each argument."""

import sqlite3
from collections.abc import Callable, Iterable
from functools import partial

import click
from click.core import ParameterSource
from click.shell_completion import CompletionItem, FishComplete, ShellComplete, ZshComplete

from hivevault.errors import Refusal
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault import schemas
from hivevault.vault.layout import Kind, find_vault
from hivevault.vault.names import fold

Offer = Callable[[click.Context], Iterable[str]]


class _Bash(ShellComplete):
    """click's own script leaves a title unquoted, and readline would not quote a `$(` in it."""

    source_template = r"""%(complete_func)s() {
    local IFS=$'\n' line value mark
    # The quote that is open, if any: it is in the whole word and not in readline's.
    local opening=${COMP_WORDS[COMP_CWORD]%%"$2"}
    COMPREPLY=()
    while read -r line; do
        value=${line#*,}
        case ${line%%%%,*}$opening in
            dir*) compopt -o dirnames; continue ;;
            file*) compopt -o default; continue ;;
            plain | plain=) printf -v value %%q "$value" ;;
            plain\') value=${value//\'/\'\\\'\'} ;;
            plain\")
                for mark in \\ \" \$ \`; do value=${value//"$mark"/"\\$mark"}; done
                value=${value//\!/\"\\\!\"} ;;
            *) continue ;;
        esac
        COMPREPLY+=("$value")
    done < <(env COMP_WORDS="${COMP_WORDS[*]}" COMP_CWORD=$COMP_CWORD \
        %(complete_var)s=bash_complete %(prog_name)s)
}
complete -F %(complete_func)s %(prog_name)s
"""


class _Fish(FishComplete):
    """click's own script cuts a title at its first comma."""

    source_template = FishComplete.source_template.replace("string split", "string split -m 1")


_SHELLS: dict[str, type[ShellComplete]] = {"bash": _Bash, "zsh": ZshComplete, "fish": _Fish}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and titles.

    \b
    bash, in ~/.bashrc:       eval "$(hivevault completion bash)"
    zsh, after compinit:      eval "$(hivevault completion zsh)"
    fish, in config.fish:     hivevault completion fish | source
    """
    completer = _SHELLS[shell](context.find_root().command, {}, "hivevault", "_HIVEVAULT_COMPLETE")
    click.echo(completer.source(), nl=False)


def teach(command: click.Command, top: str) -> None:
    """Gives `command`, which is `top` or below it, its completions. Only a Tab pays for them."""
    for below in command.commands.values() if isinstance(command, click.Group) else ():
        teach(below, top)
    for parameter in command.params:
        offer = _offer_for(top, parameter)
        if offer and parameter.type is click.STRING:
            parameter.type = _Offering(offer)


def _offer_for(top: str, parameter: click.Parameter) -> Offer | None:
    return _OFFERS.get((top, parameter.name)) or _OFFERS.get((None, parameter.name))


class _Offering(click.types.StringParamType):
    def __init__(self, offer: Offer) -> None:
        self._offer = offer

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        typed, values = fold(incomplete), dict.fromkeys(self._offer(ctx))
        return [CompletionItem(v) for v in values if fold(v).startswith(typed) and v.isprintable()]


def _titles(
    kinds: tuple[Kind, ...], context: click.Context, *, only_free: bool = False
) -> list[str]:
    try:
        with Hive(find_vault(context.find_root().params["vault"]), Machine.here()) as hive:
            hive.vault.refresh(*kinds, *[Kind.COMPANY] * only_free)
            index = hive.vault.index
            titles = sorted(note.title for kind in kinds for note in index.of_kind(kind))
            return [t for t in titles if not (only_free and index.linking("crew", fold(t)))]
    except (Refusal, OSError, sqlite3.Error):
        return []  # A message would land in the middle of the line that is being typed.


def _titles_of(*kinds: Kind) -> Offer:
    return partial(_titles, kinds)


def _statuses(context: click.Context) -> list[str]:
    return list(schemas.rules(Kind.TASK)["status"]["enum"])


def _tasks_then_last_argument(context: click.Context) -> list[str]:
    """In `NOTE... STATUS` or `NOTE... AGENT`, any word after the first may be the last."""
    last = [p for p in context.command.params if isinstance(p, click.Argument)][-1]
    offer = _offer_for("task", last)
    has_a_word = context.get_parameter_source(last.name or "") is ParameterSource.COMMANDLINE
    endings = offer(context) if offer and has_a_word and last.nargs == 1 else ()
    return [*endings, *_titles((Kind.TASK,), context)]


# By command, or None for any, and by the parameter's name.
_OFFERS: dict[tuple[str | None, str | None], Offer] = {
    ("task", "status"): _statuses,
    ("task", "notes"): _tasks_then_last_argument,
    ("board", "name"): _titles_of(Kind.BOARD),
    ("proposal", "note"): _titles_of(Kind.PROPOSAL),
    ("pin", "names"): _titles_of(Kind.PIN),
    ("company", "name"): _titles_of(Kind.COMPANY),
    ("company", "free_agent"): partial(_titles, (Kind.AGENT,), only_free=True),
    (None, "company"): _titles_of(Kind.COMPANY),
    ("agent", "name"): _titles_of(Kind.AGENT),
    ("automation", "name"): _titles_of(Kind.AUTOMATION),
    ("machine", "name"): _titles_of(Kind.MACHINE),
    (None, "machine"): _titles_of(Kind.MACHINE),
    ("chat", "title"): _titles_of(Kind.CHAT),
    ("why", "note"): _titles_of(Kind.TASK, Kind.CHAT, Kind.AUTOMATION),
    (None, "note"): _titles_of(Kind.TASK),
    (None, "notes"): _titles_of(Kind.TASK),
    (None, "parent"): _titles_of(Kind.TASK),
    (None, "assignee"): _titles_of(Kind.AGENT),
    (None, "agent"): _titles_of(Kind.AGENT),
    (None, "board"): _titles_of(Kind.BOARD),
    (None, "project"): _titles_of(Kind.PROJECT),
}
