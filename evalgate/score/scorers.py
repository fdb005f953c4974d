"""Scorers of one prediction, each from 0 to 1."""

from collections import Counter
from collections.abc import Callable, Iterable
from math import fsum, isfinite
from typing import Any, NamedTuple

from rapidfuzz.distance import LCSseq

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.write import canonical
from evalgate.score import answers, guards, numbers
from evalgate.text import quote, words

DEFAULT_SCORERS = ("normalized_exact", "token_f1", "rouge_l")
REGEX_SECONDS = 2
MAX_WORD_PAIRS = 10**11


class Pair:
    """A prediction and the references that are not blank. Its words are found once, for every scorer."""

    __slots__ = ("_words", "prediction", "reference", "references")

    def __init__(self, prediction: Any, reference: Any) -> None:
        self.prediction, self.reference = _text(prediction), reference
        given = map(_text, reference) if isinstance(reference, list | tuple) else (_text(reference),)
        self.references = [text for text in given if text and not text.isspace()]
        self._words: tuple[list[str], list[list[str]]] | None = None

    def best_f1(self, shared: Callable[[list[str], list[str]], int]) -> float:
        if self._words is None:
            self._words = words(self.prediction), [words(reference) for reference in self.references]
        predicted, references = self._words
        best = 0.0
        for wanted in references if predicted else ():
            best = max(best, 2 * shared(predicted, wanted) / (len(predicted) + len(wanted)))
        return best


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return ""
    return values.to_text(value) if isinstance(value, int | float) else canonical(value).decode()


def _shared_words(predicted: list[str], wanted: list[str]) -> int:
    """`Counter & Counter` says the same, in twice the time."""
    unmatched, shared = dict(Counter(predicted)), 0
    for word in wanted:
        if left := unmatched.get(word):
            unmatched[word] = left - 1
            shared += 1
    return shared


def _words_in_order(predicted: list[str], wanted: list[str]) -> int:
    if len(predicted) * len(wanted) > MAX_WORD_PAIRS:
        cause = f"`rouge_l` would compare {len(predicted):,} words with {len(wanted):,}"
        raise EvalgateError(cause, f"Use `token_f1`, or keep the product of the two within {MAX_WORD_PAIRS:,}")
    return LCSseq.similarity(predicted, wanted)


def _regex(pair: Pair) -> bool:
    import regex

    for pattern in pair.references:
        try:
            if regex.search(pattern, pair.prediction, timeout=REGEX_SECONDS):
                return True
        except regex.error as error:
            raise EvalgateError(f"{quote(pattern)} is not a regular expression ({error})", "Correct it") from None
        except TimeoutError:
            cause = f"the pattern {quote(pattern)} ran for over {REGEX_SECONDS} seconds"
            raise EvalgateError(cause, "Remove the repetition inside a repetition") from None
    return False


def _numeric(pair: Pair) -> bool:
    wanted = [number for number in map(numbers.last_number, pair.references) if number is not None]
    if pair.references and not wanted:
        raise EvalgateError(f"the reference {quote(pair.reference)} holds no number", "Use `numeric` only on numbers")
    given = numbers.last_number(pair.prediction)
    return given is not None and any(numbers.same_number(given, number) for number in wanted)


def _json_match(pair: Pair) -> bool:
    from evalgate.model.trace import same_json

    if isinstance(pair.reference, list | tuple):
        # A list is the array to expect, or alternatives. A bare number or word in it is only ever an element.
        members = [
            answers.parse_json(m) if isinstance(m, str) else m
            for m in pair.reference
            if isinstance(m, str | dict | list)
        ]
        wanted = [list(pair.reference), *members] if pair.reference else []
    else:
        wanted = [answers.parse_json(reference) for reference in pair.references]
        if answers.NOT_JSON in wanted:
            raise EvalgateError(f"the reference {quote(pair.reference)} is not JSON", "Write it as JSON")
    given = answers.parse_json(pair.prediction)
    return given is not answers.NOT_JSON and any(same_json(value, given) for value in wanted)


class Scorer(NamedTuple):
    score: Callable[[Pair], float]
    needs_reference: bool = True


SCORERS = {
    "exact": Scorer(lambda pair: pair.prediction in pair.references),
    "normalized_exact": Scorer(lambda pair: answers.matches(pair.prediction, pair.references, str.__eq__)),
    "contains": Scorer(lambda pair: answers.matches(pair.prediction, pair.references, str.__contains__)),
    "token_f1": Scorer(lambda pair: pair.best_f1(_shared_words)),
    "rouge_l": Scorer(lambda pair: pair.best_f1(_words_in_order)),
    "regex": Scorer(_regex),
    "numeric": Scorer(_numeric),
    "json_match": Scorer(_json_match),
    "json_valid": Scorer(lambda pair: answers.parse_json(pair.prediction) is not answers.NOT_JSON, False),
    "nonempty": Scorer(lambda pair: bool(pair.prediction.strip().strip("\u200b\u200c\u200d\u2060\ufeff \n")), False),
    "no_refusal": Scorer(lambda pair: not guards.refuses(pair.prediction), False),
    "no_placeholder": Scorer(lambda pair: not guards.has_placeholder(pair.prediction), False),
}


def choose(names: Iterable[str] | None) -> dict[str, Scorer]:
    """The named scorers, or the defaults. One string may list several, with commas."""
    chosen = {}
    for name in values.to_texts(names.lower()) if isinstance(names, str) else names or ():
        if name not in SCORERS:
            raise EvalgateError(f"there is no scorer {quote(name)}", suggest(name, SCORERS))
        chosen[name] = SCORERS[name]
    return chosen or {name: SCORERS[name] for name in DEFAULT_SCORERS}


def apply(scorers: dict[str, Scorer], pair: Pair) -> dict[str, float]:
    scores = {name: float(scorer.score(pair)) for name, scorer in scorers.items()}
    scores["mean"] = fsum(scores.values()) / len(scores)
    return scores


def score_pair(prediction: Any, reference: Any = None, scorers: Iterable[str] | None = None) -> dict[str, float]:
    """Each scorer's value and their `mean`. Of a list of references, the best match counts."""
    return apply(choose(scorers), Pair(prediction, reference))
