"""The result of `qa judge-calibrate`."""

from typing import Literal, get_args

from pydantic import Field

from evalgate.model.label import DEFAULT_CRITERION
from evalgate.model.result import Result
from evalgate.qa.figures import Figures
from evalgate.text import quote
from evalgate.validation import Model

DEFAULT_PROMPT = "default"

# How the items with gold were chosen.
GoldSample = Literal["random", "by-class"]
GOLD_SAMPLES: tuple[GoldSample, ...] = get_args(GoldSample)


class Accuracy(Figures):
    gold_count: int
    null_count: int
    # A null verdict is wrong here, and left out of the next two.
    accuracy: float | None = None
    accuracy_when_scored: float | None = None
    cohen_kappa: float | None = None


class PassRate(Figures):
    method: Literal["prediction-powered", "rogan-gladen"]
    judge: float | None = None
    human: float | None = None
    corrected: float | None = None


class Confusion(Model):
    tp: int
    fp: int
    fn: int
    tn: int


class GoldComparison(Accuracy):
    """One judge, with one prompt, on one criterion."""

    judge_id: str
    prompt_version: str
    criterion_id: str
    verdict_count: int
    # `gold_count` counts verdicts, of which an item can have several.
    gold_item_count: int = 0
    pass_threshold: float | None
    sensitivity: float | None = None
    specificity: float | None = None
    confusion: Confusion | None = None
    recall_by_label: dict[str, float] = Field(default_factory=dict)
    pearson: float | None = None
    spearman: float | None = None
    kendall_tau_b: float | None = None
    mean_bias: float | None = None
    mae: float | None = None
    by_order: dict[str, Accuracy] = Field(default_factory=dict)
    position_consistency: float | None = None
    first_position_rate: float | None = None
    pass_rate: PassRate | None = None

    @property
    def name(self) -> str:
        name = quote(self.judge_id)
        if self.prompt_version != DEFAULT_PROMPT:
            name += f" with prompt {quote(self.prompt_version)}"
        if self.criterion_id != DEFAULT_CRITERION:
            name += f" on {quote(self.criterion_id)}"
        return name


class JudgeCalibration(Figures, Result):
    kind: Literal["judge_calibration"] = "judge_calibration"
    item_count: int
    judge_count: int
    pairwise_agreement: dict[str, float | None] = {}
    per_criterion_disagreement: dict[str, float | None] = {}
    variance_by_judge: dict[str, float | None]
    prompt_sensitivity: dict[str, float | None] = {}
    unstable_criteria: list[str] = []
    against_gold: list[GoldComparison] = []
    limitations: list[str]
