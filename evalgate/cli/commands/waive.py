"""`evalgate waive`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import as_of_option, base_option, parse_date
from evalgate.gate.options import Options
from evalgate.gate.waive import Waived, add_waivers


@command(
    "waive",
    example='evalgate waive refund-window --reason "Waits for the new policy" --owner support --until 2030-03-01',
)
@click.argument("cases", nargs=-1, metavar="[CASE...]")
@click.option("--regressed", is_flag=True, help="Waive every case that this change broke.")
@click.option("--reason", required=True, help="Why the failure is accepted.")
@click.option("--owner", required=True, help="Who answers for it.")
@click.option("--until", required=True, metavar="DATE", callback=parse_date, help="The last day on which it holds.")
@click.option("--suite", metavar="NAME", help="Only in this suite.")
@base_option
@as_of_option
def run(call: Call, cases: Sequence[str], base: str | None, as_of: date | None, **terms: Any) -> None:
    """Accept known failures for a time, in the config."""
    if not cases and not terms["regressed"]:
        raise click.UsageError("Name the cases, or pass --regressed.")
    options = Options(config=call.config_path, base=base, as_of=as_of, fields=call.fields)
    call.emit(Waived(waivers=add_waivers(options, cases, **terms)))
