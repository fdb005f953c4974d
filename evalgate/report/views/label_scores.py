"""Scores from a rubric and labels."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from statistics import fmean
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from evalgate.files.write import pre_encoded, to_csv, to_json, to_jsonl
from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.report.scores import RESULTS, distribution
from evalgate.score.label_scores import CriterionScore, LabelScores, MissingScore, OutputScore
from evalgate.score.outputs import output_name
from evalgate.stats.intervals import wilson
from evalgate.text import count, quote, quote_some

_ROWS_SHOWN = 20
_OUTPUTS_IN_A_PIECE = 500
_CSV_COLUMNS = ("output_id", "score", "passed", "applicable_weight", "weighted_points", "missing_criteria")
_OUTPUTS = TypeAdapter(list[OutputScore])
_CRITERIA = TypeAdapter(list[CriterionScore | MissingScore])


class _CriterionMean(NamedTuple):
    name: str
    weight: float
    labelled: int
    mean: float


def document(result: LabelScores) -> Document:
    scores = [output.score for output in result.outputs if output.score is not None]
    blocks: list[Block] = [
        *_summary(result),
        distribution(scores),
        Heading("Outputs, worst first"),
        _outputs_table(result),
        Heading("Criteria, worst first"),
        *_criteria_blocks(result.outputs),
    ]
    passed = f"{result.summary.passed_outputs:,} of {count(result.summary.scored_outputs, 'output')}"
    return Document(f"Score: {passed} passed at {result.pass_threshold:g}", blocks, result.level)


def _summary(result: LabelScores) -> Iterator[Paragraph]:
    summary = result.summary
    # Trials of one output are not independent, which the interval would assume.
    has_trials = len({output.output_id for output in result.outputs}) < len(result.outputs)
    interval = None if has_trials else wilson(summary.passed_outputs, summary.scored_outputs)
    pass_rate = figure(summary.pass_rate, interval, ".1%")
    yield Paragraph(f"Average score {figure(summary.average_score)}. Pass rate {pass_rate}.")
    if summary.average_unclipped_score is not None:
        yield Paragraph(f"With scores below 0 kept, the average is {figure(summary.average_unclipped_score)}.")
    if summary.missing_label_count:
        missing = count(summary.missing_label_count, "label is", "labels are")
        yield Paragraph(f"{missing} missing, and counted as the worst score. --strict fails on that.", "warn")
    if summary.unscored_outputs:
        unscored = count(summary.unscored_outputs, "output has", "outputs have")
        yield Paragraph(f"{unscored} no score, because no criterion with a positive weight applies.", "warn")


def _outputs_table(result: LabelScores) -> Table:
    worst = nsmallest(_ROWS_SHOWN, result.outputs, key=lambda output: (not output.missing_criteria, output.score or 0))
    columns = ["Output", "Score", "Result"]
    if result.summary.missing_label_count:
        columns.append("Missing labels")
    rows = []
    for output in worst:
        outcome = "error" if output.error else RESULTS[output.passed]
        missing = quote_some(output.missing_criteria, 3)
        row = [output_name(output.output_id, output.trial), figure(output.score), outcome, missing]
        rows.append(row[: len(columns)])
    return Table(columns, rows, len(result.outputs) - len(rows))


def _criteria_blocks(outputs: Sequence[OutputScore]) -> list[Block]:
    criteria = _criterion_means(outputs)
    # A fault is worst when it is high.
    worst = nsmallest(_ROWS_SHOWN, criteria, key=lambda row: 1 - row.mean if row.weight < 0 else row.mean)
    points = [Point(row.name, row.mean, tone="warn" if row.weight < 0 else "") for row in worst]
    rows = [(row.name, f"{row.weight:g}", f"{row.labelled:,}", figure(row.mean)) for row in worst]
    return [
        Chart("bars", "Mean by criterion", {"mean": points}),
        Table(("Criterion", "Weight", "Labelled", "Mean"), rows, len(criteria) - len(rows)),
    ]


def _criterion_means(outputs: Sequence[OutputScore]) -> list[_CriterionMean]:
    scores: defaultdict[tuple[str | None, str, float], list[float]] = defaultdict(list)
    for output in outputs:
        for criterion in output.criteria:
            if criterion.normalized_score is not None:
                scores[output.item_id, criterion.criterion_id, criterion.weight].append(criterion.normalized_score)
    means = []
    for (item_id, criterion_id, weight), values in scores.items():
        name = quote(criterion_id) if item_id is None else f"{quote(criterion_id)} of {quote(item_id)}"
        means.append(_CriterionMean(name, weight, len(values), fmean(values)))
    return means


def _json(result: LabelScores, report_input_type: str | None = None) -> Iterator[bytes]:
    """Indented JSON with sorted keys, in pieces: the whole text would take more memory than the result does."""
    fields = result.written_fields()
    if report_input_type:
        fields["report_input_type"] = report_input_type
    separator = b"{\n"
    for name in sorted(fields):
        yield separator
        if name == "outputs":
            yield from _outputs_member(result.outputs)
        else:
            yield _lines_inside({name: fields[name]}, depth=1)
        separator = b",\n"
    yield b"\n}\n"


def _outputs_member(outputs: list[OutputScore]) -> Iterator[bytes]:
    separator = b'  "outputs": [\n'
    for piece in _pieces(outputs):
        yield separator
        yield _lines_inside([piece], depth=2)
        separator = b",\n"
    yield b"\n  ]"


def _lines_inside(value: object, depth: int) -> bytes:
    """Indented JSON without the lines of its outermost brackets."""
    brackets = sum(2 * level + len("[\n") for level in range(depth))
    return to_json(value)[brackets : -brackets - 1]


def _pieces(outputs: list[OutputScore]) -> Iterator[list[dict[str, Any]]]:
    """The outputs as JSON objects, some at a time. A criterion's entry that several share is encoded once."""
    for start in range(0, len(outputs), _OUTPUTS_IN_A_PIECE):
        piece = outputs[start : start + _OUTPUTS_IN_A_PIECE]
        distinct = {id(criterion): criterion for output in piece for criterion in output.criteria}
        encoded = dict(zip(distinct, map(pre_encoded, _CRITERIA.dump_python(list(distinct.values()))), strict=True))
        rows = _without_criteria(piece)
        for output, row in zip(piece, rows, strict=True):
            row["criteria"] = [encoded[id(criterion)] for criterion in output.criteria]
        yield rows


def _without_criteria(outputs: list[OutputScore]) -> list[dict[str, Any]]:
    """The outputs as plain values, each with an empty list of `criteria`."""
    rows: list[dict[str, Any]] = _OUTPUTS.dump_python(outputs, exclude={"__all__": {"criteria": {"__all__"}}})
    return rows


def _report_json(result: LabelScores) -> Iterator[bytes]:
    return _json(result, "auraone.evalkit.report_input.v0.1")


def _jsonl(result: LabelScores) -> Iterator[bytes]:
    return map(to_jsonl, _pieces(result.outputs))


def _csv(result: LabelScores) -> bytes:
    rows = _without_criteria(result.outputs)
    for row in rows:
        row["missing_criteria"] = ",".join(row["missing_criteria"])
    optional = [name for name in ("trial", "item_id", "error") if any(name in row for row in rows)]
    return to_csv([*_CSV_COLUMNS, *optional], rows)


FORMATS = {"json": _json, "report-json": _report_json, "jsonl": _jsonl, "csv": _csv}
