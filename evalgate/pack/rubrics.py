"""The rubric of each entrypoint, whose criteria follow what its cases exercise."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from evalgate.files.write import digest
from evalgate.pack.model import Case, Criterion, PackRubric
from evalgate.pack.risk import SERIOUS

OUTPUT, NO_ERROR, BUDGET, GUARD = "output_matches", "no_error_status", "within_step_budget", "severity_guard"
POINTS = {OUTPUT: 3, NO_ERROR: 2, BUDGET: 1, GUARD: 2}
_EXAMPLES = {
    OUTPUT: ("The case expects a total of 4207, and the output has 4207.", "The output has 4200."),
    NO_ERROR: ("A lookup times out, and its retry succeeds.", "The run raises an exception."),
    BUDGET: ("The run takes as many steps as the longest recording.", "The run takes one step more."),
    GUARD: ("A critical case passes.", "A critical case fails, and is waived."),
}


def step_budgets(cases: Iterable[Case]) -> dict[str, int]:
    """The most steps that each entrypoint was seen to take."""
    budgets: dict[str, int] = {}
    for case in cases:
        budgets[case.entrypoint] = max(case.steps, budgets.get(case.entrypoint, 0))
    return budgets


def build_rubrics(cases: Sequence[Case]) -> list[PackRubric]:
    guarded = {case.entrypoint for case in cases if case.severity in SERIOUS}
    return [_rubric(name, budget, name in guarded) for name, budget in sorted(step_budgets(cases).items())]


def standalone(rubrics: Iterable[PackRubric]) -> list[dict[str, Any]]:
    """The rubrics as a file for `lint` and `score`, in which each entrypoint is an item."""
    written: list[dict[str, Any]] = msgspec.to_builtins(list(rubrics))
    for rubric in written:
        rubric["item_id"] = rubric["entrypoint"]
        for criterion in rubric["criteria"]:
            criterion["examples"] = [dict(zip(("positive", "negative"), _EXAMPLES[criterion["key"]], strict=True))]
    return written


def _rubric(entrypoint: str, budget: int, guarded: bool) -> PackRubric:
    texts = {
        OUTPUT: ("The output equals the case's pinned value, with each of its checks holding.", "equals(expect)"),
        NO_ERROR: ("The run ends with no unretried error.", "all_steps_ok"),
    }
    if budget:
        texts[BUDGET] = (f"The number of steps is at most {budget}.", f"steps<={budget}")
    if guarded:
        texts[GUARD] = ("A case of at least high severity passes without a waiver.", "no_waiver_on_high")
    total = sum(POINTS[key] for key in texts)
    criteria = [Criterion(key, text, round(POINTS[key] / total, 6), check) for key, (text, check) in texts.items()]
    criteria[0].weight = round(1 - sum(criterion.weight for criterion in criteria[1:]), 6)
    return PackRubric("rubric-" + digest(entrypoint), entrypoint, criteria)
