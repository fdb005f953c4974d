"""Scorers of one prediction, each from 0 to 1."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cached_property
from math import fsum, isfinite
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.write import canonical
from evalgate.score import answers, guards, numbers
from evalgate.score.marked import answer_number
from evalgate.text import quote, words

DEFAULT_SCORERS = ("normalized_exact", "token_f1", "rouge_l")
REGEX_SECONDS = 2
MAX_WORD_PAIRS = 10**11
_INVISIBLE = "\u200b\u200c\u200d\u2060\ufeff \n"


class Pair:
    """A prediction and its reference. `references` has the text of each one that is not blank."""

    def __init__(self, prediction: Any, reference: Any) -> None:
        self.prediction = _text(prediction)
        self.reference = reference
        alternatives = reference if isinstance(reference, list | tuple) else [reference]
        self.references = [text for text in map(_text, alternatives) if text.strip()]

    @cached_property
    def words(self) -> tuple[list[str], list[list[str]]]:
        """The words of the prediction, and of each reference."""
        return words(self.prediction), [words(reference) for reference in self.references]


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and not isfinite(value)):
        return ""
    return values.to_text(value) if isinstance(value, int | float) else canonical(value).decode()


def _best_f1(pair: Pair, count_shared: Callable[[list[str], list[str]], int]) -> float:
    """The F1 of the prediction's words and those of the closest reference."""
    predicted, references = pair.words
    if not predicted:
        return 0.0
    best = 0.0
    for wanted in references:
        best = max(best, 2 * count_shared(predicted, wanted) / (len(predicted) + len(wanted)))
    return best


def _shared_words(predicted: list[str], wanted: list[str]) -> int:
    """How many words the two have in common. `Counter & Counter` takes twice the time."""
    unmatched, shared = dict(Counter(predicted)), 0
    for word in wanted:
        left = unmatched.get(word)
        if left:
            unmatched[word] = left - 1
            shared += 1
    return shared


def _words_in_order(predicted: list[str], wanted: list[str]) -> int:
    """The length of the longest common subsequence."""
    # The hooks load the scorers to compile a pack's checks, and seldom need this one.
    from rapidfuzz.distance import LCSseq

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
    wanted = [number for number in map(answer_number, pair.references) if number is not None]
    if pair.references and not wanted:
        raise EvalgateError(f"the reference {quote(pair.reference)} holds no number", "Use `numeric` only on numbers")
    answer = answer_number(pair.prediction)
    return answer is not None and any(numbers.same_number(answer, number) for number in wanted)


def _json_match(pair: Pair) -> bool:
    from evalgate.model.json_values import same_json

    wanted = _json_references(pair)
    answer = answers.parse_json(pair.prediction)
    return answer is not answers.NOT_JSON and any(same_json(value, answer) for value in wanted)


def _json_references(pair: Pair) -> list[Any]:
    """The JSON values that would match."""
    if not isinstance(pair.reference, list | tuple):
        parsed = [answers.parse_json(reference) for reference in pair.references]
        if answers.NOT_JSON in parsed:
            raise EvalgateError(f"the reference {quote(pair.reference)} is not JSON", "Write it as JSON")
        return parsed
    # A list is the array to expect, or alternatives. A bare number or word in it is only ever an element.
    wanted: list[Any] = [list(pair.reference)] if pair.reference else []
    for member in pair.reference:
        if isinstance(member, str):
            wanted.append(answers.parse_json(member))
        elif isinstance(member, dict | list):
            wanted.append(member)
    return wanted


def _nonempty(pair: Pair) -> bool:
    return bool(pair.prediction.strip().strip(_INVISIBLE))


class Scorer(NamedTuple):
    score: Callable[[Pair], float]
    needs_reference: bool = True


SCORERS = {
    "exact": Scorer(lambda pair: pair.prediction in pair.references),
    "normalized_exact": Scorer(lambda pair: answers.matches(pair.prediction, pair.references, str.__eq__)),
    "contains": Scorer(lambda pair: answers.matches(pair.prediction, pair.references, str.__contains__)),
    "token_f1": Scorer(lambda pair: _best_f1(pair, _shared_words)),
    "rouge_l": Scorer(lambda pair: _best_f1(pair, _words_in_order)),
    "regex": Scorer(_regex),
    "numeric": Scorer(_numeric),
    "json_match": Scorer(_json_match),
    "json_valid": Scorer(
        lambda pair: answers.parse_json(pair.prediction) is not answers.NOT_JSON, needs_reference=False
    ),
    "nonempty": Scorer(_nonempty, needs_reference=False),
    "no_refusal": Scorer(lambda pair: not guards.refuses(pair.prediction), needs_reference=False),
    "no_placeholder": Scorer(lambda pair: not guards.has_placeholder(pair.prediction), needs_reference=False),
}


def choose(names: Iterable[str] | None) -> dict[str, Scorer]:
    """The named scorers, or the defaults. One string may list several, with commas."""
    if isinstance(names, str):
        names = values.to_texts(names.lower())
    chosen = {}
    for name in names or ():
        if name not in SCORERS:
            raise EvalgateError(f"there is no scorer {quote(name)}", suggest(name, SCORERS))
        chosen[name] = SCORERS[name]
    return chosen or {name: SCORERS[name] for name in DEFAULT_SCORERS}


def apply(scorers: dict[str, Scorer], pair: Pair) -> dict[str, float]:
    """Each scorer's value, and their `mean`."""
    scores = {name: float(scorer.score(pair)) for name, scorer in scorers.items()}
    scores["mean"] = fsum(scores.values()) / len(scores)
    return scores


def normalize(text: str) -> str:
    """The words that `token_f1` and `rouge_l` compare: folded, without punctuation, and one space apart."""
    return " ".join(words(text))


def score_pair(prediction: Any, reference: Any = None, scorers: Iterable[str] | None = None) -> dict[str, float]:
    """Each scorer's value and their `mean`. Of a list of references, the best match counts."""
    return apply(choose(scorers), Pair(prediction, reference))
