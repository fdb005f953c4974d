"""The baseline file: a header, then one sorted line for each case, with no model output."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from evalgate.files.records import read_batches
from evalgate.files.rows import Amount, Fraction, Id, to_model, typed_batches
from evalgate.files.source import Source
from evalgate.files.write import to_jsonl
from evalgate.gate.results import Outcomes, Results, Scores
from evalgate.text import quote

FORMAT = "evalgate/baseline/v1"
_PARTS = {
    "scores": "scores",
    "criteria": "criteria",
    "group": "groups",
    "tags": "tags",
    "latency": "latency",
    "cost": "cost",
}


class Header(msgspec.Struct):
    format: str
    pass_threshold: Fraction | None = None
    ruler: str | None = None


class Case(msgspec.Struct, omit_defaults=True, gc=False):
    """A line of a baseline. `trials` has a letter for each: Pass, Fail, Error, Unscored, or - for not run."""

    id: Id
    trials: Outcomes
    scores: Scores | None = None
    criteria: dict[str, Scores] | None = None
    group: Id | None = None
    tags: tuple[str, ...] | None = None
    latency: list[Amount] | None = None
    cost: list[Amount] | None = None


def is_baseline(source: Source) -> bool:
    return b'"evalgate/baseline/' in source.head().replace(b"\0", b"").lstrip().partition(b"\n")[0]


def baseline_bytes(results: Results) -> bytes:
    def lines() -> Iterator[Any]:
        yield Header(FORMAT, results.pass_threshold, results.ruler)
        detailed = set().union(*(getattr(results, name) for name in _PARTS.values()))
        for case in sorted(results.outcomes):
            if case not in detailed:
                yield Case(case, results.outcomes[case])
                continue
            yield Case(
                case,
                results.outcomes[case],
                _short(results.scores.get(case)),
                {name: _short(scores) for name, scores in results.criteria.get(case, {}).items()} or None,
                results.groups.get(case),
                results.tags.get(case),
                _short(results.latency.get(case), ".6g"),
                _short(results.cost.get(case), ".6g"),
            )

    return to_jsonl(lines())


def _short(numbers: Sequence[float | None] | None, spec: str = "") -> Any:
    return numbers and [n if n is None else int(n) if n == int(n) else float(format(n, spec)) for n in numbers]


def read_baseline(source: Source) -> Results:
    source = source.unmapped()
    batches = read_batches(source)
    first = next(batches)
    header = to_model(source, first.records[0], Header)
    if header.format != FORMAT:
        raise source.error(f"is in the newer format {quote(header.format)}", "Upgrade evalgate", first.lines[0])
    results = Results(pass_threshold=header.pass_threshold, ruler=header.ruler)
    rest = first._replace(lines=first.lines[1:], records=first.records[1:])
    remedy = "Finish the merge if one is under way, or delete the file and run `evalgate baseline`"
    for part in ([rest], batches):
        for lines, cases in typed_batches(source, part, Case):
            outcomes = {case.id: case.trials for case in cases}
            if len(outcomes) < len(cases) or not results.outcomes.keys().isdisjoint(outcomes):
                for line, case in zip(lines, cases, strict=True):
                    if case.id in results.outcomes:
                        raise source.error(f"has the case {quote(case.id)} twice", remedy, line)
                    results.outcomes[case.id] = case.trials
            results.outcomes.update(outcomes)
            full = [case for case in cases if case != Case(case.id, case.trials)]
            for field, name in _PARTS.items():
                getattr(results, name).update({case.id: value for case in full if (value := getattr(case, field))})
    if (odd := results.inconsistent_case()) is not None:
        raise source.error(f"has trials and scores that do not fit for the case {quote(odd)}", remedy)
    return results
