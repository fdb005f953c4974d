"""Wording a reason."""

import shlex
from collections.abc import Sequence

from evalgate.gate.verdict import Reason, Rule
from evalgate.model.result import Level
from evalgate.text import quote, quote_some

# A remedy that ends in these words gets the command that waives its cases.
WAIVE_BELOW = "with the command below"


def accept_command(suite: str | None) -> str:
    option = f" --suite {shlex.quote(suite)}" if suite else ""
    return quote(f"evalgate accept{option} --reason WHY --owner WHO")


def fix_or_accept(suite: str) -> str:
    return f"Fix the change, or accept it with {accept_command(suite)}"


def reason(
    level: Level, rule: Rule, code: str, message: str, remedy: str, suite: str | None = None, cases: Sequence[str] = ()
) -> Reason:
    """A reason from two sentences without their full stops. The message goes on to name the first few cases."""
    named = f": {quote_some(cases, 3)}" if cases else ""
    return Reason(
        level=level,
        rule=rule,
        code=code,
        message=f"{message}{named}.",
        remedy=f"{remedy}.",
        suite=suite,
        cases=[*cases],
    )
