"""`evalgate init`."""

import click

from evalgate.adopt.scaffold import init_project
from evalgate.cli.common import Call, command
from evalgate.cli.options import scale_option
from evalgate.files.source import FieldMap


@command("init", example="evalgate init\nevalgate init --command 'python run_evals.py'")
@click.option(
    "--source",
    metavar="OWNER/REPO@REF",
    help="Where the Action and the hooks come from.  [default: where evalgate was installed from]",
)
@click.option("--command", "program", metavar="COMMAND", help="What runs your evals.  [default: by the harness]")
@scale_option
def run(call: Call, source: str | None, program: str | None) -> None:
    """Set a repository up, overwriting nothing.

    Finds the harness, rubrics, traces and result files, and writes the config, the workflow and the hook entries.
    """
    # The map goes into the config, and may be for results that do not exist yet.
    fields, call.fields = call.fields, FieldMap()
    call.emit(init_project(source, command=program, map=fields.paths, scale=fields.scale))
