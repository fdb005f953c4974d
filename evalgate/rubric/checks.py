"""Lint checks of a rubric's structure: weights, examples, repeats and scales."""

import re
from collections.abc import Iterator
from functools import lru_cache
from math import fsum

from evalgate.files.values import is_blank
from evalgate.rubric import scales
from evalgate.rubric.entries import Entry, Problem
from evalgate.rubric.finding import Severity
from evalgate.rubric.formats import Draft
from evalgate.rubric.schemas import EVALKIT_ROW
from evalgate.rubric.sentences import FILLER
from evalgate.text import fold, quote, quote_some, words

_TOLERANCE = 0.001
_MOST_LEVELS = 10
_NEAR_WORDS = range(6, 60)
_SAME_MEANING = {
    **dict.fromkeys(("mention", "mentions", "state", "states", "note", "notes", "says", "indicates"), "say"),
    **dict.fromkeys(("advise", "advises", "suggest", "suggests", "recommends"), "recommend"),
    **dict.fromkeys(("include", "includes", "contain", "contains", "provide", "provides", "gives"), "give"),
    **dict.fromkeys(("each", "all"), "every"),
}
_DECISIVE = re.compile(r"\d|(?:no|not|never|non|t|without|only|fail|avoid|incorrect|un\w+|in\w+|omit|neglect)$")


def missing_examples(draft: Draft) -> Iterator[Problem]:
    leaves = [entry for entry in draft.entries if entry.criterion.key not in draft.groups]
    without = [entry for entry in leaves if not any("example" in k and v for k, v in entry.criterion.details.items())]
    if draft.format == "evalkit" or len(without) < len(leaves):
        severity: Severity | None = "error" if draft.format == "evalkit" else None
        yield from (Problem(entry, "the criterion has no examples", severity=severity) for entry in without)
    elif without:
        yield Problem(None, "no criterion has examples", severity="info")


def missing_weight(draft: Draft) -> Iterator[Problem]:
    yield from draft.defects["weight"]
    for members in draft.siblings.values():
        if all(is_blank(entry.fields.weight) and entry.fields.effective_weight is None for entry in members):
            if draft.has_schema:
                yield from (Problem(entry, "the criterion has no weight") for entry in members)
            elif len(members) > 1:
                yield Problem(members[0], "no weights are given, so the criteria count alike", severity="warning")
        for entry in members:
            if entry.criterion.weight == 0 and not draft.has_schema:
                yield Problem(entry, "the weight is 0, so the criterion never counts", "0", severity="warning")


def weight_total(draft: Draft) -> Iterator[Problem]:
    yield from draft.defects["total"]
    for members in draft.totals() if not draft.defects["weight"] else ():
        weights = [e.criterion.weight for e in members if e.criterion.weight > 0 and e.fields.weight is not None]
        # Weights above 1 are points, which have no total to keep.
        if weights and (draft.has_schema or max(weights) < 1) and round(abs(fsum(weights) - 1), 9) > _TOLERANCE:
            total = f"{fsum(weights):.6g}"
            yield Problem(members[0], f"the weights add up to {total}, not 1", total)


def _repeats(draft: Draft) -> Iterator[tuple[Entry, Entry]]:
    """Each criterion with the earlier one of the same text. Another item or group may well repeat it."""
    for members in draft.siblings.values():
        first: dict[str, Entry] = {}
        for entry in members:
            if entry.criterion.text and (earlier := first.setdefault(_same_text(entry), entry)) is not entry:
                yield entry, earlier


def _same_text(entry: Entry) -> str:
    return fold(entry.criterion.text).rstrip(".?")


def duplicate_text(draft: Draft) -> Iterator[Problem]:
    for entry, earlier in _repeats(draft):
        message = f"the text is the same as that of {quote(earlier.criterion.id)} on line {earlier.line}"
        yield Problem(entry, message, entry.criterion.text)


def inconsistent_severity(draft: Draft) -> Iterator[Problem]:
    for entry, earlier in _repeats(draft):
        here, there = (str(each.criterion.details.get("severity", "none")).lower() for each in (entry, earlier))
        if here != there:
            yield Problem(
                entry,
                f"the severity is {quote(here)}, but {quote(there)} for the same text on line {earlier.line}",
                here,
            )


def near_duplicate(draft: Draft) -> Iterator[Problem]:
    """The same words of substance, or one more. One word for another usually makes a parallel criterion."""
    for members in draft.siblings.values():
        first: dict[tuple[str, ...], Entry] = {}
        gists = [(entry, tuple(_stem(w) for w in words(entry.criterion.text) if w not in FILLER)) for entry in members]
        for entry, gist in gists:
            first.setdefault(gist, entry)
        for entry, gist in gists:
            other = first[gist]
            if other is entry and len(gist) in _NEAR_WORDS:
                shorter = ((first.get(gist[:at] + gist[at + 1 :]), word) for at, word in enumerate(gist))
                other = next((found for found, word in shorter if found and not _DECISIVE.match(word)), entry)
            if len(gist) > 1 and _same_text(other) != _same_text(entry):
                message = f"the text is nearly that of {quote(other.criterion.id)} on line {other.line}"
                yield Problem(entry, message, entry.criterion.text)


@lru_cache(maxsize=1 << 14)
def _stem(word: str) -> str:
    word = _SAME_MEANING.get(word, word)
    return re.sub(r"(?<=[a-z]{3})(?:ing|ed|es|e|s|ly)$", "", word).replace("iz", "is").replace("our", "or")


def unclear_boundary(draft: Draft) -> Iterator[Problem]:
    for entry in draft.entries:
        criterion = entry.criterion
        graded = criterion.scoring_type or (criterion.low, criterion.high) != (0, 1)
        described = [text for level in criterion.levels if (text := fold(level.description or level.name))]
        if (
            graded
            and not described
            and not scales.is_binary(criterion.scoring_type)
            and criterion.key not in draft.groups
        ):
            message = f"nothing says what earns each score from {criterion.low:g} to {criterion.high:g}"
            yield Problem(entry, message, criterion.scoring_type or "")
        elif len(set(described)) < len(described):
            repeated = next(text for index, text in enumerate(described) if text in described[:index])
            yield Problem(entry, f"two levels are both described as {quote(repeated)}", repeated)


def scale_gaps(draft: Draft) -> Iterator[Problem]:
    for entry in draft.entries:
        criterion = entry.criterion
        low, high = criterion.low, criterion.high
        given = [level.value for level in criterion.levels if level.value is not None]
        if not given or len(given) < len(criterion.levels):
            continue
        stepped = low.is_integer() and high - low <= _MOST_LEVELS and criterion.scoring_type != "continuous"
        wanted = {low, high, *(range(int(low), int(high)) if stepped else ())}
        if outside := [f"{value:g}" for value in given if not low <= value <= high]:
            message = f"the scale runs from {low:g} to {high:g}, so no label can be {quote_some(outside)}"
            yield Problem(entry, message, ", ".join(outside), "Correct the level or the scale", "error")
        elif absent := [f"{value:g}" for value in sorted(wanted.difference(given))]:
            yield Problem(entry, f"the scale has no level for {quote_some(absent, _MOST_LEVELS)}", ", ".join(absent))


def evalkit_fields(draft: Draft) -> Iterator[Problem]:
    if draft.format == "json-rows":
        required = (field for field, need in EVALKIT_ROW.items() if need.required)
        if absent := [field for field in required if any(field not in entry.record for entry in draft.entries)]:
            yield Problem(None, f"EvalKit's row format would also require {quote_some(absent, 8)}", ", ".join(absent))
