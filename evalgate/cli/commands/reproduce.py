"""`evalgate reproduce`."""

from collections.abc import Sequence

import click

from evalgate.cli.common import Call, command
from evalgate.cli.console import say
from evalgate.cli.options import VERDICT_FORMATS, baselines_option, fail_on_option, runs_option
from evalgate.errors import FINDINGS, exit_code
from evalgate.gate.reproduce import reproduce, reproduce_here


@command("reproduce", formats=VERDICT_FORMATS, example="evalgate reproduce evalgate-evidence.json.gz")
@click.argument("file")
@click.option("--here", is_flag=True, help="Judge this checkout instead, and say how it differs from FILE.")
@runs_option
@baselines_option
@fail_on_option
def run(call: Call, file: str, here: bool, runs: Sequence[str], baselines: Sequence[str], fail_on: str) -> int:
    """Recompute a verdict from its evidence file, offline.

    Exits as `gate` does, or with 1 if the fingerprint is not the recorded one.
    """
    again = reproduce_here(file, call.config, runs, baselines) if here or runs or baselines else reproduce(file)
    call.emit(again.verdict)
    if again.differences:
        say("\n".join(["The fingerprint differs.", *again.differences]))
        return FINDINGS
    say("The fingerprint matches.")
    return exit_code(again.verdict.verdict, fail_on)
