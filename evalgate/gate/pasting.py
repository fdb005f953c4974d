"""The commands in a verdict, made to work when pasted into a clone that has no results."""

import re
import shlex
from collections.abc import Callable
from datetime import timedelta

from evalgate.gate.evidence import Evidence
from evalgate.gate.rules.reason import WAIVE_BELOW
from evalgate.gate.verdict import Reason, Verdict

_WAIVER_DAYS = 30
_MOST_NAMED = 200
_COMMAND = re.compile(r"(?<=`)evalgate [a-z][^`]*(?=`)")


def completed(reason: Reason, evidence: Evidence) -> Reason:
    suite = evidence.config.suites.get(reason.suite or "")
    option = ["--suite", reason.suite] if reason.suite else []
    if reason.remedy.endswith(f"{WAIVE_BELOW}."):
        until = evidence.as_of + timedelta(min(_WAIVER_DAYS, (evidence.as_of.max - evidence.as_of).days))
        terms = ["--reason", "WHY", "--owner", "WHO", "--until", str(until)]
        command = shlex.join(["evalgate", "waive", *option, *terms, "--", *reason.cases[:_MOST_NAMED]])
        return reason.model_copy(update={"command": command})
    if suite and suite.command:
        return reason.model_copy(update={"remedy": after_running(reason.remedy, str(reason.suite))})
    return reason


def after_running(text: str, suite: str) -> str:
    """A baseline needs results, which a suite's command can make."""
    run = f"evalgate run --suite {shlex.quote(suite)} --max-extra 0 --fail-on never"
    return text.replace("`evalgate baseline", f"`{run} && evalgate baseline")


def name_config(verdict: Verdict, file: str) -> None:
    """For a config that would not be found by itself."""

    def with_option(command: str) -> str:
        return re.sub(r"(^|&& )evalgate \w+", lambda found: f"{found[0]} --config {shlex.quote(file)}", command)

    _rewrite(verdict, with_option)


def name_folder(verdict: Verdict, folder: str) -> None:
    """For a project that is not at the top of its repository."""
    _rewrite(verdict, lambda command: f"cd {shlex.quote(folder)} && {command}")
    verdict.command = f"cd {shlex.quote(folder)} && {verdict.command}"


def _rewrite(verdict: Verdict, change: Callable[[str], str]) -> None:
    def in_text(text: str) -> str:
        return _COMMAND.sub(lambda found: change(found[0]), text)

    verdict.notes = list(map(in_text, verdict.notes))
    for reason in verdict.reasons:
        reason.remedy = in_text(reason.remedy)
        reason.command = reason.command and change(reason.command)
