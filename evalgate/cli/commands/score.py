"""`evalgate score`."""

import os

import click

from evalgate.cli.common import Call, command, protect_inputs
from evalgate.cli.console import say
from evalgate.cli.options import pass_threshold_option
from evalgate.errors import FINDINGS
from evalgate.files.write import to_jsonl
from evalgate.report.scores import (
    labels_csv,
    labels_document,
    labels_json,
    labels_jsonl,
    predictions_csv,
    predictions_document,
)
from evalgate.score.labels import score_labels
from evalgate.score.predictions import evaluate
from evalgate.text import count, quote, quote_some


@command(
    "score",
    example="evalgate score --rubric rubric.jsonl --responses outputs.jsonl --labels labels.jsonl -o scores.json\n"
    "evalgate score predictions.jsonl --scorers contains,token_f1",
    formats=("text", "json", "jsonl", "csv", "report-json", "markdown"),
)
@click.argument("file", required=False)
@click.option(
    "--scorers",
    metavar="A,B",
    help="For FILE: exact, normalized_exact, contains, token_f1, rouge_l, regex, numeric, json_match, json_valid, "
    "nonempty, no_refusal, no_placeholder.  [default: normalized_exact,token_f1,rouge_l]",
)
@click.option("--rubric", metavar="FILE", help="The criteria and their weights.")
@click.option("--responses", metavar="FILE", help="The outputs.  [default: those that the labels name]")
@click.option(
    "--labels",
    metavar="FILE",
    help="A score for each output and criterion.  [default: labels.jsonl beside the responses]",
)
@pass_threshold_option
@click.option("--strict", is_flag=True, help="Exit with 1 if a label is missing.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def run(
    call: Call,
    file: str | None,
    scorers: str | None,
    rubric: str | None,
    responses: str | None,
    labels: str | None,
    pass_threshold: float | None,
    strict: bool,
    as_json: bool,
) -> int:
    """Score outputs from labels, or from references.

    Give --rubric and --labels for weighted scores, or a FILE of predictions and references for the text scorers.
    """
    call.format = "json" if as_json else call.format
    if file is not None:
        if rubric or responses or labels or strict or pass_threshold is not None or call.format == "report-json":
            raise click.UsageError("FILE takes --scorers; the other options and report-json go with --rubric.")
        return _score_predictions(call, file, scorers)
    if labels is None and responses is not None:
        labels = os.path.join(os.path.dirname(responses), "labels.jsonl")
        protect_inputs([call.out], [labels])
    if rubric is None or labels is None or scorers is not None:
        raise click.UsageError("Give either --rubric and --labels, or a FILE of predictions with --scorers.")
    return _score_labels(call, rubric, responses, labels, pass_threshold, strict)


def _score_predictions(call: Call, file: str, scorers: str | None) -> int:
    result = evaluate(call.source(file), scorers)
    call.emit_unported(
        result,
        lambda: predictions_document(result),
        jsonl=lambda: to_jsonl(result["rows"]),
        csv=lambda: predictions_csv(result),
    )
    return 0


def _score_labels(
    call: Call, rubric: str, responses: str | None, labels: str, threshold: float | None, strict: bool
) -> int:
    answers = None if responses is None else call.source(responses)
    result = score_labels(call.source(rubric), answers, call.source(labels), pass_threshold=threshold)
    call.emit_unported(
        result,
        lambda: labels_document(result),
        json=lambda: labels_json(result),
        report_json=lambda: labels_json(result, report_input_type="auraone.evalkit.report_input.v0.1"),
        jsonl=lambda: labels_jsonl(result),
        csv=lambda: labels_csv(result),
    )
    first = next((output for output in result.outputs if output.missing_criteria), None)
    if first and (strict or call.out or call.format != "text"):
        missing = count(result.summary.missing_label_count, "label is", "labels are")
        example = f"{quote(first.output_id)} has none for {quote_some(first.missing_criteria)}"
        say(f"{'error' if strict else 'warning'}: {missing} missing; {example}. Add them, or mark them not applicable.")
    return FINDINGS if first and strict else 0
