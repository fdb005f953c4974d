"""`init` and `schema`."""

import os

import click

from evalgate.cli.common import Call, command

_SCHEMAS = os.path.join(os.path.dirname(os.path.dirname(__file__)), "schemas")
_SCHEMA_SUFFIX = ".schema.json"


@command("init", example="evalgate init")
@click.option(
    "--source",
    metavar="OWNER/REPO@REF",
    help="Where the Action and the hooks come from.  [default: where evalgate was installed from]",
)
def init(call: Call, source: str | None) -> None:
    """Set a repository up, overwriting nothing.

    Finds rubrics, traces and result files, and writes the config, first baselines, the workflow and the hook entries.
    """
    from evalgate.adopt.scaffold import init_project
    from evalgate.report.document import Bullets, Document, Heading, Paragraph
    from evalgate.text import quote

    setup = init_project(source)
    done = Bullets([Paragraph(f"{step.action} {quote(step.file)}: {step.detail}") for step in setup.steps])
    to_do = Bullets([Paragraph(text) for text in setup.to_do])
    call.emit(setup, lambda: Document("evalgate is set up", [done, Heading("Next"), to_do]))


@command("schema", formats=("json",), example="evalgate schema config -o evalgate.schema.json")
@click.argument("name", type=click.Choice(sorted(name.removesuffix(_SCHEMA_SUFFIX) for name in os.listdir(_SCHEMAS))))
def schema(call: Call, name: str) -> None:
    """Print the JSON Schema of the config or of a file format."""
    with open(os.path.join(_SCHEMAS, name + _SCHEMA_SUFFIX), "rb") as file:
        call.write(file.read())


COMMANDS: list[click.Command] = [init, schema]
