"""Wording a reason."""

from collections.abc import Sequence

from evalgate.gate.verdict import Reason, Rule
from evalgate.model.result import Level
from evalgate.text import quote_some

FIX_OR_WAIVE = "Fix the change, or accept it with `evalgate waive --regressed`"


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
