"""What a verdict or an error needs to say because of the job that it is in."""

import re
import shlex
from collections.abc import Mapping

from evalgate.gate.evidence_file import EVIDENCE_NAME
from evalgate.gate.pasting import name_folder
from evalgate.gate.verdict import Verdict
from evalgate.git.repository import Repository
from evalgate.github.event import lacking_secrets
from evalgate.github.job import Inputs


def add_context(
    verdict: Verdict, inputs: Inputs, environment: Mapping[str, str], repository: Repository | None
) -> None:
    if repository and (folder := repository.inside(".")):
        name_folder(verdict, folder)
    if environment.get("GITHUB_EVENT_NAME") == "pull_request" and verdict.base:
        verdict.command += f"  # merge {verdict.base[:7]} first if the branch lacks it"
    if verdict.verdict == "block" and (route := lacking_secrets(environment)):
        verdict.notes.insert(0, route)
    attempt = environment.get("GITHUB_RUN_ATTEMPT", "1")
    if attempt != "1" and attempt.isdecimal():
        verdict.notes.append(f"This is attempt {attempt} of the job; an earlier one may have had another verdict.")
    _link_to_job(verdict, inputs.artifact, environment, attempt)


def _link_to_job(verdict: Verdict, artifact: str, environment: Mapping[str, str], attempt: str) -> None:
    server, project, run = (environment.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    job = f"{server}/{project}/actions/runs/{run}"
    if server and project and run and re.fullmatch(r"https?://[\w.:/-]+", job):
        verdict.job = job
        if artifact:
            folder = f'"${{TMPDIR:-/tmp}}"/evalgate-{run}-{attempt}'
            download = f"gh run download {run} --name {shlex.quote(artifact)} --dir {folder}"
            verdict.replay_command = f"{download} && evalgate reproduce {folder}/{EVIDENCE_NAME}"
