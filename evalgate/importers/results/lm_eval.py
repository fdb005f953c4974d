"""The samples that lm-evaluation-harness writes under `--log_samples`: a line for each document and filter."""

from collections import Counter, defaultdict
from typing import Any, NamedTuple

from evalgate.files.source import ABSENT, Record, Source, dig
from evalgate.files.write import digest
from evalgate.importers.results.recognise import is_lm_eval_totals
from evalgate.importers.results.trials import (
    RecordedTrial,
    Records,
    fraction,
    mean,
    number,
    only_member,
    parse,
    stated_id,
)
from evalgate.text import quote_some
from evalgate.validation import Model

_ID_KEYS = ("case_id", "id", "task_id", "question_id")
_QUESTION_PATHS = ("doc.question", "doc.query", "doc.problem", "arguments.gen_args_0.arg_0", "arguments.0.0")


class _Sample(Model):
    doc_id: int
    doc: Any
    filtered_resps: Any
    target: Any = None
    filter: str = "none"
    metrics: list[str] | None = None


class _Line(NamedTuple):
    number: int
    record: Record
    sample: _Sample
    metrics: Record  # each metric's value, as written


def read_trials(source: Source, records: Records) -> list[RecordedTrial]:
    """A document is one case, whose criteria are its metrics under each filter: they all judge the same answer."""
    lines = [_read_line(source, line_number, record) for line_number, record in records]
    usable = _usable_metrics(source, lines)
    several_filters = len({line.sample.filter for line in lines}) > 1

    lines_by_attempt = defaultdict(list)
    repeats: Counter[Any] = Counter()
    for line in lines:
        document = (line.sample.doc_id, digest(line.sample.doc, 32))
        repeats[document, line.sample.filter] += 1
        attempt = repeats[document, line.sample.filter]
        lines_by_attempt[document, attempt].append(line)
    return [_trial(filtered, attempt, usable, several_filters) for (_, attempt), filtered in lines_by_attempt.items()]


def _read_line(source: Source, line_number: int, record: Record) -> _Line:
    if is_lm_eval_totals(record):
        remedy = "Run it with `--log_samples`, and give the `samples_*.jsonl` file"
        raise source.error("holds lm-evaluation-harness's totals, not its samples", remedy)
    sample = parse(source, line_number, record, _Sample)
    names = sample.metrics
    if names is None:
        # Older versions do not list the metrics.
        other_keys = ("arguments", "resps", *_Sample.model_fields)
        names = [key for key in record if key not in other_keys and not key.endswith("_hash")]
    return _Line(line_number, record, sample, {name: record.get(name) for name in names})


def _usable_metrics(source: Source, lines: list[_Line]) -> set[str]:
    """The metrics that score every sample from 0 to 1."""
    metrics = set()
    unusable = set()
    for line in lines:
        for name, value in line.metrics.items():
            metrics.add(name)
            if not _may_be_score(value):
                unusable.add(name)
    usable = metrics - unusable
    if not usable and source.fields.paths.keys().isdisjoint(("score", "passed")):
        cause = f"has no metric that scores each sample from 0 to 1 (it has {quote_some(sorted(metrics)) or 'none'})"
        raise source.error(cause, "Add one to the task, such as `acc` or `exact_match`")
    return usable


def _metric_number(value: Any) -> float | None:
    """A metric's value as a number. IFEval gives a list of booleans; any other list feeds a corpus metric."""
    if not isinstance(value, list):
        return number(value)
    if all(isinstance(member, bool) for member in value):
        return mean(map(float, value))
    return None


def _may_be_score(value: Any) -> bool:
    score = _metric_number(value)
    if score is None:
        # A gap such as NaN leaves one sample unscored, and does not rule the metric out.
        return not isinstance(value, list | dict)
    return fraction(score) is not None


def _trial(lines: list[_Line], attempt: int, usable: set[str], several_filters: bool) -> RecordedTrial:
    """The trial of one document's lines, one for each filter."""
    lines = sorted(lines, key=lambda line: line.sample.filter)
    criteria = {}
    values_by_metric = defaultdict(list)
    for line in lines:
        for metric, written in line.metrics.items():
            value = _metric_number(written)
            values_by_metric[metric].append(value)
            if metric in usable:
                criteria[f"{metric},{line.sample.filter}" if several_filters else metric] = fraction(value)
    means = {metric: mean(values) for metric, values in values_by_metric.items()}
    first = lines[0]
    answers = first.sample.filtered_resps
    return RecordedTrial(
        record=first.record | {"criteria": criteria} | means,
        line=first.number,
        name=stated_id(first.sample.doc, _ID_KEYS),
        identity=(first.sample.doc,),
        attempt=attempt,
        metrics=criteria,
        input=_question(first.record),
        expected=first.sample.target,
        output=only_member(answers) if isinstance(answers, list) else answers,
        criteria=criteria if len(criteria) > 1 else None,
    )


def _question(record: Record) -> Any:
    for path in _QUESTION_PATHS:
        question = dig(record, path)
        if question is not ABSENT:
            return question
    return None
