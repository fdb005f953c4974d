"""`evalgate report`."""

import io
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stderr

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import scale_option
from evalgate.report.evidence_report import build_report


@command(
    "report",
    formats=("text", "markdown", "json", "html", "junit"),
    example="evalgate report verdict.json agreement.json -o report.html\nevalgate report results.json --format junit",
)
@click.argument("inputs", nargs=-1, metavar="INPUT...")
@click.option("--input", "--score", "named", metavar="FILE", multiple=True, help="An INPUT, as EvalKit names it.")
@click.option("--pass-threshold", type=click.FloatRange(0, 1), default=0.75, help="For a run that has only scores.")
@click.option("--name", help="The name of the pack that traces and incidents make.")
@click.option("--quiet", is_flag=True, help="Do not say where the report was written.")
@scale_option
def run(
    call: Call, inputs: Sequence[str], named: Sequence[str], pass_threshold: float, name: str | None, quiet: bool
) -> None:
    """Write an evidence report.

    An INPUT is a verdict, an evidence file, scores, a result file, a pack or its sources, a QA result in JSON, or
    EvalKit's report input. The exit code is 0 whatever the report says.
    """
    built = build_report(call.sources([*inputs, *named]), config=call.config, pass_threshold=pass_threshold, name=name)
    with redirect_stderr(io.StringIO()) if quiet else nullcontext():
        call.emit(built)
