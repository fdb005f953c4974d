"""`evalgate accept`."""

import sys

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import FRACTION, base_option
from evalgate.gate.accept import accept


@command(
    "accept", example='evalgate accept --suite support --reason "The smaller model costs a fifth" --owner platform'
)
@click.option("--reason", required=True, help="Why the change is wanted all the same.")
@click.option("--owner", required=True, help="Who answers for it.")
@click.option("--suite", metavar="NAME", help="Only in this suite.")
@click.option("--max-drop", type=FRACTION, help="The most that the pass rate or mean score may fall, such as 0.08.")
@base_option
def run(call: Call, reason: str, owner: str, suite: str | None, max_drop: float | None, base: str | None) -> None:
    """Accept a deliberate drop, or a weaker gate, in this change.

    It needs no results. It does not cover a pack's cases at a blocking severity, an outage or a floor.
    """
    if sys.stdin.isatty():
        # The comment's command has these words in their places.
        reason = click.prompt("Why is the change wanted", err=True) if reason == "WHY" else reason
        owner = click.prompt("Who answers for it", err=True) if owner == "WHO" else owner
    call.emit(accept(reason=reason, owner=owner, suite=suite, max_drop=max_drop, config=call.config_path, base=base))
