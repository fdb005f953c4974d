"""The result of `qa agreement`."""

from operator import not_
from typing import Literal, get_args

from pydantic import Field

from evalgate.model.result import Result
from evalgate.qa.figures import Figures
from evalgate.validation import Model

MeasurementLevel = Literal["nominal", "ordinal", "interval", "ratio"]
MEASUREMENT_LEVELS: tuple[MeasurementLevel, ...] = get_args(MeasurementLevel)


class Pair(Figures):
    reviewers: tuple[str, str]
    item_count: int
    cohen_kappa: float | None = None
    linear_kappa: float | None = None
    quadratic_kappa: float | None = None


class Intraclass(Figures):
    """One-way, absolute agreement and consistency; each for one reviewer and for the mean of an item's reviewers."""

    icc_1_1: float | None = None
    icc_a_1: float | None = None
    icc_c_1: float | None = None
    icc_1_k: float | None = None
    icc_a_k: float | None = None
    icc_c_k: float | None = None


class Coefficients(Figures):
    item_count: int
    reviewer_count: int
    annotation_count: int
    percent_agreement: float | None = None
    krippendorff_alpha: float | None = None
    cohen_kappa: float | None = None
    linear_kappa: float | None = None
    quadratic_kappa: float | None = None
    fleiss_kappa: float | None = None
    gwet_ac1: float | None = None


class CriterionAgreement(Coefficients):
    level: MeasurementLevel = "nominal"
    # The items with two labels or more, on which the coefficients rest.
    shared_item_count: int = 0
    icc: Intraclass | None = None
    pairs: list[Pair] | None = None
    mean_by_reviewer: dict[str, float | None] | None = None


class ReviewerAgreement(Figures):
    total_annotations: int
    agreement_rate: float | None = None
    alpha_with_peers: float | None = None
    consistency: float | None = None


class Dispute(Model):
    item_id: str
    criterion_id: str
    # 1 is as far apart as labels drawn at random.
    disagreement: float
    labels: dict[str, str]
    input: str = Field(default="", exclude_if=not_)
    output: str = Field(default="", exclude_if=not_)


class Agreement(Coefficients, Result):
    """The coefficients are means over the criteria: pooling would count the gaps between criteria as agreement."""

    kind: Literal["agreement"] = "agreement"
    adjudication_rate: float | None = None
    per_criterion: dict[str, CriterionAgreement]
    per_reviewer: dict[str, ReviewerAgreement]
    disputed_count: int
    needs_adjudication: list[Dispute]
    limitations: list[str]
