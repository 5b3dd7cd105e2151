"""The company that a command names."""

import click

from hivevault.board import survey
from hivevault.board.survey import Survey
from hivevault.companies import controls
from hivevault.records.company import Company
from hivevault.records.hive import Hive

name_argument = click.argument("name", metavar="COMPANY")


def opened(hive: Hive, name: str) -> tuple[Company, Survey]:
    hive.vault.refresh(*survey.FOLDERS)
    return controls.named(hive, name), Survey(hive)
