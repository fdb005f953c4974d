"""What the reruns of a suite gave, as the evidence holds it."""

from typing import Annotated, Literal

from pydantic import Field

from evalgate.model.columns import StoredRun
from evalgate.validation import Amount, Model, Sparse

Count = Annotated[int, Field(ge=0)]


class Round(Sparse):
    """Fresh trials, under the ids of this change. `base` is None where only the change was run."""

    head: StoredRun
    base: StoredRun | None = None


class Spent(Model):
    """Beyond the one run of the change. `calls` are of the command; `cost` is null unless the results give one."""

    trials: Count = 0
    calls: Count = 0
    seconds: Amount = 0
    cost: Amount | None = None


class Reruns(Sparse):
    """`stopped` says what ended them before the doubt was settled, and `problem` what went wrong, if anything did."""

    is_judged: bool = False  # false where an acceptance made them needless
    rounds: list[Round] = []
    spent: Spent = Spent()
    stopped: Literal["cap", "failed"] | None = None
    problem: str | None = None
    base_problem: str | None = None  # why the base commit's trials cannot be had, or trusted
    # The files that say what to install, where the change edits them. The base ran with what the change installed.
    environment: list[str] = []
    base_is_baseline: bool = False  # there was no baseline, so the base commit was run in full
