"""The verdict in each form that the Action publishes."""

import os
import shlex
from collections.abc import Iterator, Mapping
from typing import Literal

import click

from evalgate.files.write import to_json
from evalgate.gate.config import load_config
from evalgate.gate.project import decide
from evalgate.gate.reproduce import EVIDENCE_NAME, evidence_bytes, reproduce
from evalgate.gate.request import Request
from evalgate.gate.verdict import Verdict
from evalgate.git import Repository
from evalgate.github.action import Inputs, Rendered
from evalgate.github.comment import MAX_COMMENT_BYTES, marker
from evalgate.github.event import base_commit, git_settings
from evalgate.redact import Redactor
from evalgate.report.annotations import annotation
from evalgate.report.lint import finding_annotations
from evalgate.report.markdown import render_markdown
from evalgate.report.terminal import render_text
from evalgate.report.verdict import verdict_document

_MAX_SUMMARY_BYTES = 1_000_000
_ANNOTATIONS_OF_A_LEVEL = 10
_SEVERITIES: dict[str, Literal["error", "warning"]] = {"block": "error", "warn": "warning"}


def judge_and_render(inputs: Inputs, environment: Mapping[str, str]) -> Rendered:
    files, repository = {}, Repository.around(".")
    if inputs.evidence:
        verdict, differences = reproduce(inputs.evidence)
        redactor = Redactor()
        verdict.notes += [*differences, "Recomputed from evidence that the pull request's own workflow run supplied."]
    else:
        verdict, evidence, config = decide(_request(inputs, environment))
        redactor = config.redact.redactor()
        files["evidence"] = EVIDENCE_NAME, evidence_bytes(evidence, verdict)
        if repository and (folder := repository.inside(".")):
            verdict.command = f"cd {shlex.quote(folder)} && {verdict.command}"
        if environment.get("GITHUB_EVENT_NAME") == "pull_request" and verdict.base:
            verdict.command += f"  # merge {verdict.base[:7]} first if the branch lacks it"

    document = verdict_document(verdict)
    summary = render_markdown(document, redactor, _MAX_SUMMARY_BYTES)
    files |= {"report": ("evalgate-report.md", summary.encode()), "json": ("evalgate-verdict.json", to_json(verdict))}
    log = [click.unstyle(render_text(document)), *([] if inputs.evidence else _annotations(verdict, repository))]
    comment = render_markdown(document, redactor, MAX_COMMENT_BYTES - len(marker(inputs.key)) - 1)
    return Rendered(verdict.verdict, verdict.fingerprint, "\n".join(log), comment, summary, files)


def _request(inputs: Inputs, environment: Mapping[str, str]) -> Request:
    if workspace := environment.get("GITHUB_WORKSPACE"):
        # In a container job the checkout belongs to another user, and git would refuse to read it.
        os.environ.update(git_settings(environment, ("safe.directory", workspace)))
    runs, baselines = (
        [line.strip() for line in given.splitlines() if line.strip()] for given in (inputs.run, inputs.baseline)
    )
    config = load_config(inputs.config or None)
    base = base_commit(environment, config.path("."), inputs.token, inputs.base)
    return Request(config=config.file, runs=runs, baselines=baselines, base=base, in_ci=True)


def _annotations(verdict: Verdict, repository: Repository | None) -> Iterator[str]:
    """The runner shows only so many of each level, so the reasons come before the lines of rubrics."""
    for level, severity in _SEVERITIES.items():
        reasons = [f"{reason.message} {reason.remedy}" for reason in verdict.reasons if reason.level == level]
        found = [annotation(severity, "\n".join(reasons), title=f"evalgate: {level}")] if reasons else []
        findings = [finding for finding in verdict.lint if finding.severity == severity]
        found += finding_annotations(findings, repository.root if repository else ".")
        yield from found[:_ANNOTATIONS_OF_A_LEVEL]
