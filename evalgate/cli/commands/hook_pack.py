"""`evalgate hook pack`."""

from evalgate.cli.common import Call, command
from evalgate.errors import FINDINGS
from evalgate.gate.fixes import drift_fix
from evalgate.gate.inputs import Inputs
from evalgate.gate.locate import staged_project
from evalgate.pack.drift import PackDrift
from evalgate.report.document import with_next_step
from evalgate.report.views.pack_drift import document


@command("pack", example="evalgate hook pack")
def run(call: Call) -> int:
    """Check the staged packs against their staged sources."""
    drifts = {}
    with staged_project(call.config_path) as (index, config):
        call.config = config
        for suite in config.suites.values():
            drift = Inputs(config, suite, index).drift
            if suite.pack and drift:
                drifts[config.path(suite.pack)] = drift
    if not drifts:
        return 0
    call.emit(PackDrift.of(drifts), lambda safe: with_next_step(document(safe), *drift_fix(config)))
    return FINDINGS
