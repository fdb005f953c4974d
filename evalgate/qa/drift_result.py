"""The result of `qa drift`. It has EvalKit's keys, and more."""

from typing import Literal, get_args

from evalgate.model.result import Level, OwnText, Result
from evalgate.qa.figures import Figures
from evalgate.validation import Model

# The most serious first.
Status = Literal["warning", "inconclusive", "stable"]
STATUSES: tuple[Status, ...] = get_args(Status)
# What a label is compared with.
Reference = Literal["gold", "peers"]


class Change(Figures):
    """The batches from `began_at` to `to_batch`, compared with those before. Without a warning, the likeliest such."""

    status: Status = "inconclusive"
    # Why the status is `inconclusive`.
    reason: OwnText | None = None
    p_value: float | None = None
    reference: Reference | None = None
    from_batch: str | None = None
    began_at: str | None = None
    to_batch: str | None = None
    mean_score_delta: float | None = None


class ReviewerChange(Change):
    drift_score: float | None = None
    bias_delta: float | None = None
    error_delta: float | None = None
    gold_error_delta: float | None = None
    # Set if the change is clearest on one criterion alone.
    criterion_id: str | None = None
    recommendation: OwnText = ""


class BatchFigures(Model):
    batch_id: str
    count: int
    mean_score: float | None
    bias: float | None
    error: float | None


class ReviewerDrift(ReviewerChange):
    timeline: list[BatchFigures]


class CriterionDrift(Change):
    instability_score: float | None = None
    spread_delta: float | None = None


class ReviewerWarning(ReviewerChange):
    type: Literal["reviewer_drift"] = "reviewer_drift"
    id: str


class CriterionWarning(CriterionDrift):
    type: Literal["criterion_instability"] = "criterion_instability"
    id: str


class Drift(Result):
    kind: Literal["drift"] = "drift"
    batches: list[str]
    reviewer_drift: dict[str, ReviewerDrift]
    criterion_instability: dict[str, CriterionDrift]
    # Reviewers come before criteria, whose errors they may explain.
    batch_warnings: list[ReviewerWarning | CriterionWarning]
    limitations: list[str]

    @property
    def level(self) -> Level:
        return "warn" if self.batch_warnings or not self.tested_reviewers() else "pass"

    def tested_reviewers(self) -> list[str]:
        return [name for name, reviewer in self.reviewer_drift.items() if reviewer.p_value is not None]

    def doubtful_reviewers(self) -> list[str]:
        """Those who were tested, and show a change that may be variation between batches, or not theirs alone."""
        return [name for name in self.tested_reviewers() if self.reviewer_drift[name].status == "inconclusive"]

    def unchecked_lately(self) -> list[str]:
        """The reviewers who were tested, but not on their latest batch."""
        return [name for name in self.tested_reviewers() if self.reviewer_drift[name].timeline[-1].error is None]
