"""`evalgate qa card`."""

import os

import click

from evalgate.cli.common import Call, command
from evalgate.errors import EvalgateError
from evalgate.files.write import to_json
from evalgate.qa.card import dataset_card
from evalgate.report.qa_datasets import render_card


@command(
    "card", example="evalgate qa card --metadata card.yaml --data test.jsonl -o README.md", formats=("markdown", "json")
)
@click.argument("verb", type=click.Choice(("init",)), required=False, metavar="[init]")
@click.option("--metadata", metavar="FILE", help="What the card says, as YAML or JSON.")
@click.option("--data", metavar="FILE", multiple=True, help="A data file to count. Repeatable.")
@click.option(
    "--type", "kind", type=click.Choice(("eval", "robotics")), default="eval", show_default=True, help="Which sections."
)
@click.option("--dataset-name", help="The title, in place of the metadata's.")
@click.option("--license", help="The licence, in place of the metadata's.")
@click.option("--force", is_flag=True, help="Replace the --out file if it exists.")
def run(
    call: Call,
    verb: str | None,
    metadata: str | None,
    data: tuple[str, ...],
    kind: str,
    dataset_name: str | None,
    license: str | None,
    force: bool,
) -> None:
    """Write a dataset card from metadata and the data."""
    if call.out and os.path.isfile(call.out) and not force:
        raise EvalgateError("exists already", "Pass --force to replace it, or choose another --out", call.out)
    given = call.source(metadata) if metadata else None
    card = dataset_card(given, call.sources(data), kind=kind, title=dataset_name, license=license)
    call.write(to_json(card) if call.format == "json" else render_card(card, call.redactor).encode())
