"""Options and formats that several commands have."""

from collections.abc import Callable
from datetime import date
from typing import Any

import click

from evalgate.errors import FAIL_ON
from evalgate.files.scores import Scale, to_scale
from evalgate.files.values import to_date, to_texts

VERDICT_FORMATS = ("text", "json", "markdown", "html", "junit")
REPORT_FORMATS = ("text", "json", "jsonl", "markdown", "html")
FRACTION = click.FloatRange(0, 1)


def parse_date(_: click.Context, __: click.Parameter, text: str | None) -> date | None:
    try:
        return None if text is None else to_date(text)
    except ValueError as expected:
        raise click.BadParameter(f"write {expected}") from None


def _parse_scale(_: click.Context, __: click.Parameter, text: str | None) -> Scale | None:
    try:
        return None if text is None else to_scale(text)
    except ValueError:
        raise click.BadParameter("write the lowest score and then the highest, such as 1,5") from None


scale_option = click.option(
    "--scale", "score_scale", metavar="LOW,HIGH", callback=_parse_scale, help="The range of scores.  [default: 0,1]"
)
fail_on_option = click.option(
    "--fail-on",
    type=click.Choice(list(FAIL_ON)),
    default="warn",
    show_default=True,
    help="The mildest verdict that exits with a code other than 0.",
)
base_option = click.option(
    "--base", metavar="REF", help="The commit that baselines come from.  [default: where the branch began]"
)
suites_option = click.option(
    "--suite", "suites", metavar="NAME", multiple=True, help="Only this suite of the config. Repeatable."
)
history_option = click.option(
    "--history", metavar="COMMIT", help="Read the history as it was at this commit of its branch, or `none`."
)
as_of_option = click.option("--as-of", metavar="DATE", callback=parse_date, help="The day on which waivers are judged.")
runs_option = click.option(
    "--run", "runs", metavar="[SUITE=]FILE", multiple=True, help="This change's results. Repeatable."
)
baselines_option = click.option(
    "--baseline", "baselines", metavar="[SUITE=]FILE", multiple=True, help="Earlier results. Repeatable."
)
pass_threshold_option = click.option(
    "--pass-threshold", type=FRACTION, help="The score at which an output passes.  [default: 0.75]"
)


def marking(function: Callable[..., Any]) -> Callable[..., Any]:
    """The options that say which traces failed and which are golden."""
    for option in (
        click.option("--fail-below", type=float, metavar="SCORE", help="A lower score is a failure.  [default: 0.75]"),
        click.option("--golden", metavar="TRACE_ID", multiple=True, help="Pin this trace as right. Repeatable."),
        click.option("--mark", "failed", metavar="TRACE_ID", multiple=True, help="This trace failed. Repeatable."),
    ):
        function = option(function)
    return function


def sheet_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The options that say what the columns of a sheet of labels are."""
    for name, each in (("--criteria", "criterion"), ("--reviewers", "reviewer")):
        meaning = f"The columns of a sheet that has one for each {each}."
        function = click.option(name, metavar="A,B,...", default="", type=to_texts, help=meaning)(function)
    return function
