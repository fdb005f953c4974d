"""`evalgate schema`."""

import click

from evalgate.adopt.schemas import MODELS, json_schema
from evalgate.cli.common import Call, command
from evalgate.files.write import to_json


@command("schema", formats=("json",), example="evalgate schema config -o evalgate.schema.json")
@click.argument("name", type=click.Choice(list(MODELS)))
def run(call: Call, name: str) -> None:
    """Print the JSON Schema of the config or of a file format."""
    call.write(to_json(json_schema(name)))
