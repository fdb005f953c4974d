"""The verdict in each form that the Action publishes."""

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Literal

from evalgate.config.load import load_config
from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.gate.decide import decide
from evalgate.gate.evidence_file import EVIDENCE_NAME, evidence_bytes
from evalgate.gate.options import Options
from evalgate.gate.reproduce import reproduce
from evalgate.gate.verdict import Reason, Verdict
from evalgate.git.command import git_settings, log_in_with
from evalgate.git.repository import Repository
from evalgate.github.comment import MAX_COMMENT_BYTES, marker
from evalgate.github.context import add_context
from evalgate.github.event import base_commit, credentials, is_of_default_branch
from evalgate.github.job import Inputs, Rendered
from evalgate.model.redaction import redacted
from evalgate.redact import Redactor
from evalgate.report.annotations import annotation
from evalgate.report.output import joined, render
from evalgate.report.views.lint import finding_annotations

if TYPE_CHECKING:
    from evalgate.gate.reruns.commands import Commands

_MAX_SUMMARY_BYTES = 1_000_000
_ANNOTATIONS_OF_A_LEVEL = 10
_SEVERITIES: dict[str, Literal["error", "warning"]] = {"block": "error", "warn": "warning"}


def judge_and_render(inputs: Inputs, environment: Mapping[str, str]) -> Rendered:
    if inputs.evidence:
        again = reproduce(inputs.evidence)
        origin = "Recomputed from evidence that the pull request's own workflow run supplied."
        again.verdict.notes += [*again.differences, origin]
        return _rendered(again.verdict, Redactor(), inputs)

    config = load_config(inputs.config or None)
    repository = Repository.around(".")
    _set_up_git(repository, environment, inputs.token)
    options = _options(inputs, config)
    commands = None
    if inputs.run_evals.lower() == "true":
        from evalgate.github import evals

        commands = evals.commands(inputs, environment)
    wants_record = inputs.record.lower() == "true"
    if wants_record and is_of_default_branch(environment, repository.resolve("HEAD") if repository else None):
        return _recorded(options, config, commands, is_scheduled=environment.get("GITHUB_EVENT_NAME") != "push")
    options.base = base_commit(environment, config.path("."), inputs.base)
    if repository is None and not options.is_standalone(config):
        cause = "the checkout is not a git repository, so there is no base commit to compare with"
        raise EvalgateError(cause, "Install git before `actions/checkout`, which otherwise only downloads the files")
    verdict, evidence = commands.decide(options, config) if commands else decide(options, config)
    if wants_record:
        verdict.notes.append("Nothing was recorded: that is only for pushes, schedules and runs of the default branch.")
    add_context(verdict, inputs, environment, repository)
    rendered = _rendered(verdict, config.redact.redactor(), inputs)
    rendered.files["evidence"] = EVIDENCE_NAME, evidence_bytes(evidence, verdict)
    return rendered._replace(log="\n".join([rendered.log, *_annotations(verdict, repository)]))


def _recorded(options: Options, config: Config, commands: "Commands | None", is_scheduled: bool) -> Rendered:
    from evalgate.gate.history.recording import record_results

    redactor = config.redact.redactor()
    run = commands.run_in_full if commands else None
    recording = record_results(options, config, push=True, run=run, is_scheduled=is_scheduled and run is not None)
    recording = redacted(recording, redactor)
    text, markdown, json = (joined(render(recording, format, redactor)) for format in ("text", "markdown", "json"))
    log = "\n".join([text.decode(), *_reason_annotations(recording.reasons, "block")])
    files = {"report": ("evalgate-report.md", markdown), "json": ("evalgate-recording.json", json)}
    return Rendered(recording.level, "", log, markdown.decode(), markdown.decode(), files)


def _rendered(verdict: Verdict, redactor: Redactor, inputs: Inputs) -> Rendered:
    def written(format: str, limit: int | None = None) -> bytes:
        return joined(render(verdict, format, redactor, limit=limit))

    summary = written("markdown", _MAX_SUMMARY_BYTES)
    comment = written("markdown", MAX_COMMENT_BYTES - len(marker(inputs.key)) - 1)
    return Rendered(
        verdict=verdict.verdict,
        fingerprint=verdict.fingerprint,
        log=written("text").decode(),
        comment=comment.decode(),
        summary=summary.decode(),
        files={
            "report": ("evalgate-report.md", summary),
            "json": ("evalgate-verdict.json", written("json")),
            "html": ("evalgate-report.html", written("html")),
        },
    )


def _set_up_git(repository: Repository | None, environment: Mapping[str, str], token: str) -> None:
    if repository:
        # In a container job the checkout belongs to another user, and git would refuse to read it.
        os.environ.update(git_settings(os.environ, ("safe.directory", repository.root)))
    log_in_with(credentials(environment, token))


def _options(inputs: Inputs, config: Config) -> Options:
    return Options(
        config=config.file,
        suites=_lines(inputs.suite),
        runs=_lines(inputs.run),
        baselines=_lines(inputs.baseline),
        in_ci=True,
    )


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _annotations(verdict: Verdict, repository: Repository | None) -> Iterator[str]:
    """The runner shows only so many of each level, so the reasons come before the lines of rubrics."""
    for level, severity in _SEVERITIES.items():
        found = _reason_annotations(verdict.reasons, level)
        findings = [finding for finding in verdict.lint if finding.severity == severity]
        found += finding_annotations(findings, repository.root if repository else ".")
        yield from found[:_ANNOTATIONS_OF_A_LEVEL]


def _reason_annotations(reasons: list[Reason], level: str) -> list[str]:
    lines = [f"{reason.message} {reason.remedy}" for reason in reasons if reason.level == level]
    return [annotation(_SEVERITIES[level], "\n".join(lines), title=f"evalgate: {level}")] if lines else []
