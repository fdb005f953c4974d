"""`evalgate score`."""

import os

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.options import pass_threshold_option
from evalgate.cli.protect import protect_inputs
from evalgate.errors import FINDINGS
from evalgate.score.label_scores import LabelScores
from evalgate.score.labels import score_labels
from evalgate.score.predictions import TextScores, evaluate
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
    if as_json:
        call.format = "json"
    if file is not None:
        if any([rubric, responses, labels, strict, pass_threshold is not None, call.format == "report-json"]):
            raise click.UsageError("FILE takes --scorers; the other options and report-json go with --rubric.")
        call.emit(TextScores.model_validate(evaluate(call.source(file), scorers, redactor=call.redactor)))
        return 0

    if labels is None and responses is not None:
        labels = os.path.join(os.path.dirname(responses), "labels.jsonl")
        protect_inputs([call.out], [labels])
    if rubric is None or labels is None or scorers is not None:
        raise click.UsageError("Give either --rubric and --labels, or a FILE of predictions with --scorers.")
    response_file = None if responses is None else call.source(responses)
    result = score_labels(call.source(rubric), response_file, call.source(labels), pass_threshold=pass_threshold)
    call.emit(result)
    return _report_missing_labels(call, result, strict)


def _report_missing_labels(call: Call, result: LabelScores, strict: bool) -> int:
    """Name a missing label on standard error, unless the text on the screen has just done so. Gives the exit code."""
    if not result.summary.missing_label_count:
        return 0
    if strict or call.out or call.format != "text":
        first = next(output for output in result.outputs if output.missing_criteria)
        missing = count(result.summary.missing_label_count, "label is", "labels are")
        example = call.redactor.text(f"{quote(first.output_id)} has none for {quote_some(first.missing_criteria)}")
        severity = "error" if strict else "warning"
        say(f"{severity}: {missing} missing; {example}. Add them, or mark them not applicable.")
    return FINDINGS if strict else 0
