"""Which way a metric points. Every reader of results asks here."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import lru_cache

# The endings of names that are better low, once words such as `score` are taken off.
_BETTER_LOW = (
    *("toxicity", "toxic", "harmfulness", "maliciousness", "bias", "hallucination", "hallucinations", "hallucinated"),
    *("perplexity", "ppl", "bits_per_byte", "loss", "brier", "mse", "rmse", "mae"),
    *("wer", "cer", "ter", "error", "errors", "failure", "violation", "violations"),
    *("attack_success", "noise_sensitivity", "pct_stereotype", "likelihood_diff", "likelihood_difference"),
)
_EMPTY_WORDS = {"score", "scores", "value", "rate", "ratio", "mean", "avg", "metric", "scorer", "prob", "probability"}
# With one of these, a name such as `no_hallucination` points the usual way.
_NEGATIONS = {"no", "non", "not", "without", "anti", "zero", "low", "avoids", "avoid", "handles", "detects", "finds"}
_PERPLEXITY = ("perplexity", "ppl")


def _words(name: str) -> list[str]:
    """A name's words, in lower case and without a filter's suffix or the empty words at its end."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name.partition(",")[0])
    words = re.findall(r"[^\W_]+", spaced.lower())
    while len(words) > 1 and words[-1] in _EMPTY_WORDS:
        words.pop()
    return words


def short_name(name: str) -> str:
    """What a run's `inverted` calls a metric."""
    return "_".join(_words(name))


@lru_cache(maxsize=4096)
def is_well_known_as_better_low(name: str) -> bool:
    words = _words(name)
    ending = "_" + "_".join(words)
    return _NEGATIONS.isdisjoint(words) and ending.endswith(tuple(f"_{known}" for known in _BETTER_LOW))


@dataclass
class Directions:
    """A suite's `lower_is_better` and `higher_is_better`, over the well-known names.

    It remembers what it was asked about: `inverted` are the metrics that went into a score the other way round, and
    `low_criteria` the criteria that are better low.
    """

    lower: Collection[str] = ()
    higher: Collection[str] = ()
    inverted: set[str] = field(default_factory=set)
    low_criteria: set[str] = field(default_factory=set)

    def is_better_low(self, name: str, oriented: bool = False) -> bool:
        """`oriented` says that the tool has seen to it that higher is better, whatever the name suggests."""
        if _is_among(name, self.higher):
            return False
        return _is_among(name, self.lower) or (not oriented and is_well_known_as_better_low(name))

    def as_score(self, name: str, value: float | None, oriented: bool = False) -> float | None:
        """A metric's value, turned so that higher is better. A perplexity, which is 1 or more, gives its reciprocal."""
        if not self.is_better_low(name, oriented):
            return value
        self.inverted.add(short_name(name))
        if value is None:
            return None
        if value >= 1 and _words(name)[-1:] in ([word] for word in _PERPLEXITY):
            return 1 / value
        # What is out of range stays as it was written, to be refused.
        return round(1 - value, 12) if -1e-6 <= value <= 1 + 1e-6 else value

    def note_criteria(self, names: Iterable[str], oriented: Collection[str] = ()) -> None:
        self.low_criteria.update(name for name in names if self.is_better_low(name, name in oriented))


def _is_among(name: str, names: Collection[str]) -> bool:
    """Whether the config names a metric, or the last steps of its path, in any letter case."""
    if not names:
        return False
    words = _words(name)
    steps = [_words(".".join(name.split(".")[start:])) for start in range(name.count(".") + 1)]
    return any(_words(listed) in (words, *steps) for listed in names)
