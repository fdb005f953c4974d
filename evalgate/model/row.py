"""The row that every kind of result file becomes."""

from typing import Annotated, Any, ClassVar

from evalgate.files.scores import ReadBy, to_amount, to_criteria, to_score, to_verdict
from evalgate.validation import Amount, Fraction, Id, Names, RowModel, Sparse

PASS_THRESHOLD = 0.75


class Row(RowModel, Sparse):
    """One trial of one case.

    With `error` the case crashed, and so failed. With none of `score`, `passed` and `error` it is unscored, as after
    a grader outage. Without `passed` it passes at the suite's threshold.
    """

    ALIASES: ClassVar[dict[str, str]] = {
        "case_id": "id",
        "output_id": "id",
        "item_id": "id",
        "pass": "passed",
        "success": "passed",
        "reference": "expected",
        "prediction": "output",
        "explanation": "reason",
        "rationale": "reason",
    }

    id: Id
    trial: int | None = None
    score: Annotated[Fraction | None, ReadBy(to_score)] = None
    passed: Annotated[bool | None, ReadBy(to_verdict)] = None
    error: str | None = None
    input: Any = None
    expected: Any = None
    output: Any = None
    steps: Any = None
    reason: Any = None  # why it was judged as it was: the judge's explanation, or the check that it did not meet
    latency: Annotated[Amount | None, ReadBy(to_amount)] = None  # seconds
    cost: Annotated[Amount | None, ReadBy(to_amount)] = None
    tags: Names = ()
    group: Id | None = None
    # What was measured. Files that have the same case for different ones are not pooled.
    model: Any = None
    task: Any = None
    # What to call the case when asking its harness to run it again, where that is not the id.
    harness_name: Id | None = None
    cached: Any = None
    flaky: Any = None  # true if its author knows that it fails now and then
    # Each criterion's or scorer's own score; null where it does not apply.
    criteria: Annotated[dict[str, Fraction | None] | None, ReadBy(to_criteria)] = None

    @property
    def is_cached(self) -> bool:
        """Whether the reply came from a cache. A number in that field may as well be a count of tokens."""
        return self.cached is True or (isinstance(self.cached, str) and self.cached.lower() in ("true", "yes"))
