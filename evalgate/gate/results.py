"""A run gathered by case: all that the gate needs of it, and no text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import msgspec

from evalgate.files.rows import Amount, Fraction
from evalgate.run import Row

PASS, FAIL, CRASH, UNSCORED, NOT_RUN = "PFEU-"
IMPLIED_SCORES: dict[str, float | None] = {PASS: 1.0, FAIL: 0.0, CRASH: 0.0, UNSCORED: None, NOT_RUN: None}

Outcomes = Annotated[str, msgspec.Meta(min_length=1)]
Scores = list[Fraction | None]
Ruler = Callable[[Mapping[str, float | None]], float | None]

_IMPLIED_OR_NULL = {letter: (score, None) for letter, score in IMPLIED_SCORES.items()}
_get_extras = attrgetter("tags", "group", "latency", "cost", "criteria")
_NO_EXTRAS = _get_extras(Row(""))


class Results(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Every mapping is keyed by case id. Only `outcomes`, a letter for each trial, has every case.

    Trials are in a canonical order, not the order of running. In a group, a position is the same trial for all.
    """

    outcomes: dict[str, Outcomes] = {}
    scores: dict[str, Scores] = {}  # only where they are not the ones that the letters imply
    criteria: dict[str, dict[str, Scores]] = {}
    groups: dict[str, str] = {}
    tags: dict[str, tuple[str, ...]] = {}
    latency: dict[str, list[Amount]] = {}
    cost: dict[str, list[Amount]] = {}
    pass_threshold: Fraction | None = None  # null where the rows carried their own verdicts
    ruler: str | None = None  # a digest of the rubric or scorers that turned `criteria` into scores

    def scores_of(self, case: str) -> Scores:
        return self.scores.get(case) or [IMPLIED_SCORES[letter] for letter in self.outcomes[case]]

    def means(self) -> dict[str, float | None]:
        scored = {case: [score for score in self.scores_of(case) if score is not None] for case in self.outcomes}
        return {case: sum(scores) / len(scores) if scores else None for case, scores in scored.items()}

    def inconsistent_case(self) -> str | None:
        """A case whose stored parts do not fit together, as after a bad merge or an edit by hand."""
        if odd := {letters for letters in set(self.outcomes.values()) if letters.strip("".join(IMPLIED_SCORES))}:
            return next(case for case, letters in self.outcomes.items() if letters in odd)
        for part in (self.scores, self.criteria, self.groups, self.tags, self.latency, self.cost):
            if strangers := part.keys() - self.outcomes.keys():
                return min(strangers)
        for case, scores in self.scores.items():
            letters = self.outcomes[case]
            gaps = None in scores or UNSCORED in letters or NOT_RUN in letters
            if len(scores) != len(letters) or (gaps and [s is None for s in scores] != [c in "U-" for c in letters]):
                return case
        lengths = ((case, len(scores)) for case, named in self.criteria.items() for scores in named.values())
        return next((case for case, length in lengths if length != len(self.outcomes[case])), None)

    def rows(self) -> list[Row]:
        """Rows that `collect` turns into these results again."""
        rows = []
        for case, letters in self.outcomes.items():
            latency, cost = iter(self.latency.get(case, ())), iter(self.cost.get(case, ()))
            for trial, (letter, score) in enumerate(zip(letters, self.scores_of(case), strict=True)):
                if letter == NOT_RUN:
                    continue
                row = Row(case, trial, score, tags=self.tags.get(case, ()), group=self.groups.get(case))
                row.passed = letter == PASS if self.pass_threshold is None and score is not None else None
                row.error = "crashed" if letter == CRASH else None
                row.latency, row.cost = next(latency, None), next(cost, None)
                row.criteria = {name: scores[trial] for name, scores in self.criteria.get(case, {}).items()}
                rows.append(row)
        return rows

    def at_threshold(self, pass_threshold: float) -> "Results":
        if self.pass_threshold in (None, pass_threshold):
            return self
        return collect([self.rows()], pass_threshold, self.ruler)

    def rescored(self, ruler: Ruler, pass_threshold: float, other: "Results | None" = None) -> "Results":
        """Scored anew from each criterion's value; with `other`, from only the criteria that it has too."""
        rows = self.rows()
        for row in rows:
            values = row.criteria or {}
            if other is not None and row.id in other.criteria:
                values = {name: value for name, value in values.items() if name in other.criteria[row.id]}
            if values and row.score is not None and (score := ruler(values)) is not None:
                row.score, row.passed = round(score, 6), None
        return collect([rows], pass_threshold)


def collect(runs: Sequence[Sequence[Row]], pass_threshold: float, ruler: str | None = None) -> Results:
    """Rows that share an id are trials, whichever run they are in; runs with other ids are shards."""
    letters = [_letters(run, pass_threshold) for run in runs]
    results = Results(_outcomes([[row.id for row in run] for run in runs], letters), ruler=ruler)
    if all(row.passed is None for row in chain(*runs)):
        results.pass_threshold = pass_threshold
    # Most rows of a large run have none of these, and need no second look.
    rich = [row for row in chain(*runs) if _get_extras(row) != _NO_EXTRAS]
    results.tags = _tags(rich)
    results.groups = {case: groups[0] for case, groups in _by_case(rich, "group").items()}
    results.latency, results.cost = _by_case(rich, "latency"), _by_case(rich, "cost")

    def lettered() -> Iterator[tuple[Row, str]]:
        return zip(chain(*runs), chain(*letters), strict=True)

    graded = {row.id for row, letter in lettered() if row.score not in _IMPLIED_OR_NULL[letter] and letter != CRASH}
    detailed = results.groups.keys() | {row.id for row in rich if row.criteria}
    if results.pass_threshold is not None:
        # Where the threshold alone gave the letters, falling scores are in the letters' order already.
        plain = {case for case in graded - detailed if not results.outcomes[case].strip(PASS + FAIL)}
        results.scores = _by_case([row for row in chain(*runs) if row.id in plain] if plain else [], "score", True)
        graded -= plain
    if detailed := detailed | graded:
        _add_scores(results, (pair for pair in lettered() if pair[0].id in detailed))
    return results


def _letters(run: Sequence[Row], pass_threshold: float) -> list[str]:
    return [
        CRASH
        if row.error
        else (PASS if row.passed else FAIL)
        if row.passed is not None
        else UNSCORED
        if row.score is None
        else (PASS if row.score >= pass_threshold else FAIL)
        for row in run
    ]


def _outcomes(ids: list[list[str]], letters: list[list[str]]) -> dict[str, str]:
    # Reruns usually list the same cases in the same order, which spares a look-up for each row.
    if ids and ids.count(ids[0]) == len(ids):
        aligned = dict(zip(ids[0], map(_in_order, map("".join, zip(*letters, strict=True))), strict=True))
        if len(aligned) == len(ids[0]):
            return aligned
    outcomes: dict[str, str] = {}
    for case, own in zip(chain(*ids), chain(*letters), strict=True):
        outcomes[case] = outcomes.get(case, "") + own
    return dict(zip(outcomes, map(_in_order, outcomes.values()), strict=True))


@lru_cache(maxsize=4096)
def _in_order(letters: str) -> str:
    return "".join(sorted(letters, reverse=True))


def _by_case(rows: list[Row], field: str, falling: bool = False) -> dict[str, list[Any]]:
    values = list(map(attrgetter(field), rows))
    found = defaultdict(list)
    if values.count(None) < len(values):
        for row, value in zip(rows, values, strict=True):
            if value is not None:
                found[row.id].append(value)
    for own in found.values():
        own.sort(reverse=falling)
    return dict(found)


def _tags(rows: list[Row]) -> dict[str, tuple[str, ...]]:
    """Every tag that any trial of a case has."""
    found: dict[str, tuple[str, ...]] = {}
    for row in rows:
        if row.tags and found.setdefault(row.id, row.tags) != row.tags:
            found[row.id] = tuple({*found[row.id], *row.tags})
    in_order = {tags: tuple(sorted(set(tags))) for tags in set(found.values())}
    return {case: in_order[tags] for case, tags in found.items()}


# A trial as it is sorted: letter, score and criteria, with -1 for null.
_Trial = tuple[str, float, Sequence[tuple[str, float]]]
_NOT_RUN: _Trial = (NOT_RUN, -1, ())


def _add_scores(results: Results, lettered: Iterable[tuple[Row, str]]) -> None:
    trials: dict[str, list[_Trial]] = defaultdict(list)
    # For each group and trial number, a column for each time that the number was run.
    columns: dict[str, dict[int | None, list[dict[str, _Trial]]]] = defaultdict(lambda: defaultdict(list))
    for row, letter in lettered:
        score = IMPLIED_SCORES[letter] if row.score is None or letter == CRASH else row.score
        criteria = sorted((k, -1 if v is None else v) for k, v in row.criteria.items()) if row.criteria else ()
        trial = (letter, -1 if score is None else score, tuple(criteria))
        if (group := results.groups.get(row.id)) is None:
            trials[row.id].append(trial)
            continue
        repeats = columns[group][row.trial]
        if not repeats or row.id in repeats[-1]:
            repeats.append({})
        next(column for column in repeats if row.id not in column)[row.id] = trial

    for own in trials.values():
        own.sort(reverse=True)
    for numbered in columns.values():
        found = list(chain.from_iterable(numbered.values()))
        cases = sorted(set().union(*found))
        ordered = sorted(([column.get(case, _NOT_RUN) for case in cases] for column in found), reverse=True)
        trials.update(zip(cases, map(list, zip(*ordered, strict=True)), strict=True))

    for case, own in trials.items():
        letters, scores, named = zip(*own, strict=True)
        results.outcomes[case] = "".join(letters)
        known = [None if score < 0 else score for score in scores] if -1 in scores else list(scores)
        if known != list(map(IMPLIED_SCORES.get, letters)):
            results.scores[case] = known
        if any(named):
            values = [{name: value for name, value in pairs if value >= 0} for pairs in named]
            names = sorted({name for pairs in named for name, _ in pairs})
            results.criteria[case] = {name: [trial.get(name) for trial in values] for name in names}
