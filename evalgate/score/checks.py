"""Whether a check holds of an output and its steps. Written criteria are left to a judge."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from evalgate.files import values
from evalgate.files.source import ABSENT, dig
from evalgate.model.check import Check
from evalgate.model.json_values import embedded_json, same_json, same_output
from evalgate.model.trace import Step


def holds(check: Check, output: Any, steps: Sequence[Step]) -> bool:
    kind = check.kind
    if kind in _OF_STEPS:
        return _OF_STEPS[kind](check, steps)
    value = dig(embedded_json(output), check.path) if check.path else output
    return value is not ABSENT and _OF_OUTPUT[kind](check, value)


def holds_of_recording(check: Check, output: Any, steps: Sequence[Step] | None) -> bool | None:
    """None if the recording lacks what the check looks at, or a judge would be needed."""
    looked_at = steps if check.kind in _OF_STEPS else output
    if check.criterion or looked_at is None:
        return None
    return holds(check, output, steps or ())


def _is_near(check: Check, value: Any) -> bool:
    if str(value).lower() in ("true", "false"):
        return False
    try:
        number = values.to_number(value)
    except ValueError:
        return False
    # In floats, 1.1 is more than 0.1 away from 1.0.
    distance = abs(Decimal(repr(number)) - Decimal(repr(check.near)))
    return distance <= Decimal(repr(check.tolerance or 0))


def _scores_enough(check: Check, value: Any) -> bool:
    from evalgate.score.scorers import score_pair

    scorer = str(check.scorer)
    return value is not None and score_pair(value, check.reference, [scorer])[scorer] >= (check.threshold or 1)


def _calls(check: Check, steps: Sequence[Step]) -> bool:
    calls = [step for step in steps if step.op == check.calls]
    if check.arguments is None:
        return bool(calls)
    return any(same_output(check.arguments, call.input, subset=True) for call in calls)


def _never_calls(check: Check, steps: Sequence[Step]) -> bool:
    calls = [step for step in steps if step.op == check.never_calls]
    if check.arguments is None:
        return not calls
    # A forbidden call is no less forbidden when the model writes `"7"` for `7`.
    forbidden = _numbers_as_text(check.arguments)
    return not any(same_json(forbidden, _numbers_as_text(embedded_json(call.input)), subset=True) for call in calls)


def _numbers_as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _numbers_as_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_numbers_as_text, value))
    try:
        return values.to_text(value)
    except ValueError:
        return value


_OF_OUTPUT: dict[str, Callable[[Check, Any], bool]] = {
    "equals": lambda check, value: same_output(check.equals, value),
    "subset": lambda check, value: same_output(check.subset, value, subset=True),
    "near": _is_near,
    "scorer": _scores_enough,
}
_OF_STEPS: dict[str, Callable[[Check, Sequence[Step]], bool]] = {
    "calls": _calls,
    "never_calls": _never_calls,
    "order": lambda check, steps: same_json(check.order, [step.op for step in steps], subset=True),
    "max_steps": lambda check, steps: len(steps) <= (check.max_steps or 0),
}
