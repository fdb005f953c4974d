"""For an error about a missing field, the option that probably mends it. A guess is offered, and never taken."""

import re
import shlex
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from evalgate.errors import EvalgateError
from evalgate.files.rows import keys_named
from evalgate.files.source import Source
from evalgate.importers.labels import recognise
from evalgate.importers.labels.recognise import Cells
from evalgate.importers.labels.rows import Rows
from evalgate.model.label import FIELD_NAMES, ITEM_NAMES
from evalgate.text import quote, quote_some, words

_LIKE_AN_ID = (r"\bid$", r"\b(?:idx|index|uid|uuid|key|no)$", r"\b(?:file|filename|image|text|question|prompt|input)\b")
_LIKE_GOLD = r"\b(?:human|gold|truth|expert|true|expected|label)\b"
# For each field, patterns for the names of its column, the likeliest first.
_LIKELY_NAMES = {
    "item_id": _LIKE_AN_ID,
    "output_id": _LIKE_AN_ID,
    "score": (
        r"\b(?:judge|llm|grader|auto)\b.*\b(?:score|label|rating|verdict|pass|grade)",
        r"\b(?:judge|llm|grader|pred|predicted|prediction)\b",
        r"\b(?:score|rating|verdict)\b",
    ),
}


def map_remedy(field: str, spare_keys: Collection[object], wants_gold: bool = False) -> str:
    names = sorted(map(str, spare_keys))
    for pattern in _LIKELY_NAMES.get(field, ()):
        for name in _matching(pattern, names)[:1]:
            maps = {field: name}
            golds = [other for other in _matching(_LIKE_GOLD, names) if other != name]
            if wants_gold and golds:
                maps["gold_score"] = get_close_matches(name, golds, 1, 0)[0]
            options = " ".join(f"--map {shlex.quote(f'{key}={path}')}" for key, path in maps.items())
            return f"Name the field that holds it, as with `{options}`"
    return f"Add it, or name the field that holds it with `--map {field}=FIELD`"


def _matching(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if re.search(pattern, " ".join(words(name)))]


def no_reviewers(source: Source, rows: Rows, cells: Cells) -> EvalgateError:
    """Offers the column that tells an item's rows apart, or else the columns that look alike."""
    cause = f"does not say who gave each label (it has {quote_some(list(cells), 12) or 'no other field'})"
    column = _column_that_tells_rows_apart(rows, cells)
    if column is not None:
        return source.error(cause, f"If {quote(column)} does, add `--map {shlex.quote(f'reviewer_id={column}')}`")
    lists = [name for name in recognise.label_columns(cells) if recognise.holds_lists(cells[name])]
    alike = recognise.alike_columns(cells)
    if recognise.names_form_a_grid(alike):
        cause = f"has columns such as {quote_some(alike, 3)}, which seem to name both a reviewer and a criterion"
        return source.error(cause, "Name them as `rater1_tone` is, or give one criterion's columns with `--reviewers`")
    if lists or len(alike) > 1:
        option = columns_option("reviewers", lists[:1] or alike)
        return source.error(cause, f"If these are reviewers' labels, and not criteria, add {option}")
    return source.error(cause, "Name that field with `--map reviewer_id=FIELD`, or columns with `--reviewers A,B`")


def _column_that_tells_rows_apart(rows: Rows, cells: Cells) -> str | None:
    """Where an item has several rows: the column with the fewest values that differs on each of them."""
    id_keys = keys_named(ITEM_NAMES, set().union(*rows.records))
    if not id_keys:
        return None
    ids = [str(record.get(id_keys[0])) for record in rows.records]
    if len(set(ids)) == len(ids):
        return None
    for name in sorted(cells, key=lambda name: len(set(map(str, cells[name])))):
        pairs = {(id, str(record.get(name))) for id, record in zip(ids, rows.records, strict=True)}
        if len(pairs) == len(ids) and name not in FIELD_NAMES["score"]:
            return name
    return None


def columns_option(name: str, columns: Sequence[str]) -> str:
    return f"`--{name} {shlex.quote(','.join(columns))}`"
