"""What the demo does in the person's place, to take its blueprint to a company at work."""

from collections.abc import Iterator

from hivevault.board.survey import FOLDERS, Survey
from hivevault.companies import controls
from hivevault.governance import proposals
from hivevault.records.hive import Hive
from hivevault.records.proposal import APPROVE
from hivevault.vault.layout import Kind
from hivevault.views.cockpit import places

_NAME = "Garden Almanac"


def acts(hive: Hive) -> Iterator[str]:
    """Says each as it is done. Run the vault before asking for the next."""
    hive.vault.edit(hive.vault.find(_NAME, Kind.BLUEPRINT), {"status": "ready"})
    yield f"Now a company, from the blueprint {_NAME}. Its agents' prices are make-believe."
    blueprint = hive.vault.find(_NAME, Kind.BLUEPRINT)
    for proposal in proposals.of_task(hive, blueprint.properties["id"]):
        proposals.decide(hive, proposal.id, APPROVE)
    yield "The demo approves the founding on your behalf. Anywhere else, only you do."
    hive.vault.refresh(*FOLDERS)
    controls.launch(controls.named(hive, _NAME), Survey(hive))
    yield "The demo launches it on your behalf, too."


def outcome(hive: Hive) -> str:
    return f"Its cockpit is {next(iter(places.of_companies(Survey(hive))))}."
