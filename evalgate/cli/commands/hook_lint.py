"""`evalgate hook lint`."""

from evalgate.cli.common import Call, command
from evalgate.errors import FINDINGS
from evalgate.gate.fixes import lint_fix
from evalgate.gate.locate import required_sources, staged_project
from evalgate.report.document import with_next_step
from evalgate.report.views.lint import document
from evalgate.rubric.lint import lint_rubrics


@command("lint", example="evalgate hook lint")
def run(call: Call) -> int:
    """Lint the staged rubrics."""
    with staged_project(call.config_path) as (index, config):
        call.config = config
        rubrics = required_sources(config, index, config.rubric_paths)
    if not rubrics:
        return 0
    result = lint_rubrics(rubrics, disable=config.lint.disable)
    if result.ok:
        return 0
    call.emit(result, lambda safe: with_next_step(document(safe), *lint_fix(safe.findings, config)))
    return FINDINGS
