"""`evalgate qa card`."""

import os

import click

from evalgate.cli.common import Call, command
from evalgate.errors import EvalgateError
from evalgate.qa.card import SECTIONS, CardType, dataset_card


@command(
    "card", example="evalgate qa card --metadata card.yaml --data test.jsonl -o README.md", formats=("markdown", "json")
)
@click.argument("verb", type=click.Choice(("init",)), required=False, metavar="[init]")
@click.option("--metadata", metavar="FILE", help="What the card says, as YAML or JSON.")
@click.option("--data", metavar="FILE", multiple=True, help="A data file to count. Repeatable.")
@click.option(
    "--type", "kind", type=click.Choice(list(SECTIONS)), default="eval", show_default=True, help="Which sections."
)
@click.option("--dataset-name", help="The title, in place of the metadata's.")
@click.option("--license", help="The licence, in place of the metadata's.")
@click.option("--force", is_flag=True, help="Replace the --out file if it exists.")
def run(
    call: Call,
    verb: str | None,
    metadata: str | None,
    data: tuple[str, ...],
    kind: CardType,
    dataset_name: str | None,
    license: str | None,
    force: bool,
) -> None:
    """Write a dataset card from metadata and the data."""
    if call.out and os.path.isfile(call.out) and not force:
        raise EvalgateError("exists already", "Pass --force to replace it, or choose another --out", call.out)
    metadata_source = call.source(metadata) if metadata else None
    call.emit(dataset_card(metadata_source, call.sources(data), kind=kind, title=dataset_name, license=license))
