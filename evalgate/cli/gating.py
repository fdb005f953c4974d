"""What `gate` and `run` share: their options, and how they end."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

from evalgate.cli.common import Call
from evalgate.cli.options import (
    FRACTION,
    as_of_option,
    base_option,
    baselines_option,
    fail_on_option,
    history_option,
    runs_option,
    scale_option,
    suites_option,
)
from evalgate.cli.protect import protect_inputs
from evalgate.errors import exit_code
from evalgate.files.write import write_file
from evalgate.gate.decide import Decision
from evalgate.gate.evidence_file import evidence_bytes
from evalgate.gate.gitlab import gitlab_base
from evalgate.gate.options import Options
from evalgate.github.event import base_commit


def _words(_: click.Context, __: click.Parameter, text: str | None) -> list[str] | None:
    return None if text is None else text.lower().replace(",", " ").split()


def _base_finder(environment: Mapping[str, str]) -> Callable[[Mapping[str, str], str], str | None] | None:
    """How this CI service, if it is one that we know, names the base commit."""
    if "GITHUB_EVENT_PATH" in environment:
        return base_commit
    if any(name.startswith(("GITLAB_CI", "CI_MERGE_REQUEST_")) for name in environment):
        return gitlab_base
    return None


_OPTIONS = (
    suites_option,
    runs_option,
    baselines_option,
    base_option,
    history_option,
    fail_on_option,
    click.option("--block-severities", metavar="A,B", callback=_words, help="Open pack cases of these block."),
    click.option("--warn-threshold", type=FRACTION, help="The pack risk that warns.  [default: 0.35]"),
    click.option("--block-threshold", type=FRACTION, help="The pack risk that blocks.  [default: 0.65]"),
    click.option("--pass-threshold", type=FRACTION, help="The score that passes.  [default: 0.75]"),
    scale_option,
    click.option("--false-block-rate", type=float, help="How often noise alone may block.  [default: 0.05]"),
    click.option("--deterministic", is_flag=True, default=None, help="Reruns never differ, so any regression blocks."),
    click.option("--allow-missing", is_flag=True, default=None, help="The run is a deliberate subset of the baseline."),
    as_of_option,
    click.option(
        "--evidence", "evidence_file", metavar="FILE", help="Also write the file that `evalgate reproduce` reads."
    ),
)


def gate_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def resolved_options(call: Call, flags: Mapping[str, Any], outputs: Sequence[str | None]) -> Options:
    """With the base commit that the CI service names. `outputs` are files to be written besides `--out`."""
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false")
    options = Options(config=call.config_path, fields=call.fields, in_ci=in_ci, **flags)
    if options.base is None and (find_base := _base_finder(os.environ)) and options.needs_base(call.config):
        options.base = find_base(os.environ, call.config.path("."))
    protect_inputs([call.out, *outputs], [*options.inputs, *options.runs, *options.baselines, *call.config.all_paths])
    return options


def emit_decision(call: Call, decision: Decision, evidence_file: str | None, fail_on: str) -> int:
    """Gives the exit code."""
    verdict, evidence = decision
    if evidence_file is not None:
        write_file(evidence_file, evidence_bytes(evidence, verdict))
    call.emit(verdict)
    return exit_code(verdict.verdict, fail_on)
