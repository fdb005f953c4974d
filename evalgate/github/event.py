"""What a workflow's event says about the change: its base commit and its pull request."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evalgate.errors import EvalgateError
from evalgate.git import GitError, Repository


def read_event(environment: Mapping[str, str]) -> dict[str, Any]:
    if not (path := environment.get("GITHUB_EVENT_PATH")):
        return {}
    with open(path, "rb") as file:
        event: dict[str, Any] = json.load(file)
    return event


def base_commit(environment: Mapping[str, str], folder: str, token: str = "", named: str = "") -> str | None:
    """The commit to compare with, fetched if need be. None where there is no repository."""
    if (repository := Repository.around(folder)) is None:
        return named or None

    def obtain(ref: str) -> str:
        try:
            return repository.obtain(ref)
        except GitError:
            # After `persist-credentials: false`, git has no token of its own for a private repository.
            if not token:
                raise
            return repository.obtain(ref, _authorised(environment, token))

    event = read_event(environment)
    if named:
        return obtain(named)
    if pull := event.get("pull_request"):
        parents, head = repository.parents(), pull["head"].get("sha")
        # The event's own base can be hours older than the one that was merged.
        if len(parents) == 2 and head in (None, parents[1]):
            return obtain(parents[0])
        if environment.get("GITHUB_EVENT_NAME") == "pull_request_target" and repository.resolve("HEAD") != head:
            raise EvalgateError("the checkout is not this pull request's code", "Run the gate on `pull_request`")
        tip = obtain(pull["base"].get("sha") or f"origin/{pull['base']['ref']}")
        return repository.merge_base(tip) or tip
    if group := event.get("merge_group"):
        return obtain(group["base_sha"])
    # All zeros for a new branch, and perhaps gone after a force-push.
    if (before := event.get("before", "")).strip("0"):
        with suppress(GitError):
            return obtain(before)
    default = event.get("repository", {}).get("default_branch")
    if default and environment.get("GITHUB_REF") != f"refs/heads/{default}":
        tip = obtain(f"origin/{default}")
        return repository.merge_base(tip) or tip
    parents = repository.parents() if "before" in event else []
    return obtain(parents[0]) if parents else repository.resolve("HEAD")


def git_settings(environment: Mapping[str, str], *settings: tuple[str, str]) -> dict[str, str]:
    """Variables that add settings to git's, without putting them on a command line or in a file."""
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def _authorised(environment: Mapping[str, str], token: str) -> dict[str, str]:
    key = f"http.{environment['GITHUB_SERVER_URL']}/.extraheader"
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops any header that the checkout left.
    return git_settings(environment, (key, ""), (key, f"Authorization: Basic {secret}"))
