"""The gate over a project: find the config and the base commit, gather the evidence, judge it."""

from contextlib import ExitStack
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.files.source import Input
from evalgate.gate.base import choose_base, config_at
from evalgate.gate.config import Config, today
from evalgate.gate.evidence import Evidence
from evalgate.gate.gather import Gatherer
from evalgate.gate.judge import explain, judge
from evalgate.gate.locate import nothing_configured, project_tree
from evalgate.gate.request import Request
from evalgate.gate.texts import case_texts
from evalgate.gate.verdict import Verdict
from evalgate.git import Disk, GitError, Snapshot


class Outcome(NamedTuple):
    verdict: Verdict
    evidence: Evidence
    config: Config


def run_gate(**options: Any) -> Verdict:
    """What `evalgate gate` does. The options are the fields of `evalgate.gate.request.Request`."""
    return decide(Request(**options)).verdict


def compare(baseline_rows: Input, run_rows: Input, **options: Any) -> Verdict:
    """The verdict on one run against one baseline, each a list of dicts or a path. No config or git is consulted."""
    request = Request(runs=[run_rows], baselines=[baseline_rows], **options)
    config = request.settings(Config(), loose=True)
    gatherer = Gatherer(config, Disk(), None, None, request.given(config), request.fields, absence_is_error=True)
    return _judged(gatherer, request).verdict


def decide(request: Request) -> Outcome:
    with ExitStack() as stack:
        head, stored = stack.enter_context(project_tree(request.config, request.staged))
        loose = request.is_loose(stored)
        config = request.settings(stored, loose)
        if not (config.suites or config.rubrics or config.qa):
            raise nothing_configured(stored, "Give a pack or `--run FILE --baseline FILE`, or run `evalgate init`")

        base = None if loose and request.base is None else choose_base(stored, head, request)
        unreadable, base_config = [], None
        if base is not None:
            stack.enter_context(base)
            try:
                base_config = config_at(base, stored, head)
            except GitError:
                raise
            except EvalgateError as error:
                unreadable.append(str(error.file))
        base_config = base_config and request.settings(base_config, loose and stored.file is not None)
        given = request.given(config)
        gatherer = Gatherer(
            config, head, base_config, base, given, request.fields, request.in_ci and not request.staged
        )
        gatherer.unreadable += unreadable
        return _judged(gatherer, request, base, loose)


def _judged(gatherer: Gatherer, request: Request, base: Snapshot | None = None, loose: bool = True) -> Outcome:
    config = gatherer.config
    evidence = gatherer.evidence(request.as_of or today())
    evidence.base = base.name if base else None
    if base is None and not loose and any(inputs.baseline for inputs in evidence.suites.values()):
        evidence.notes.append("There is no base commit, so baselines were read from this change's own files.")
    named_config = None if loose and request.config is None else config.file
    command = request.command(named_config, evidence.base, evidence.as_of if config.waivers else None)
    verdict = judge(evidence, gatherer.redactor.text(command))
    if loose and request.config is None:
        # The project's waivers are mostly for its other suites.
        verdict.waivers = [use for use in verdict.waivers if use.status != "needless"]
    for suite in verdict.suites:
        evidence.suites[suite.name].texts = case_texts(suite, gatherer)
    explain(verdict, evidence)
    return Outcome(verdict, evidence, config)
