"""Which columns of unfamiliar rows are likely to name a case, and which to hold its result."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from evalgate.files.names import field_name, snake_case
from evalgate.files.scores import Scale, is_missing, on_scale, to_verdict
from evalgate.files.source import Record
from evalgate.importers.results.trials import UUID

_DEEPEST = 3
_SCALES: tuple[Scale, ...] = ((0, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100), (-1, 1))
_CASE = "case|test|task|question|sample|item|instance|example|problem|scenario|query|prompt|eval"

# Each is a list of patterns for a column's path in snake case, the likeliest first.
_IDS = (
    rf"(.*_)?({_CASE})_?(id|name)|q_?id",
    r"id|output_id|key|name|slug",
    rf"(.*_)?({_CASE}|input|q|instruction|user_message|title|description|file|filename)s?(_text)?",
    r"(?!.*(run|trace|span|session|request|response|model|user|experiment)).*_(id|name)",
    r"(.*_)?(idx|index|no|num|number)",
)
_VARIANTS = (r"(.*_)?(model|provider|system|agent|variant|config|condition|mode|method|strategy|key)(_(id|name))?",)
_TRIALS = (r"trial|(trial|run|repeat|repetition|rep|epoch|attempt|iteration|seed)(_(id|idx|index|no|num|number))?",)
_SURE_VERDICTS = (r"(overall_)?(pass|passed)|pass_fail", r"(is_)?(correct|resolved|solved)")
_LIKELY_VERDICTS = (
    *_SURE_VERDICTS,
    r"(.*_)?(pass|passed|correct|correctness|resolved|solved|verdict|judge?ment|match|matched|hit|accuracy)",
)
_VERDICTS = (*_LIKELY_VERDICTS, r"(.*_)?(success|ok|result|outcome|status|grade|label|value|evaluation)")
_OVERALL = (r"score|reward", r"score_value|.*_reward|(.*_)?(overall|final|total|average|avg|mean|weighted)(_score)?")
_METRIC = re.compile(
    r"score|reward|rating|grade|accura|(^|_)(acc|em|f1|mrr|ndcg|value)($|_)|precision|recall|faithful|relevan|correct"
    r"|similar|bleu|rouge|match|coheren|fluen|ground|helpful|complete|quality|toxic|hallucin|metric"
)
# What the case came with, and what it used up.
_NO_RESULT = re.compile(
    r"(^|_)(expected|gold|truth|(?<!with_)reference|target|threshold|weight|max|min|confidence|temperature|top|id|index|latency"
    r"|time|duration|seconds|ms|cost|usd|tokens?|count|num|n|length|len|steps|turns|calls)($|_)"
)
_FAILURES = (r"fails|(.*_)?(failures|failed|violations)",)
_MOMENT = re.compile(r"(^|_)(at|ts|time|timestamp|date|started)$")
_ONLY_RAN = {"success", "succeeded", "ok", "error", "timeout"}


class Column:
    def __init__(self, path: str, values: list[Any]) -> None:
        self.path, self.values = path, values
        self.name = snake_case(re.sub(r"\W", "_", path))

    def rank(self, patterns: tuple[str, ...]) -> int | None:
        """The place of the first pattern that its name fits."""
        for rank, pattern in enumerate(patterns):
            if re.fullmatch(pattern, self.name):
                return rank
        return None

    @cached_property
    def stated(self) -> list[Any]:
        return [value for value in self.values if not is_missing(value)]

    @cached_property
    def is_verdict(self) -> bool:
        try:
            verdicts = {to_verdict(value) for value in self.stated}
        except ValueError:
            return False
        says_only_that_it_ran = {str(value).lower() for value in self.stated} <= _ONLY_RAN
        return bool(verdicts - {None}) and not says_only_that_it_ran

    @property
    def is_plainly_a_verdict(self) -> bool:
        # A metric whose numbers are all 0 or 1 today may have others tomorrow.
        has_metric_name = self.rank(_SURE_VERDICTS) is None and _METRIC.search(self.name)
        if has_metric_name and all(str(value)[0].isdigit() for value in self.stated):
            return False
        if self.rank(_LIKELY_VERDICTS) is not None:
            return True
        return any(str(value).lower().startswith(("pass", "fail")) for value in self.stated)

    @property
    def has_fractions(self) -> bool:
        return any(re.fullmatch(r"0|1|1\.0|0\.\d+", str(value)) for value in self.stated)

    @cached_property
    def scale(self) -> Scale | None:
        """The narrowest usual scale that holds its numbers. A few that stray from 0 to 1 are mistakes, not a scale."""
        try:
            numbers = [number for number in map(on_scale, self.stated) if number is not None]
        except ValueError:
            return None
        if not numbers:
            return None
        outside = sum(not 0 <= number <= 1 for number in numbers)
        if outside and outside < sum(0 < number < 1 for number in numbers):
            return None
        return next((scale for scale in _SCALES if scale[0] <= min(numbers) and max(numbers) <= scale[1]), None)


class Columns:
    """Every value by its path, over all the rows. Of lists, it keeps only whether one of failures has any."""

    def __init__(self, records: Iterable[Record]) -> None:
        self.rows = 0
        self._values: dict[str, dict[int, Any]] = defaultdict(dict)
        for record in records:
            self._add(record, "")
            self.rows += 1
        self.by_path = {
            path: Column(path, list(map(cells.get, range(self.rows)))) for path, cells in self._values.items()
        }

    def _add(self, record: Record, prefix: str) -> None:
        for key, value in record.items():
            path = f"{prefix}{key}"
            if isinstance(value, dict) and prefix.count(".") < _DEEPEST:
                self._add(value, f"{path}.")
            elif isinstance(value, list) and re.fullmatch(_FAILURES[0], field_name(path)):
                self._values[path][self.rows] = bool(value)
            elif not isinstance(value, dict | list):
                self._values[path][self.rows] = value

    def _of_rows(self) -> list[Column]:
        """Those that are about a row, and not the run around it."""
        return [column for column in self.by_path.values() if not column.path.startswith("parent.")]

    def _named(self, patterns: tuple[str, ...]) -> list[Column]:
        named = [column for column in self._of_rows() if column.rank(patterns) is not None]
        return sorted(named, key=lambda column: (column.rank(patterns), column.path.count(".")))

    def _filled(self, patterns: tuple[str, ...]) -> list[Column]:
        return [column for column in self._named(patterns) if len(column.stated) == self.rows]

    def ids(self) -> list[Column]:
        """A random id is likely to be new in each run, and so comes last."""
        columns = [column for column in self._filled(_IDS) if column.rank(_VARIANTS) is None or column.name == "key"]
        return sorted(columns, key=lambda column: bool(UUID.fullmatch(str(column.values[0]))))

    def variants(self, case: Column) -> list[Column]:
        """What the cases were run with, such as a model: it is so named, or every case has each of its values."""
        variants = []
        cases = self.distinct(case)
        for column in self.by_path.values():
            kinds = self.distinct(column)
            if kinds < 2 or column is case or len(column.stated) < self.rows or _MOMENT.search(column.name):
                continue
            is_text = isinstance(column.values[0], str) and not column.is_verdict and not column.values[0][0].isdigit()
            is_crossed = cases > 1 and self.distinct(case, column) == cases * kinds
            if column.rank(_VARIANTS) is not None or (is_text and is_crossed):
                variants.append(column)
        return sorted(variants, key=lambda column: column.rank(_VARIANTS) is None)

    def failures(self) -> list[Column]:
        return [column for column in self._named(_FAILURES) if column.is_verdict]

    def trials(self) -> list[Column]:
        return [column for column in self._filled(_TRIALS) if all(str(value).isdigit() for value in column.values)]

    def verdicts(self) -> list[Column]:
        return [each for each in self._named(_VERDICTS) if not _NO_RESULT.search(each.name) and each.is_verdict]

    def overall_scores(self) -> list[Column]:
        return [each for each in self._named(_OVERALL) if not _NO_RESULT.search(each.name) and each.scale]

    def metrics(self) -> list[Column]:
        named = [column for column in self._of_rows() if _METRIC.search(column.name)]
        return [column for column in named if not _NO_RESULT.search(column.name) and column.scale]

    def distinct(self, *columns: Column) -> int:
        return len(set(zip(*(column.values for column in columns), strict=True)))
