"""The gate from end to end: plan, gather the evidence, judge it."""

import os
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from evalgate.config.load import load_config
from evalgate.config.settings import CONFIG_NAMES, Config
from evalgate.files.source import Input
from evalgate.files.tree import Disk, Tree
from evalgate.gate.evidence import Evidence
from evalgate.gate.gather import gather
from evalgate.gate.judge import judge
from evalgate.gate.options import Options, file_name
from evalgate.gate.pasting import name_config
from evalgate.gate.plan import Plan, open_plan
from evalgate.gate.verdict import Verdict
from evalgate.model.severity import Severity


class Decision(NamedTuple):
    verdict: Verdict
    evidence: Evidence


def decide(options: Options, config: Config, head: Tree | None = None) -> Decision:
    """Judge the files on disk, or those of `head`, under their config."""
    with open_plan(options, head or Disk(), config) as plan:
        evidence = gather(plan)
    return judged(plan, evidence, plan.command)


def judged(plan: Plan, evidence: Evidence, command: str) -> Decision:
    verdict = judge(evidence, plan.config.redact.redactor().text(command))
    if plan.config.file and plan.config.file not in CONFIG_NAMES and plan.options.config is not None:
        name_config(verdict, file_name(plan.config.file))
    if not plan.uses_config or plan.other_suites:
        # The project's waivers are mostly for its other suites.
        verdict.waivers = [use for use in verdict.waivers if use.status != "needless"]
    return Decision(verdict, evidence)


def run_gate(
    *,
    config: str | os.PathLike[str] | None = None,
    inputs: Sequence[Input] = (),
    runs: Sequence[Input] = (),
    baselines: Sequence[Input] = (),
    suites: Sequence[str] = (),
    base: str | None = None,
    history: str | None = None,
    as_of: date | None = None,
    block_severities: Sequence[Severity] | None = None,
    warn_threshold: float | None = None,
    block_threshold: float | None = None,
    false_block_rate: float | None = None,
    pass_threshold: float | None = None,
    deterministic: bool | None = None,
    allow_missing: bool | None = None,
    in_ci: bool = False,
) -> Verdict:
    """What `evalgate gate` does. An option that is None comes from the config. `in_ci` makes absent files errors."""
    options = Options(
        config=config,
        inputs=inputs,
        runs=runs,
        baselines=baselines,
        suites=suites,
        base=base,
        history=history,
        as_of=as_of,
        block_severities=block_severities,
        warn_threshold=warn_threshold,
        block_threshold=block_threshold,
        false_block_rate=false_block_rate,
        pass_threshold=pass_threshold,
        deterministic=deterministic,
        allow_missing=allow_missing,
        in_ci=in_ci,
    )
    return decide(options, load_config(config)).verdict


def compare(
    baseline_rows: Input,
    run_rows: Input,
    *,
    pass_threshold: float | None = None,
    deterministic: bool | None = None,
    allow_missing: bool | None = None,
    false_block_rate: float | None = None,
) -> Verdict:
    """The verdict on one run against one baseline, each a list of dicts or a path. No config or git is consulted."""
    options = Options(
        runs=[run_rows],
        baselines=[baseline_rows],
        pass_threshold=pass_threshold,
        deterministic=deterministic,
        allow_missing=allow_missing,
        false_block_rate=false_block_rate,
    )
    return decide(options, Config.model_construct()).verdict
