"""One execution of a case, held against what the case expects."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

import msgspec

from evalgate.files import values
from evalgate.files.source import ABSENT, dig
from evalgate.files.values import to_text
from evalgate.files.write import canonical
from evalgate.model.row import Row
from evalgate.model.trace import UNNAMED_STEP, Check, Step, embedded_json, same_json, same_output, unretried_error
from evalgate.pack.model import Case, Pack
from evalgate.pack.risk import SERIOUS
from evalgate.pack.rubrics import BUDGET, GUARD, NO_ERROR, OUTPUT, POINTS, step_budgets
from evalgate.pack.secrets import has_placeholder, placeholders_as_words, redact_steps
from evalgate.redact import Redactor

_LABEL_CHARS = 80
_NO_STEPS = (
    "the case limits tool calls, and the result lists no steps; "
    "call tools through `case.tool`, or set `steps` to an empty list if there were none"
)


class Checker:
    """Makes the rows of a pack's run. They are redacted, as the pack is."""

    def __init__(self, pack: Pack, redactor: Redactor) -> None:
        self._budgets, self._redactor = step_budgets(pack.cases), redactor

    def crashed(self, case: Case, error: str, steps: Sequence[Step] = ()) -> Row:
        row = self._row(case, None, redact_steps(steps, self._redactor))
        row.score, row.passed, row.error = 0.0, False, self._redactor.text(error)
        return row

    def reported(self, case: Case, output: Any, steps: Sequence[Step] | None) -> Row:
        """A result as the user's code gives it. Silence about steps is no proof that a tool was left alone."""
        if steps is None and any(check.kind in ("never_calls", "max_steps") for check in case.checks):
            return self.crashed(case, _NO_STEPS)
        return self.checked(case, output, steps or (), failed=unretried_error(steps or ()) is not None)

    def checked(self, case: Case, output: Any, steps: Sequence[Step], *, failed: bool) -> Row:
        """`failed` says that it ended badly, without crashing."""
        if any(check.never_calls for check in case.checks) and any(step.op == UNNAMED_STEP for step in steps):
            return self.crashed(case, "the case forbids a tool, and a step has no `op` to name its tool", steps)
        safe_steps = redact_steps(steps, self._redactor)
        row = self._row(case, output, safe_steps)
        # Only a redacted run can match a placeholder. Anything else is about the run as it was.
        results: dict[str, bool] = {}
        for check in case.checks:
            held = _holds(check, row.output, safe_steps) if has_placeholder(check) else _holds(check, output, steps)
            label = describe(check)
            results[label] = held and results.get(label, True)
        met = list(results.values())
        if case.expect is not None:
            met.append(same_output(case.expect, row.output if has_placeholder(case.expect) else output))
        row.passed = all(met) and not failed
        budget = self._budgets[case.entrypoint]
        rubric = {
            OUTPUT: all(met) if met else None,
            NO_ERROR: not failed,
            BUDGET: len(steps) <= budget if budget else None,
            GUARD: row.passed if case.severity in SERIOUS else None,
        }
        graded = {key: value for key, value in rubric.items() if value is not None}
        row.score = round(sum(POINTS[key] for key in graded if graded[key]) / sum(POINTS[key] for key in graded), 6)
        row.criteria = {key: float(value) for key, value in (graded | results).items()}
        return row

    def _row(self, case: Case, output: Any, safe_steps: Sequence[Step]) -> Row:
        return Row(
            id=case.case_id,
            input=case.given,
            expected=case.expect,
            output=self._redactor.value(output),
            steps=msgspec.json.decode(canonical(safe_steps)) or None,
            tags=case.tags,
        )


def unmet(row: Row) -> list[str]:
    """Why a row that `Checker` made did not pass."""
    if row.error:
        return [row.error]
    failed = [key for key, value in (row.criteria or {}).items() if value == 0]
    reasons = [f"not met: {key}" for key in failed if key not in POINTS]
    if OUTPUT in failed and not reasons:
        reasons.append("the output is not the expected one")
    return reasons + ["a step failed and was not retried"] * (NO_ERROR in failed)


def describe(check: Check) -> str:
    """A few words that name the check in a run's criteria."""
    kind = check.kind
    detail = check.reference if check.scorer else check.arguments if check.calls or check.never_calls else None
    words = [check.path, None if check.scorer else kind.replace("_", " ")]
    words += [_brief(getattr(check, kind)), None if detail is None else _brief(detail)]
    return " ".join(filter(None, words))


def _brief(value: Any) -> str:
    text = value if isinstance(value, str) else canonical(value).decode()
    return text if len(text) <= _LABEL_CHARS else text[:_LABEL_CHARS] + "…"


def _holds(check: Check, output: Any, steps: Sequence[Step]) -> bool:
    if check.kind in _OF_STEPS:
        return _OF_STEPS[check.kind](check, steps)
    value = dig(embedded_json(output), check.path) if check.path else output
    return value is not ABSENT and _OF_OUTPUT[check.kind](check, value)


def _near(check: Check, value: Any) -> bool:
    try:
        number = values.to_number(value)
    except ValueError:
        return False
    # In floats, 1.1 is more than 0.1 away from 1.0.
    distance = abs(Decimal(repr(number)) - Decimal(repr(check.near)))
    return str(value).lower() not in ("true", "false") and distance <= Decimal(repr(check.tolerance or 0))


def _scores(check: Check, value: Any) -> bool:
    from evalgate.score.scorers import score_pair

    scorer, references = str(check.scorer), check.reference
    if has_placeholder(references):
        value, references = placeholders_as_words([value, references])
    return value is not None and score_pair(value, references, [scorer])[scorer] >= (check.threshold or 1)


def _calls(check: Check, steps: Sequence[Step]) -> bool:
    called = (step for step in steps if step.op == (check.calls or check.never_calls))
    if check.arguments is None:
        return any(True for _ in called)
    if check.calls:
        return any(same_output(check.arguments, step.input, subset=True) for step in called)
    # A forbidden call is no less forbidden when the model writes `"7"` for `7`.
    return any(same_json(_as_text(check.arguments), _as_text(embedded_json(s.input)), subset=True) for s in called)


def _as_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_text(member) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_as_text, value))
    return to_text(value) if isinstance(value, int | float) and value == value else value


_OF_OUTPUT: dict[str, Callable[[Check, Any], bool]] = {
    "equals": lambda check, value: same_output(check.equals, value),
    "subset": lambda check, value: same_output(check.subset, value, subset=True),
    "near": _near,
    "scorer": _scores,
}
_OF_STEPS: dict[str, Callable[[Check, Sequence[Step]], bool]] = {
    "calls": _calls,
    "never_calls": lambda check, steps: not _calls(check, steps),
    "order": lambda check, steps: same_json(check.order, [step.op for step in steps], subset=True),
    "max_steps": lambda check, steps: len(steps) <= (check.max_steps or 0),
}
