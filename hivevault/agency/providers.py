"""What a member of a crew asks before it calls a provider, and reports afterwards."""

import math
from typing import Any

from hivevault.agency.caller import Caller
from hivevault.agency.employees import company_of
from hivevault.companies import calls, limits
from hivevault.errors import Refusal
from hivevault.governance.amounts import Amounts, rounded_up


def reserve(
    caller: Caller,
    key: str,
    provider: str | None = None,
    operation: str | None = None,
    requests: int | None = None,
    cost: float | None = None,
    observed: bool = False,
) -> dict[str, Any]:
    company, member = company_of(caller), caller.agent.note
    if caller.told(named := f"{provider} {operation} {key}") != named:
        raise Refusal("A name or the key holds a secret or a control character. Give another.")
    if cost is not None and math.isnan(cost):
        raise Refusal("`cost` is not a number. Give US dollars.")
    target = limits.target_of(provider, operation) if provider else None
    # JSON has no separate whole numbers.
    count, paid = requests and int(requests), None if cost is None else rounded_up(cost)
    if observed:
        return calls.observe(company, target, count, paid, key, caller.survey, member).as_json()
    if target is None:
        raise Refusal("A reservation needs `provider`.")
    amounts = Amounts(cost=paid or rounded_up(0), requests=1 if count is None else count)
    return calls.reserve(company, target, amounts, key, caller.survey, member).as_json()
