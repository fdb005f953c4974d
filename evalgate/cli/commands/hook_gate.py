"""`evalgate hook gate`."""

from evalgate.cli.common import Call, command
from evalgate.errors import BLOCK
from evalgate.gate.decide import decide
from evalgate.gate.fixes import verdict_fix
from evalgate.gate.locate import staged_project
from evalgate.gate.options import Options
from evalgate.report.document import with_next_step
from evalgate.report.views.verdict import hook_document


@command("gate", example="evalgate hook gate --config services/support/evalgate.toml")
def run(call: Call) -> int:
    """Judge what is staged against HEAD."""
    with staged_project(call.config_path) as (index, config):
        call.config = config
        verdict = decide(Options(config=call.config_path), config, index).verdict
        # A merge brings in what the other branch has accepted.
        if verdict.verdict == "block" and (merged := index.repository.resolve("MERGE_HEAD")):
            verdict = decide(Options(config=call.config_path, base=merged), config, index).verdict
    if verdict.verdict != "block":
        call.emit(verdict, hook_document)
        return 0
    call.emit(verdict, lambda safe: with_next_step(hook_document(safe), *verdict_fix(safe, config)))
    return BLOCK
