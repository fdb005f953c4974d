"""Both kinds of score result. The views take the result itself, or its JSON read back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from math import fsum
from typing import TYPE_CHECKING, Any

import msgspec

from evalgate.files.write import to_csv, to_json, to_jsonl
from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, Tone, figure
from evalgate.score.cases import named
from evalgate.text import count, quote, quote_some

if TYPE_CHECKING:
    from evalgate.score.labels import LabelScores, OutputScore

RESULTS = {True: "pass", False: "fail", None: "unscored"}

_SHOWN = 20
_BINS = 10
_CHUNK_OUTPUTS = 500
_COLUMNS = ("output_id", "score", "passed", "applicable_weight", "weighted_points", "missing_criteria")


def labels_document(result: "LabelScores | Mapping[str, Any]") -> Document:
    from evalgate.score.labels import LabelScores
    from evalgate.stats.intervals import wilson

    scores = result if isinstance(result, LabelScores) else msgspec.convert(result, LabelScores)
    summary, outputs = scores.summary, scores.outputs
    interval = wilson(summary.passed_outputs, summary.scored_outputs)
    # Trials of one output are not independent, which the interval would assume.
    independent = len({output.output_id for output in outputs}) == len(outputs)
    blocks: list[Block] = [
        Paragraph(
            f"Average score {figure(summary.average_score)}. "
            f"Pass rate {figure(summary.pass_rate, interval if independent else None, '.1%')}."
        )
    ]
    if summary.average_unclipped_score is not None:
        blocks.append(Paragraph(f"With scores below 0 kept, the average is {figure(summary.average_unclipped_score)}."))
    if summary.missing_label_count:
        missing = count(summary.missing_label_count, "label is", "labels are")
        blocks.append(Paragraph(f"{missing} missing, and counted as the worst score. --strict fails on that.", "warn"))
    if summary.unscored_outputs:
        unscored = count(summary.unscored_outputs, "output has", "outputs have")
        blocks.append(Paragraph(f"{unscored} no score, because no criterion with a positive weight applies.", "warn"))
    lowest = nsmallest(_SHOWN, outputs, key=lambda output: (not output.missing_criteria, output.score or 0))
    rows = [
        (
            named((output.output_id, output.trial)),
            figure(output.score),
            "error" if output.error else RESULTS[output.passed],
            quote_some(output.missing_criteria, 3),
        )
        for output in lowest
    ]
    width = 4 if summary.missing_label_count else 3
    columns = ("Output", "Score", "Result", "Missing labels")
    blocks += [
        distribution([output.score for output in outputs if output.score is not None]),
        Heading("Outputs, worst first"),
        Table(columns[:width], [row[:width] for row in rows], len(outputs) - len(rows)),
        *_criteria(outputs),
    ]
    passed = f"{summary.passed_outputs:,} of {count(summary.scored_outputs, 'output')}"
    tone: Tone = "pass" if summary.passed_outputs == len(outputs) and not summary.missing_label_count else "warn"
    return Document(f"Score: {passed} passed at {scores.pass_threshold:g}", blocks, tone)


def _criteria(outputs: Sequence["OutputScore"]) -> list[Block]:
    values: defaultdict[tuple[str | None, str, float], list[float]] = defaultdict(list)
    for output in outputs:
        for scored in output.criteria:
            if scored.normalized_score is not None:
                values[output.item_id, scored.criterion_id, scored.weight].append(scored.normalized_score)
    means = {key: fsum(given) / len(given) for key, given in values.items()}
    worst = nsmallest(_SHOWN, means, key=lambda key: 1 - means[key] if key[2] < 0 else means[key])
    names = {key: quote(key[1]) + ("" if key[0] is None else f" of {quote(key[0])}") for key in worst}
    rows = [(names[key], f"{key[2]:g}", f"{len(values[key]):,}", figure(means[key])) for key in worst]
    points = [Point(names[key], means[key], tone="warn" if key[2] < 0 else "") for key in worst]
    return [
        Heading("Criteria, worst first"),
        Chart("bars", "Mean by criterion", {"mean": points}),
        Table(("Criterion", "Weight", "Labelled", "Mean"), rows, len(means) - len(rows)),
    ]


def predictions_document(result: Mapping[str, Any]) -> Document:
    means, rows = result["means"], result["rows"]
    lowest = nsmallest(_SHOWN // 2, enumerate(rows, 1), key=lambda pair: pair[1]["mean"])
    shown = [
        (f"record {at}" if row.get("id") is None else quote(row["id"]), *(figure(row.get(n)) for n in (*means, "mean")))
        for at, row in lowest
    ]
    overall = {**means, "mean": fsum(means.values()) / len(means)}
    blocks: list[Block] = [
        Table(("Scorer", "Mean"), [(quote(name), figure(value, spec=".4f")) for name, value in overall.items()]),
        Chart("bars", "Mean by scorer", {"mean": [Point(quote(name), value) for name, value in means.items()]}),
        distribution([row["mean"] for row in rows]),
    ]
    if blank := [row.get("id") or f"record {at}" for at, row in enumerate(rows, 1) if row.get("no_reference")]:
        have = count(len(blank), "record has", "records have")
        blocks.append(Paragraph(f"{have} no reference, and so can match none: {quote_some(blank)}.", "warn"))
    blocks += [Heading("Lowest records"), Table(("Id", *map(quote, overall)), shown, len(rows) - len(shown))]
    return Document(f"Score: {count(result['count'], 'record')}", blocks)


def distribution(scores: Sequence[float]) -> Chart:
    bins = Counter(min(int(score * _BINS + 1e-9), _BINS - 1) for score in scores)
    points = [Point(f"{at / _BINS:g}–{(at + 1) / _BINS:g}", bins[at]) for at in range(_BINS)]
    return Chart("histogram", "Score distribution", {"outputs": points})


def labels_json(result: "LabelScores", **extra: str) -> Iterator[bytes]:
    """The same bytes as `to_json`, in pieces: the whole text would take more memory than the result does."""
    frame: dict[str, Any] = msgspec.structs.asdict(result) | extra | {"outputs": []}
    before, _, after = to_json(frame, sort_keys=True).partition(b'"outputs": []')
    opening, closing = b'"outputs": [', b"\n  ]"
    yield before + opening
    for number, outputs in enumerate(_chunks(result)):
        text = to_json({"outputs": outputs})
        yield b"," * bool(number) + text[text.index(opening) + len(opening) : text.rindex(closing)]
    yield closing + after


def labels_jsonl(result: "LabelScores") -> Iterator[bytes]:
    return map(to_jsonl, _chunks(result))


def _chunks(result: "LabelScores") -> Iterator[list["OutputScore"]]:
    return (result.outputs[start : start + _CHUNK_OUTPUTS] for start in range(0, len(result.outputs), _CHUNK_OUTPUTS))


def labels_csv(result: "LabelScores") -> bytes:
    known = [
        name for name in ("trial", "item_id", "error") if any(getattr(o, name) is not None for o in result.outputs)
    ]
    rows = (msgspec.structs.asdict(o) | {"missing_criteria": ",".join(o.missing_criteria)} for o in result.outputs)
    return to_csv([*_COLUMNS, *known], rows)


def predictions_csv(result: Mapping[str, Any]) -> bytes:
    known = [name for name in ("trial", "error") if any(name in row for row in result["rows"])]
    return to_csv(["id", *result["means"], "mean", *known], result["rows"])
