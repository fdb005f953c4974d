"""What a sheet's columns hold, as far as their names and cells show."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from evalgate.files.names import field_name
from evalgate.files.values import to_json
from evalgate.model.label import RATING_NAMES, VERDICTS, read_label
from evalgate.text import words

# The filled cells of each column.
Cells = Mapping[str, list[Any]]

_ROLES = r"annotator|rater|reviewer|coder|grader|labell?er|worker|judge|expert|human|evaluator"
# `rater_a`, `annotator2` or `human`, among the words of a name.
_REVIEWER = re.compile(rf"\b(?:llm )?(?:{_ROLES})(?: ?\d+| [a-z])?\b")
_LABEL_WORDS = {"score", "value", "annotation", "judgment", "judgement", "vote", *RATING_NAMES}
_NUMBERED_LABEL = re.compile(rf"(?:{'|'.join(sorted(_LABEL_WORDS))})[ _]?(?:\d+|(?<=[ _])[a-z])$")
_PLURAL_LABEL_WORDS = {f"{word}s" for word in _LABEL_WORDS} | {"individual"}
# A list under such a name has a label from each reviewer. One named `labels` may be a single answer.
_LIST_OF_RATINGS = re.compile(rf"{_ROLES}|ratings|annotations|votes|judge?ments")
# A column with one of these words in its name holds no labels.
_OTHER_WORDS = {
    *("id", "idx", "index", "name", "email", "note", "notes", "comment", "comments", "reason", "reasoning"),
    *("rationale", "explanation", "date", "time", "timestamp", "at", "seconds", "duration", "version", "batch"),
    *("week", "round", "split", "gold", "truth", "expected", "final", "consensus", "majority", "adjudicated"),
    *("adjudication", "resolved", "mean", "average", "avg", "median", "total", "sum", "diff", "difference"),
    *("remark", "remarks", "feedback", "justification"),
    *("agree", "agreement", "count", "confidence", "priority", "weight"),
}
# Nor does one with exactly one of these names.
_OTHER_NAMES = {"text", "question", "prompt", "input", "output", "answer", "response", "model", "system"}
_LONGEST_LABEL = 60


class Place(NamedTuple):
    """Whose labels a column holds, and on what. None is left to the row's own field."""

    reviewer: str | None = None
    criterion: str | None = None


def unpacked(cell: Any) -> Any:
    """The list or object that a table's cell holds, as JSON or as pandas writes it. Else the cell itself."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        with suppress(ValueError):
            return to_json(cell)
        with suppress(ValueError, SyntaxError, TypeError):
            return ast.literal_eval(cell)
    return cell


def is_prose(cells: list[Any]) -> bool:
    """Whether the cells are texts that are long, or that hardly ever recur."""
    texts = [cell for cell in cells if isinstance(cell, str) and isinstance(read_label(cell), str)]
    if 2 * len(texts) <= len(cells):
        return False
    distinct = set(texts)
    is_wordy = any(len(text) > _LONGEST_LABEL or text.count(" ") > 3 for text in distinct)
    return len(distinct) > 0.9 * len(texts) and (len(texts) > 5 or is_wordy)


def label_columns(cells: Cells) -> list[str]:
    """The columns that could hold labels."""
    columns = []
    for name, column in cells.items():
        is_other = not _OTHER_WORDS.isdisjoint(words(name)) or field_name(name) in _OTHER_NAMES
        if not is_other and not is_prose(column) and not _counts_rows(column):
            columns.append(name)
    return columns


def _counts_rows(cells: list[Any]) -> bool:
    numbers = sorted(label for label in map(read_label, cells) if isinstance(label, float))
    return len(numbers) > 5 and numbers == [numbers[0] + step for step in range(len(numbers))]


def reviewers_by_name(cells: Cells) -> dict[str, Place]:
    """The columns named as `rater_a` or `tone_annotator2` are. Nothing unless each has a peer with labels like its own.

    So `human_tone` beside `human_facts` is no pair of reviewers.
    """
    places = {}
    for name in label_columns(cells):
        spaced = " ".join(words(name))
        if reviewer := _REVIEWER.search(spaced):
            criterion = _without(spaced.replace(reviewer[0], " "), _LABEL_WORDS)
            places[name] = Place(reviewer[0].replace(" ", "_") if criterion else name, criterion)
    kinds = defaultdict(list)
    for name, place in places.items():
        kinds[place.criterion].append(_kind(cells[name]))
    are_peers = all(len(members) > 1 and len(set(members)) == 1 for members in kinds.values())
    if not are_peers or (None in kinds and len(kinds) > 1):
        return {}
    # Beside `label1` and `label2`, `annotator1` and `annotator2` say who gave those.
    numbered = [name for name in label_columns(cells) if name not in places and _NUMBERED_LABEL.search(name.lower())]
    return {} if len(numbered) > 1 else places


def lists_of_ratings(cells: Cells) -> list[str]:
    """The columns whose names say that their lists have a member for each reviewer."""
    return [name for name, column in cells.items() if _LIST_OF_RATINGS.search(name.lower()) and holds_lists(column)]


def holds_lists(cells: list[Any]) -> bool:
    return all(isinstance(cell, list) for cell in cells)


def criterion_of_list(name: str) -> str | None:
    """`tone`, of `annotations.tone.human_scores`."""
    return _without(_REVIEWER.sub(" ", " ".join(words(name))), _PLURAL_LABEL_WORDS | _LABEL_WORDS)


def _without(spaced: str, dropped: set[str]) -> str | None:
    return "_".join(word for word in spaced.split() if word not in dropped) or None


def _meanings(cells: Iterable[Any]) -> Counter[float | str]:
    labels = (label for label in map(read_label, cells) if label is not None)
    return Counter(VERDICTS.get(str(label), label) for label in labels)


def _kind(cells: list[Any]) -> Literal["numbers", "words"]:
    labels = _meanings(cells)
    numbers = sum(times for label, times in labels.items() if isinstance(label, float))
    return "numbers" if 2 * numbers >= labels.total() else "words"


def alike_columns(cells: Cells) -> list[str]:
    """A guess for an error to offer: the columns of labels most of which another one uses too, or else of numbers."""
    columns = label_columns(cells)
    numbered = [name for name in columns if _NUMBERED_LABEL.search(name.lower())]
    labels = {name: _meanings(cells[name]) for name in (numbered if len(numbered) > 1 else columns)}
    users = Counter(label for column in labels.values() for label in column)
    sharing = []
    for name, column in labels.items():
        shared = sum(times for label, times in column.items() if users[label] > 1)
        if 2 * shared > column.total():
            sharing.append(name)
    return sharing if len(sharing) > 1 else [name for name in labels if _kind(cells[name]) == "numbers"]


def names_form_a_grid(columns: list[str]) -> bool:
    """Whether the names pair several starts with several ends, as `ana_tone`, `ana_fact`, `bo_tone`, `bo_fact` do."""
    names = [words(column) for column in columns]
    starts = {tuple(name[:-1]) for name in names}
    endings = {tuple(name[-1:]) for name in names}
    return len(starts) > 1 and len(endings) > 1 and len(starts) * len(endings) == len(columns)
