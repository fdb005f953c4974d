"""`evalgate init`."""

import click

from evalgate.adopt.scaffold import init_project
from evalgate.cli.common import Call, command


@command("init", example="evalgate init")
@click.option(
    "--source",
    metavar="OWNER/REPO@REF",
    help="Where the Action and the hooks come from.  [default: where evalgate was installed from]",
)
def run(call: Call, source: str | None) -> None:
    """Set a repository up, overwriting nothing.

    Finds rubrics, traces and result files, and writes the config, first baselines, the workflow and the hook entries.
    """
    call.emit(init_project(source))
