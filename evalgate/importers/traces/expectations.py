"""What a trace or an incident asks for, and the keys that only look as if they asked for something."""

import re
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from pydantic import ValidationError

from evalgate.errors import EvalgateError
from evalgate.files import values
from evalgate.files.names import snake_case
from evalgate.files.rows import spellings
from evalgate.files.source import Record, Source
from evalgate.importers.traces.fields import Fields
from evalgate.model.check import CHECK_KINDS, WRITE_A_CHECK, Check
from evalgate.model.json_values import embedded_json
from evalgate.text import quote
from evalgate.validation import first_problem

_FIELDS = ("expected", "checks", "criteria")
_EXPECTATION_NAME = re.compile(
    r"(^|_)(expect|criteri|assert|rubric|requirement|forbid|prohibit|ground_truth)"
    r"|(^|_)(should|must|never|ideal|desired|acceptance)(_|$)"
    r"|(^|_)(checks?|references?_(answer|output)s?)$"
    r"|^(correct|golden|gold|right|required|target)_(answer|output|response|reply|tool)"
)


def read_checks(source: Source, fields: Fields, line: int) -> tuple[Check, ...]:
    """A record's `checks` and `criteria`, each of which is one or a list."""
    written = _listed(fields.checks)
    if not _are_scores(fields.criteria):
        written += [{"criterion": one} if isinstance(one, str) else one for one in _listed(fields.criteria)]
    try:
        return tuple(map(_check, written))
    except EvalgateError as error:
        raise source.error(error.cause, error.remedy, line) from None


def unchecked_keys(source: Source, record: Record) -> list[str]:
    """The keys of a record that look like expectations and are not read as any, by their name or by `--map`."""
    suspects, spellings_by_field = _suspects(frozenset(record))
    keys = [key for key in suspects if _says_something(record[key])]
    for field, field_keys in spellings_by_field.items():
        keys += _passed_over(record, field, field_keys)
    if not keys:
        return []
    paths = set(source.fields.paths.values())
    mapped = paths | {path.partition(".")[0] for path in paths}
    return sorted(str(key) for key in keys if key not in mapped)


def _passed_over(record: Record, field: str, field_keys: list[Any]) -> list[Any]:
    """Only the first spelling of a field is read, and `criteria` not at all if they are scores."""
    stated = [key for key in field_keys if _says_something(record[key])]
    if not stated:
        return []
    first, *others = stated
    keys = [key for key in others if record[key] != record[first]]
    if field == "criteria" and _are_scores(record[first]):
        keys.append(first)
    return keys


@lru_cache(maxsize=256)
def _suspects(keys: frozenset[Any]) -> tuple[list[Any], dict[str, list[Any]]]:
    """The unknown keys whose names suggest an expectation, and the keys that spell each of our fields for one."""
    keys_by_field = spellings(Fields, [dict.fromkeys(keys)])
    known = {key for field_keys in keys_by_field.values() for key in field_keys}
    suspects = [key for key in keys - known if _is_named_as_expectation(str(key))]
    return suspects, {field: keys_by_field[field] for field in _FIELDS if field in keys_by_field}


def _is_named_as_expectation(key: str) -> bool:
    name = snake_case(key)
    # An `order` is more often a customer's.
    if _EXPECTATION_NAME.search(name) or (name in CHECK_KINDS and name != "order"):
        return True
    return any(abs(len(name) - len(field)) <= 1 for field in get_close_matches(name, _FIELDS, cutoff=0.8))


def _says_something(value: Any) -> bool:
    return not (values.is_blank(value) or value in (None, [], {}) or value != value)


def _listed(written: Any) -> list[Any]:
    parsed = embedded_json(written)
    if not _says_something(parsed):
        return []
    return list(parsed) if isinstance(parsed, list) else [parsed]


def _are_scores(criteria: Any) -> bool:
    """Whether `criteria` are not words to judge by, but what a grader gave, as in the row of a run."""
    listed = _listed(criteria)
    return any(isinstance(one, dict) and one.keys().isdisjoint(CHECK_KINDS) for one in listed)


def _check(written: Any) -> Check:
    if not isinstance(written, dict):
        raise EvalgateError(
            f"the check {quote(written)} is not an object", WRITE_A_CHECK + "; put words under `criteria`"
        )
    try:
        check = Check.model_validate(written)
    except ValidationError as error:
        problem = first_problem(error)
        raise EvalgateError(f"in the check {quote(written)}, {problem.cause}", problem.remedy) from None
    if check.scorer:
        _try_scorer(check.scorer, check.reference)
    return check


def _try_scorer(scorer: str, reference: str | list[str] | None) -> None:
    """Refuse a scorer that cannot work. That should stop the compile, which knows the line, and not a replay."""
    from evalgate.score.scorers import choose, score_pair

    if choose([scorer])[scorer].needs_reference and not reference:
        raise EvalgateError(f"the scorer {quote(scorer)} has nothing to compare with", "Add `reference`")
    score_pair("", reference, [scorer])
