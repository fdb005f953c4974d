"""The samples that lm-evaluation-harness writes under `--log_samples`: a line for each document and filter."""

import re
from collections import Counter, defaultdict
from typing import Any

import msgspec

from evalgate.files.source import ABSENT, Record, Source, dig
from evalgate.files.write import digest
from evalgate.importers.results.cases import Case, Records, fraction, mean, number, own_id, parse
from evalgate.model.row import Row
from evalgate.text import quote_some

# A samples file does not say which way a metric points. These are the names that the harness's tasks point down.
_LOWER_IS_BETTER = re.compile(
    r"(?i)(?:^|_)(?:perplexity|bits|brier|[twc]er|likelihood|bias|toxicity|pct|difference|len|loss)(?:_|$)"
)
_ID_KEYS = ("case_id", "id", "task_id", "question_id")
_QUESTION_PATHS = ("doc.question", "doc.query", "doc.problem", "arguments.gen_args_0.arg_0", "arguments.0.0")


class _Sample(msgspec.Struct):
    doc_id: int
    doc: Any
    filtered_resps: Any
    target: Any = None
    filter: str = "none"
    metrics: list[str] | None = None


def matches(record: Record) -> bool:
    return {"doc_id", "doc", "filtered_resps"} <= record.keys() or _is_totals(record)


def _is_totals(record: Record) -> bool:
    return {"results", "configs", "n-shot"} <= record.keys()


def cases(source: Source, records: Records) -> list[Case]:
    """A document is one case, whose criteria are its metrics under each filter: they all judge the same answer."""
    documents: dict[Any, dict[str, tuple[int, Record, _Sample]]] = defaultdict(dict)
    seen: Counter[Any] = Counter()
    metrics: set[str] = set()
    unusable: set[str] = set()
    for line, record in records:
        if _is_totals(record):
            remedy = "Run it with `--log_samples`, and give the `samples_*.jsonl` file"
            raise source.error("holds lm-evaluation-harness's totals, not its samples", remedy)
        sample = parse(source, line, record, _Sample)
        key = (sample.doc_id, digest(sample.doc, 32))
        seen[key, sample.filter] += 1
        documents[key, seen[key, sample.filter]][sample.filter] = (line, record, sample)
        if sample.metrics is None:
            sample.metrics = [name for name in record if _is_metric(name)]
        metrics.update(sample.metrics)
        unusable.update(name for name in sample.metrics if not _is_score(name, record.get(name)))
    if metrics == unusable and not source.fields.paths.keys() & {"score", "passed"}:
        cause = f"has no metric that scores each sample from 0 to 1 (it has {quote_some(sorted(metrics)) or 'none'})"
        raise source.error(cause, "Add one to the task, such as `acc` or `exact_match`")
    several = len({name for filters in documents.values() for name in filters}) > 1
    return [_case(filters, attempt, unusable, several) for (_, attempt), filters in documents.items()]


def _is_metric(key: str) -> bool:
    """Older versions do not list the metrics."""
    return key not in ("arguments", "resps", *_Sample.__struct_fields__) and not key.endswith("_hash")


def _value(value: Any) -> float | None:
    """IFEval gives a list of booleans. Any other list is the input of a corpus metric, such as F1's two classes."""
    if isinstance(value, list):
        return mean(map(float, value)) if set(map(type, value)) == {bool} else None
    return number(value)


def _is_score(name: str, value: Any) -> bool:
    """A gap such as NaN leaves one sample unscored. It does not rule the metric out."""
    score = _value(value)
    fits = not isinstance(value, list | dict) if score is None else fraction(score) is not None
    return fits and not _LOWER_IS_BETTER.search(name)


def _case(filters: dict[str, tuple[int, Record, _Sample]], attempt: int, unusable: set[str], several: bool) -> Case:
    criteria, by_metric = {}, defaultdict(list)
    for filter, (_, record, sample) in sorted(filters.items()):
        for metric in sample.metrics or ():
            by_metric[metric].append(_value(record.get(metric)))
            if metric not in unusable:
                criteria[f"{metric},{filter}" if several else metric] = fraction(by_metric[metric][-1])
    line, record, sample = filters[min(filters)]
    answers = sample.filtered_resps
    row = Row(
        id="-",
        score=mean(criteria.values()),
        input=next((found for path in _QUESTION_PATHS if (found := dig(record, path)) is not ABSENT), None),
        expected=sample.target,
        output=answers[0] if isinstance(answers, list) and len(answers) == 1 else answers,
        criteria=criteria if len(criteria) > 1 else None,
    )
    record = record | {"criteria": criteria} | {metric: mean(values) for metric, values in by_metric.items()}
    return Case(
        record=record, line=line, result=row, name=own_id(sample.doc, _ID_KEYS), keys=(sample.doc,), attempt=attempt
    )
