"""`lint`, `score`, and the QA commands about rubrics."""

import os

import click

from evalgate.cli.common import Call, command, protect_inputs, say
from evalgate.errors import FINDINGS

_pass_threshold = click.option(
    "--pass-threshold", type=click.FloatRange(0, 1), help="The score at which an output passes.  [default: 0.75]"
)


@command(
    "lint",
    example="evalgate lint evals/rubric.jsonl --fail-on warning",
    formats=("text", "json", "jsonl", "sarif", "github"),
)
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--rubric", "named", metavar="FILE", multiple=True, help="A FILE, as EvalKit names it.")
@click.option("--schema-only", is_flag=True, help="Report only provable defects.")
@click.option(
    "--fail-on",
    type=click.Choice(["info", "warning", "error", "none"]),
    default="error",
    show_default=True,
    help="The lowest severity that exits with 1.",
)
@click.option("--disable-rule", "disable", metavar="RULE", multiple=True, help="Such as R001. Repeatable.")
def lint(
    call: Call,
    files: tuple[str, ...],
    named: tuple[str, ...],
    schema_only: bool,
    fail_on: str,
    disable: tuple[str, ...],
) -> int:
    """Validate and lint rubrics.

    A rubric is JSONL, JSON, YAML, CSV or Markdown. Without FILE, those of the config are linted.
    """
    from evalgate.files.write import to_json, to_jsonl
    from evalgate.report.lint import finding_annotations, lint_document, sarif
    from evalgate.rubric.lint import lint_rubrics

    config = call.config
    sources = call.sources(dict.fromkeys(files + named or map(config.path, config.rubric_paths)))
    protect_inputs([call.out], [source.name for source in sources])
    result = lint_rubrics(sources, disable=(*config.lint.disable, *disable), schema_only=schema_only, fail_on=fail_on)
    root = os.environ.get("GITHUB_WORKSPACE") or "."
    call.emit(
        result,
        lambda: lint_document(result),
        jsonl=lambda: to_jsonl(result.findings or [{"ok": True, "path": path} for path in result.files]),
        sarif=lambda: to_json(sarif(result, root)),
        github=lambda: "".join(line + "\n" for line in finding_annotations(result.findings, root)).encode(),
    )
    return 0 if result.ok else FINDINGS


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
@_pass_threshold
@click.option("--strict", is_flag=True, help="Exit with 1 if a label is missing.")
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def score(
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
    from evalgate.files.write import to_jsonl
    from evalgate.report.scores import predictions_csv, predictions_document
    from evalgate.score.predictions import evaluate

    result = evaluate(call.source(file), scorers)
    call.emit(
        result,
        lambda: predictions_document(result),
        jsonl=lambda: to_jsonl(result["rows"]),
        csv=lambda: predictions_csv(result),
    )
    return 0


def _score_labels(
    call: Call, rubric: str, responses: str | None, labels: str, threshold: float | None, strict: bool
) -> int:
    from evalgate.report.scores import labels_csv, labels_document, labels_json, labels_jsonl
    from evalgate.score.labels import score_labels
    from evalgate.text import count, quote, quote_some

    answers = None if responses is None else call.source(responses)
    result = score_labels(call.source(rubric), answers, call.source(labels), pass_threshold=threshold)
    call.emit(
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


@command(
    "diff-rubric",
    example="evalgate qa diff-rubric old.jsonl new.jsonl --labels labels.jsonl",
    formats=("text", "json", "jsonl", "markdown"),
)
@click.argument("old")
@click.argument("new")
@click.option("--labels", metavar="FILE", help="Also list the outputs whose pass or fail flips.")
@click.option("--responses", metavar="FILE", help="The outputs, where they say which item each answers.")
@_pass_threshold
def diff_rubric(
    call: Call, old: str, new: str, labels: str | None, responses: str | None, pass_threshold: float | None
) -> None:
    """Show what changed between two versions of a rubric."""
    from evalgate.report.rubric_changes import diff_document
    from evalgate.score.flips import diff_rubrics

    if labels is None and (responses or pass_threshold is not None):
        raise click.UsageError("--responses and --pass-threshold go with --labels.")
    marks, answers = (None if path is None else call.source(path) for path in (labels, responses))
    result = diff_rubrics(call.source(old), call.source(new), marks, responses=answers, pass_threshold=pass_threshold)
    call.emit(result, lambda: diff_document(result))


@command(
    "weight-calibrate",
    example="evalgate qa weight-calibrate scenarios.json",
    formats=("text", "json", "jsonl", "markdown"),
)
@click.argument("scenarios")
def weight_calibrate(call: Call, scenarios: str) -> None:
    """Show how a ranking of models depends on the weights.

    SCENARIOS is JSON or YAML with `criteria`, `models` and their scores, and `scenarios` and their weights.
    """
    from evalgate.qa.weights import calibrate_weights
    from evalgate.report.rubric_changes import weights_document

    result = calibrate_weights(call.source(scenarios))
    call.emit(result, lambda: weights_document(result))


COMMANDS = [lint, score]
QA_COMMANDS = [diff_rubric, weight_calibrate]
