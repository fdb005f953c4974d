"""`evalgate record`."""

import os
from collections.abc import Sequence

import click

from evalgate.cli.common import Call, command
from evalgate.cli.options import fail_on_option, runs_option, scale_option, suites_option
from evalgate.cli.protect import protect_inputs
from evalgate.errors import EvalgateError, exit_code
from evalgate.gate.history.recording import record_results
from evalgate.gate.options import Options


@command("record", formats=("text", "json", "markdown"), example="evalgate record --push")
@suites_option
@runs_option
@click.option("--push", is_flag=True, help="Publish the history to `origin`.")
@fail_on_option
@scale_option
def run(call: Call, suites: Sequence[str], runs: Sequence[str], push: bool, fail_on: str) -> int:
    """Add this commit's results to the history.

    It writes to the branch `evalgate-history`, and touches neither the work tree nor the index. It exits 20 if the
    results are an outage, or beyond noise below the last accepted level.
    """
    is_github_pull = os.environ.get("GITHUB_EVENT_NAME", "").startswith(("pull_request", "merge_group"))
    if is_github_pull or "CI_MERGE_REQUEST_IID" in os.environ:
        raise EvalgateError("a change that is under review is never recorded", "Record on the default branch")
    protect_inputs([call.out], call.config.all_paths)
    options = Options(config=call.config_path, suites=suites, runs=runs, fields=call.fields)
    recording = record_results(options, call.config, push)
    call.emit(recording)
    return exit_code(recording.level, fail_on)
