"""`evalgate gate`."""

from typing import Any

import click

from evalgate.cli.common import Call, command
from evalgate.cli.gating import emit_decision, gate_options, resolved_options
from evalgate.cli.options import VERDICT_FORMATS
from evalgate.files.write import to_jsonl, write_file
from evalgate.gate.decide import decide


@command(
    "gate",
    formats=VERDICT_FORMATS,
    example="evalgate gate --base origin/main\nevalgate gate --run head.json --baseline base.json",
)
@click.argument("inputs", nargs=-1, metavar="[PACK | TRACES...]")
@gate_options
@click.option("--to-rerun", metavar="FILE", help="Also write the cases that more trials would settle, as JSON Lines.")
def run(call: Call, fail_on: str, evidence_file: str | None, to_rerun: str | None, **flags: Any) -> int:
    """Say pass, warn or block."""
    decision = decide(resolved_options(call, flags, [evidence_file, to_rerun]), call.config)
    if to_rerun is not None:
        suites = decision.verdict.suites
        lines = [case.model_dump() | {"suite": suite.name} for suite in suites for case in suite.to_rerun]
        write_file(to_rerun, to_jsonl(lines))
    return emit_decision(call, decision, evidence_file, fail_on)
