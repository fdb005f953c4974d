"""One execution of a pack's case, held against what the case expects, as a row."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from evalgate.files.write import canonical
from evalgate.model.check import Check
from evalgate.model.json_values import same_output
from evalgate.model.row import Row
from evalgate.model.trace import UNNAMED_STEP, Step, has_unretried_error
from evalgate.pack.checks import describe, holds
from evalgate.pack.execution import Execution, Redacted
from evalgate.pack.judge import Judge, Judgement, no_judge
from evalgate.pack.model import Pack, PackCase
from evalgate.pack.replay_case import Question
from evalgate.pack.risk import SERIOUS
from evalgate.pack.rubrics import BUDGET, GUARD, NO_ERROR, OUTPUT, POINTS, step_budgets
from evalgate.redact import Redactor
from evalgate.text import fold

_NEW_ANSWER = "gives an answer other than the recorded one"
_NO_STEPS = "the case limits tool calls, and the result has no `steps`; give an empty list if there were none"
_NO_TOOL_NAME = "the case forbids a tool, and a step has no `op` to name its tool"


class Checker:
    """Makes the rows of a pack's run. They are redacted, as the pack is."""

    def __init__(self, pack: Pack, redactor: Redactor) -> None:
        self._budgets = step_budgets(pack.cases)
        self._redactor = redactor
        self._recorded_answers = {fixture.case_id: fixture.actual for fixture in pack.fixtures}
        self._recorded_steps = {fixture.case_id: fixture.steps for fixture in pack.fixtures}

    def _redacted(self, case: PackCase, raw: Execution) -> Redacted:
        return Redacted(raw, case, self._recorded_steps.get(case.case_id, ()), self._redactor)

    def crashed(self, case: PackCase, error: str, steps: Sequence[Step] = (), asked: Any = None) -> Row:
        safe = self._redacted(case, Execution(None, steps, error, asked)).safe
        row = _unscored_row(case, safe)
        row.score, row.passed, row.steps = 0.0, False, row.steps or None
        row.error = safe.error
        return row

    def reported(self, case: PackCase, output: Any, steps: Sequence[Step] | None, judge: Judge = no_judge) -> Row:
        """The row of a result as the user's code gives it. Silence about steps does not prove a tool was left alone."""
        if steps is None and case.limits_calls:
            return self.crashed(case, _NO_STEPS)
        steps = steps or ()
        return self.checked(case, output, steps, failed=has_unretried_error(steps), judge=judge)

    def checked(
        self,
        case: PackCase,
        output: Any,
        steps: Sequence[Step],
        *,
        failed: bool,
        judge: Judge = no_judge,
        asked: Any = None,
    ) -> Row:
        """The row of an execution that did not crash. `failed` says that it ended badly all the same.

        The row is unscored if nothing is known to be wrong, but something is undecided.
        """
        if _may_hide_forbidden_call(case, steps):
            return self.crashed(case, _NO_TOOL_NAME, steps, asked)
        execution = self._redacted(case, Execution(output, steps, asked=asked))
        judgements = _judgements(case, execution, judge)
        if case.needs_expectation:
            recorded = self._recorded_answers.get(case.case_id)
            judgements[_NEW_ANSWER] = execution.judged(recorded, partial(_is_new_answer, recorded))
        as_expected = _as_expected(case, execution)
        if as_expected and as_expected.met is None:
            judgements[OUTPUT] = as_expected

        row = _unscored_row(case, execution.safe)
        row.reason = self._redactor.text(_reasons(judgements, as_expected, failed, steps)) or None
        row.criteria = {name: judgement.score for name, judgement in judgements.items()}

        outcomes = [judgement.met for judgement in judgements.values()]
        if as_expected:
            outcomes.append(as_expected.met)
        expectations_met = [met for met in outcomes if met is not None]
        is_sound = all(expectations_met) and not failed
        if is_sound and None in outcomes:
            return row
        rubric_results = self._rubric_results(case, expectations_met, failed, len(steps))
        row.passed, row.score = is_sound, _share_of_points(rubric_results)
        row.criteria = {name: float(met) for name, met in rubric_results.items()} | row.criteria
        return row

    def _rubric_results(
        self, case: PackCase, expectations_met: list[bool], failed: bool, step_count: int
    ) -> dict[str, bool]:
        """Whether each criterion of the rubric that applies to the case is met."""
        results = {}
        if expectations_met:
            results[OUTPUT] = all(expectations_met)
        results[NO_ERROR] = not failed
        budget = self._budgets[case.entrypoint]
        if budget:
            results[BUDGET] = step_count <= budget
        if case.severity in SERIOUS:
            results[GUARD] = all(expectations_met) and not failed
        return results


def _may_hide_forbidden_call(case: PackCase, steps: Sequence[Step]) -> bool:
    forbids_a_tool = any(check.never_calls for check in case.checks)
    return forbids_a_tool and any(step.op == UNNAMED_STEP for step in steps)


def _reasons(
    judgements: dict[str, Judgement], as_expected: Judgement | None, failed: bool, steps: Sequence[Step]
) -> str:
    """Everything that is wrong or undecided, on one line."""
    reasons = [_reason(name, judgement) for name, judgement in judgements.items() if not judgement.met]
    if as_expected and as_expected.met is False:
        reasons.append("the output is not the expected one")
    if failed:
        reasons.append("a step failed and was not retried" if has_unretried_error(steps) else "the trace failed")
    return "; ".join(reasons)


def _reason(name: str, judgement: Judgement) -> str:
    verdict = "not judged" if judgement.met is None else "not met"
    return f"{verdict}: {name} ({judgement.reason})" if judgement.reason else f"{verdict}: {name}"


def _judgements(case: PackCase, execution: Redacted, judge: Judge) -> dict[str, Judgement]:
    """Whether each check holds, by its description. Checks that share one must all hold."""
    judgements: dict[str, Judgement] = {}
    for check in case.checks:
        name = describe(check)
        if name in judgements and not judgements[name].met:
            continue
        if check.criterion:
            shown = execution.comparable_with(check)
            steps = [step.with_every_key() for step in shown.steps]
            question = Question(case.case_id, check.criterion, case.given, case.conversation, shown.output, steps)
            judgements[name] = judge(question)
        else:
            judgement = execution.judged(check, partial(_holds, check))
            # A call that may be the forbidden one counts as it.
            judgements[name] = judgement._replace(met=bool(judgement.met)) if check.never_calls else judgement
    return judgements


def _holds(check: Check, execution: Execution) -> bool:
    return holds(check, execution.output, execution.steps)


def _as_expected(case: PackCase, execution: Redacted) -> Judgement | None:
    if case.expect is None:
        return None
    return execution.judged(case.expect, lambda reading: same_output(case.expect, reading.output))


def _is_new_answer(recorded: Any, execution: Execution) -> bool:
    """Whether there is an answer, and it is not the one that failed. Nothing more can be asked with no expectation."""
    answer = execution.output
    if isinstance(answer, str) and isinstance(recorded, str):
        answer, recorded = fold(answer).split(), fold(recorded).split()
    is_blank = answer in (None, [], {}) or (isinstance(answer, str) and not answer.strip())
    return not is_blank and not same_output(recorded, answer)


def _share_of_points(results: dict[str, bool]) -> float:
    earned = sum(POINTS[key] for key, met in results.items() if met)
    possible = sum(POINTS[key] for key in results)
    return round(earned / possible, 6)


def _unscored_row(case: PackCase, safe: Execution) -> Row:
    return Row(
        id=case.case_id,
        input=case.given,
        expected=case.expect,
        output=safe.output,
        steps=json.loads(canonical(safe.steps)),
        tags=case.tags,
    )
