"""The rubric of each entrypoint, whose criteria follow what its cases exercise."""

from collections.abc import Iterable, Sequence

from evalgate.files.source import Record
from evalgate.files.write import digest
from evalgate.pack.model import PackCase, PackCriterion, PackRubric
from evalgate.pack.risk import SERIOUS

OUTPUT, NO_ERROR, BUDGET, GUARD = "output_matches", "no_error_status", "within_step_budget", "severity_guard"
POINTS = {OUTPUT: 3, NO_ERROR: 2, BUDGET: 1, GUARD: 2}
_EXAMPLES = {
    OUTPUT: ("The case expects a total of 4207, and the output has 4207.", "The output has 4200."),
    NO_ERROR: ("A lookup times out, and its retry succeeds.", "The run raises an exception."),
    BUDGET: ("The run takes as many steps as the longest recording.", "The run takes one step more."),
    GUARD: ("A critical case passes.", "A critical case fails, and is waived."),
}


def step_budgets(cases: Iterable[PackCase]) -> dict[str, int]:
    """The most steps that each entrypoint was seen to take."""
    budgets: dict[str, int] = {}
    for case in cases:
        budgets[case.entrypoint] = max(case.steps, budgets.get(case.entrypoint, 0))
    return budgets


def build_rubrics(cases: Sequence[PackCase]) -> list[PackRubric]:
    guarded = {case.entrypoint for case in cases if case.severity in SERIOUS}
    budgets = step_budgets(cases)
    return [_rubric(entrypoint, budgets[entrypoint], entrypoint in guarded) for entrypoint in sorted(budgets)]


def standalone(rubric: PackRubric) -> Record:
    """The rubric as a record of a file for `lint` and `score`, in which each entrypoint is an item."""
    record = rubric.model_dump()
    record["item_id"] = rubric.entrypoint
    for criterion in record["criteria"]:
        positive, negative = _EXAMPLES[criterion["key"]]
        criterion["examples"] = [{"positive": positive, "negative": negative}]
    return record


def _rubric(entrypoint: str, budget: int, guarded: bool) -> PackRubric:
    wordings = {
        OUTPUT: ("The output equals the case's pinned value, with each of its checks holding.", "equals(expect)"),
        NO_ERROR: ("The run ends with no unretried error.", "all_steps_ok"),
    }
    if budget:
        wordings[BUDGET] = (f"The number of steps is at most {budget}.", f"steps<={budget}")
    if guarded:
        wordings[GUARD] = ("A case of at least high severity passes without a waiver.", "no_waiver_on_high")
    total = sum(POINTS[key] for key in wordings)
    criteria = []
    for key, (description, check) in wordings.items():
        weight = round(POINTS[key] / total, 6)
        criteria.append(PackCriterion(key=key, description=description, weight=weight, check=check))
    # The first takes up the rounding, so that the weights sum to 1.
    criteria[0].weight = round(1 - sum(criterion.weight for criterion in criteria[1:]), 6)
    return PackRubric(rubric_id="rubric-" + digest(entrypoint), entrypoint=entrypoint, criteria=criteria)
