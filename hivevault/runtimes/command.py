"""Any program as an agent: the brief on standard input, the answer on standard output."""

from hivevault.host.machine import Machine
from hivevault.host.processes import Finished
from hivevault.records.agent import Agent
from hivevault.runtimes.base import Context, Invocation, Report


class Command:
    program: str | None = None

    def lacks(self, agent: Agent, machine: Machine) -> str | None:
        return None if agent.command else f"Give {agent.path} a `command` or another `runtime`."

    def prepare(self, agent: Agent, context: Context) -> Invocation:
        model = {"HIVEVAULT_MODEL": agent.model} if agent.model else {}
        return Invocation(["/bin/sh", "-c", agent.command or ""], model)

    def report(self, finished: Finished) -> Report:
        return Report(finished.stdout.decode(errors="replace"))
