"""`evalgate trend`."""

from collections.abc import Sequence

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import suites_option
from evalgate.cli.protect import protect_inputs
from evalgate.gate.history.trend import trend_of


@command("trend", formats=("text", "json", "markdown", "html"), example="evalgate trend -o trend.html")
@suites_option
@click.option("--ref", metavar="REF", help="The newest commit to show.  [default: the default branch]")
def run(call: Call, suites: Sequence[str], ref: str | None) -> None:
    """Show what the history holds, by suite and by case."""
    protect_inputs([call.out], call.config.all_paths)
    call.emit(trend_of(call.config, suites, ref))
