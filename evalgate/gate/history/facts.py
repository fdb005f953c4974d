"""What a verdict says about the history that its baseline came from."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from evalgate.model.result import OwnText
from evalgate.text import count, quote, quote_some
from evalgate.validation import Model, Sparse

Commit = Annotated[OwnText, Field(pattern="^[0-9a-f]{40,64}$")]
Direction = Literal["better", "worse"]


def short(commit: str) -> str:
    return commit[:7]


class Recorded(Model):
    """One record: the commit that it measured, and when."""

    commit: Commit
    date: datetime


class Decay(Model):
    """The default branch is beyond noise below a level that it held, and no acceptance says why.

    `level` is the last record at that level, and `commits` are where it fell, the largest fall first. It is the
    provider's drift if it fell between two runs of one commit.
    """

    measure: str
    before: float
    after: float
    p_value: float | None
    level: OwnText
    commits: list[Commit]
    cases: list[str]
    is_drift: bool = False

    def describe(self) -> str:
        spec = ".0%" if self.measure == "the pass rate" else ".3g"
        moved = f"{self.measure} went from {self.before:{spec}} to {self.after:{spec}}"
        commits = list(map(short, self.commits))
        if self.is_drift:
            return f"{moved} with no new commit after {quote(commits[0])}, which is the provider's drift"
        return f"{moved}, at {count(len(commits), 'commit')}: {quote_some(commits, 30)}"


class Restart(Sparse):
    """Where the default branch changed, so that some cases' earlier trials no longer count."""

    commit: Commit
    direction: Direction
    cases: int
    were_failing: list[str] = []  # the cases that nearly always failed until it got better


class HistoryFacts(Sparse):
    """`tip` is the commit of the history's branch that was read; None if there is no such branch."""

    tip: Commit | None = None
    records: list[Recorded] = []  # those pooled, the newest first
    commits_behind: int = 0  # from the newest record to the base commit
    days_behind: int = 0
    restarts: list[Restart] = []  # the newest first
    # The cases that have just begun to fail on the default branch, too lately to tell whether they broke there.
    unsettled: list[str] = []
    # The cases that have just begun to pass there, too lately to drop their failures, each with its passes since.
    mending: dict[str, Annotated[int, Field(ge=1)]] = {}
    decay: Decay | None = None
    lacks_acceptance: bool = False  # the base commit accepts a change that no record shows yet
    could_not_fetch: bool = False
