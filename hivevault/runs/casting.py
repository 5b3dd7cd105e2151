"""Readies an agent for a turn: its account, its meter and its bounds."""

from dataclasses import replace

from hivevault import runtimes
from hivevault.host.machine import Machine
from hivevault.records.agent import Agent
from hivevault.records.hive import Hive
from hivevault.runs import privacy
from hivevault.runs.brief import Brief
from hivevault.runs.folders import RunFolder
from hivevault.runs.meter import Meter
from hivevault.runs.turn import Turn
from hivevault.runtimes.base import Account
from hivevault.vault import durations


def account_of(agent: Agent, machine: Machine) -> Account:
    account = runtimes.named(agent.runtime).account(agent, machine)
    return replace(account, name=agent.account or account.name)


def cast(
    hive: Hive, folder: RunFolder, agent: Agent, role: str, title: str, brief: Brief, timeout: float
) -> Turn:
    meter = Meter(agent, account_of(agent, hive.machine), folder, role)
    max_silence = durations.seconds(agent.max_silence or hive.settings().max_silence)
    brief = replace(brief, withheld=[*brief.withheld, *privacy.withheld_from(agent, hive)])
    return Turn(meter, role, title, brief, timeout, max_silence)
