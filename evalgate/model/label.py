"""A label: what one reviewer or judge gave one output on one criterion. `score` and all of `qa` read this model."""

from functools import lru_cache
from typing import Any

from evalgate.files import values
from evalgate.text import fold
from evalgate.validation import Id, RowModel

DEFAULT_CRITERION = "__default__"
# A figure from fewer labelled items than this is too rough to meet a floor.
FEWEST_ITEMS = 30

ITEM_NAMES = ("item_id", "output_id", "response_id", "case_id", "id", "item", "task_id", "sample_id", "example_id")
PERSON_NAMES = (
    *("reviewer_id", "annotator_id", "rater_id", "worker_id", "coder_id"),
    *("reviewer", "annotator", "rater", "worker", "coder", "labeler"),
    *("reviewer_name", "annotator_name", "rater_name", "labeler_id", "labeller", "annotated_by", "labeled_by"),
)
JUDGE_NAMES = ("judge_id", "judge", "judge_model", "grader")
# A reviewer with such a name is the gold.
GOLD_AUTHORS = ("gold", "ground_truth", "ground truth")
RATING_NAMES = ("label", "rating", "verdict", "grade")

# Every name of each field. Where a row has several, the first that has a value counts.
FIELD_NAMES: dict[str, tuple[str, ...]] = {
    "output_id": ("output_id", "response_id"),
    "item_id": ("item_id", "prompt_id", "case_id"),
    "criterion_id": ("criterion_id", "criterion", "dimension", "aspect"),
    "reviewer_id": (*PERSON_NAMES, *JUDGE_NAMES),
    "judge_id": (*JUDGE_NAMES, "reviewer_id"),
    "score": ("score", "value", "criteria_met", "met", *RATING_NAMES, "judge_score", "judge_label", "passed"),
    "gold_score": (
        *("gold_score", "gold_label", "consensus_score", "gold"),
        *("human_score", "human_label", "human", "ground_truth"),
    ),
    "applicable": ("applicable",),
    "adjudicated": ("adjudicated",),
    "rationale": ("rationale", "explanation"),
    "trial": ("trial",),
    "batch_id": ("batch_id", "batch", "window", "round", "week", "period", "trial"),
    "timestamp": ("timestamp", "date", "created_at", "time"),
    "item_group": ("item_group",),
    "prompt_version": ("prompt_version",),
    "order": ("order",),
    "input": ("input", "prompt", "question"),
    "output": ("output", "response", "completion", "answer", "text"),
}

# Words for a verdict, with 1 for those that pass.
VERDICTS = {word: float(passes) for word, passes in values.BOOLEANS.items()}
VERDICTS |= dict.fromkeys(("correct", "accept", "met"), 1.0)
VERDICTS |= dict.fromkeys(("incorrect", "reject", "unmet", "not met"), 0.0)

# Above this, sums of squares overflow.
_LARGEST_NUMBER = 1e50


class Label(RowModel):
    """The fields of a label, with their types. `importers.labels` validates each as a column."""

    output_id: Id | None = None
    # What the output answers. Either id stands in for the other.
    item_id: Id | None = None
    criterion_id: Id | None = None
    reviewer_id: Id | None = None
    judge_id: Id | None = None
    # As written: a number, a verdict, the name of a level or a category.
    score: Any = None
    gold_score: Any = None
    applicable: bool | None = None
    adjudicated: bool | None = None
    rationale: str | None = None
    # Which run of the output was labelled.
    trial: int | None = None
    # When it was labelled.
    batch_id: Id | None = None
    timestamp: Id | None = None
    # Items that rise and fall together, such as the outputs for one prompt.
    item_group: Id | None = None
    # The judge's prompt, and the order in which it was shown two outputs.
    prompt_version: Id | None = None
    order: Id | None = None
    # What was labelled, for whoever settles a dispute.
    input: Any = None
    output: Any = None


def read_label(written: Any) -> float | str | None:
    """A score as a number, as plain text, or as None if it is blank.

    `none` stays text, since it is a blank among numbers but a label beside `minor` and `major`.
    """
    if written is None:
        return None
    try:
        number = values.to_number(written)
    except ValueError:
        text = plain_text(written) if isinstance(written, str) else str(written)
        is_blank = text == "nan" or (text != "none" and values.is_blank(text))
        return None if is_blank else text
    # Adding zero turns -0.0 into 0.0.
    return number + 0.0 if abs(number) < _LARGEST_NUMBER else str(number)


@lru_cache(maxsize=4096)
def plain_text(text: str) -> str:
    """Text without its letter case, extra spaces or a final full stop."""
    return " ".join(fold(text).split()).removesuffix(".")
