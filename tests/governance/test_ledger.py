from datetime import date

import pytest

from hivevault.governance.amounts import Amounts
from hivevault.governance.entries import Entry
from hivevault.governance.ledger import Ledger
from hivevault.host.machine import Machine
from hivevault.records.hive import Hive
from hivevault.vault.writing import Changed


def test_of_two_that_reserve_from_the_same_sums_one_decides_again(user, monkeypatch):
    monkeypatch.setenv("HIVEVAULT_HOME", str(user.machine))
    rows = [Entry(f"r-{n}/work", "[[Run]]", "[[Ada]]", "t-1", Amounts(runs=1)) for n in range(2)]
    with Hive(user.vault, Machine.here()) as one, Hive(user.vault, Machine.here()) as other:
        first, second = Ledger(one), Ledger(other)
        first.append(date.today(), rows[:1])
        with pytest.raises(Changed):
            second.append(date.today(), rows[1:])
        Ledger(other).append(date.today(), rows[1:])
        assert len(Ledger(one).open_entries()) == 2
