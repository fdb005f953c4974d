"""`evalgate run`."""

import os
from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.gating import emit_decision, gate_options, resolved_options
from evalgate.cli.options import VERDICT_FORMATS
from evalgate.gate.reruns.commands import Commands


@command("run", formats=VERDICT_FORMATS, example="evalgate run\nevalgate run --suite support --max-extra 200")
@gate_options
@click.option(
    "--max-extra",
    type=click.IntRange(0),
    metavar="TRIALS",
    help="The most trials to add, of all suites on both commits.  [default: 10 for each case]",
)
def run(call: Call, fail_on: str, evidence_file: str | None, max_extra: int | None, **flags: Any) -> int:
    """Run the evals, rerun what is in doubt, and say pass, warn or block.

    It runs each suite's `command`, and reruns suspect cases on this change and on the base commit.
    """
    options = resolved_options(call, flags, [evidence_file])
    decision = Commands(os.environ, max_extra, say).decide(options, call.config)
    return emit_decision(call, decision, evidence_file, fail_on)
