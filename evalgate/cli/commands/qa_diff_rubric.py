"""`evalgate qa diff-rubric`."""

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import pass_threshold_option
from evalgate.score.flips import diff_rubrics


@command(
    "diff-rubric",
    example="evalgate qa diff-rubric old.jsonl new.jsonl --labels labels.jsonl",
    formats=("text", "json", "jsonl", "markdown"),
)
@click.argument("old")
@click.argument("new")
@click.option("--labels", metavar="FILE", help="Also list the outputs whose pass or fail flips.")
@click.option("--responses", metavar="FILE", help="The outputs, where they say which item each answers.")
@pass_threshold_option
def run(
    call: Call, old: str, new: str, labels: str | None, responses: str | None, pass_threshold: float | None
) -> None:
    """Show what changed between two versions of a rubric."""
    if labels is None and (responses or pass_threshold is not None):
        raise click.UsageError("--responses and --pass-threshold go with --labels.")
    diff = diff_rubrics(
        call.source(old),
        call.source(new),
        None if labels is None else call.source(labels),
        responses=None if responses is None else call.source(responses),
        pass_threshold=pass_threshold,
    )
    call.emit(diff)
