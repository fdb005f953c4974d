"""How the Action runs a suite's command."""

import os
import sys
from collections.abc import Mapping

from evalgate.errors import EvalgateError
from evalgate.gate.reruns.commands import Commands
from evalgate.github.event import read_event
from evalgate.github.job import Inputs
from evalgate.text import sentence

# Through these files a command could set the Action's outputs, or the variables of later steps.
_RUNNER_FILES = ("GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE")


def commands(inputs: Inputs, environment: Mapping[str, str]) -> Commands:
    """The command gets the job's variables, but for the Action's own and any that holds its token."""
    _refuse_forks_with_secrets(environment)
    withheld = {*_RUNNER_FILES, "EVALGATE_PYTHON", *(f"EVALGATE_{name.upper()}" for name in Inputs._fields)}
    variables = {}
    for name, value in environment.items():
        if name not in withheld and not (inputs.token and inputs.token in value):
            variables[name] = value
    # Last, so that `evalgate replay` is found if the project has no evalgate of its own.
    variables["PATH"] = os.pathsep.join(filter(None, [variables.get("PATH"), os.path.dirname(sys.executable)]))
    max_extra = int(inputs.max_extra) if inputs.max_extra else None
    return Commands(variables, max_extra, lambda text: print(sentence(text), flush=True))


def _refuse_forks_with_secrets(environment: Mapping[str, str]) -> None:
    if environment.get("GITHUB_EVENT_NAME") != "pull_request_target":
        return
    head = read_event(environment)["pull_request"]["head"]
    if (head.get("repo") or {}).get("full_name") != environment.get("GITHUB_REPOSITORY", ""):
        raise EvalgateError("`run-evals` would run a fork's code with this repository's secrets", "Use `pull_request`")
