"""What a workflow's event says about the change: its base commit and its pull request."""

import base64
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from evalgate.errors import EvalgateError
from evalgate.git.command import GitError, Setting
from evalgate.git.repository import Repository


def read_event(environment: Mapping[str, str]) -> dict[str, Any]:
    if not (path := environment.get("GITHUB_EVENT_PATH")):
        return {}
    with open(path, "rb") as file:
        event: dict[str, Any] = json.load(file)
    return event


def base_commit(environment: Mapping[str, str], folder: str, named: str = "") -> str | None:
    """The commit to compare with, fetched if need be. None where there is no repository."""
    repository = Repository.around(folder)
    if repository is None:
        return named or None
    checkout = _Checkout(repository, environment)
    event = read_event(environment)
    pull = event.get("pull_request")
    if named:
        base = repository.obtain(named)
        if pull and base in (pull["head"].get("sha"), repository.resolve("HEAD")):
            raise EvalgateError("the base commit is this pull request's own", "Leave out the input `base`")
        return base
    if pull:
        return _base_of_pull_request(checkout, pull)
    if group := event.get("merge_group"):
        return repository.obtain(group["base_sha"])
    return _base_of_branch(checkout, event)


def is_of_default_branch(environment: Mapping[str, str], head: str | None) -> bool:
    """Whether the job is for a commit of the default branch, and has that commit checked out."""
    name = environment.get("GITHUB_EVENT_NAME")
    default = read_event(environment).get("repository", {}).get("default_branch")
    # A schedule runs on no other branch.
    is_on_default = name == "schedule" or environment.get("GITHUB_REF") == f"refs/heads/{default}"
    is_its_own = name in ("push", "schedule", "workflow_dispatch") and environment.get("GITHUB_SHA", head) == head
    return is_on_default and is_its_own


class _Checkout(NamedTuple):
    repository: Repository
    environment: Mapping[str, str]

    def fork_from(self, ref: str) -> str:
        """Where HEAD left a branch. A shallow clone cannot tell, and gives the branch's tip."""
        tip = self.repository.obtain(ref)
        return self.repository.merge_base(tip) or tip


def _base_of_pull_request(checkout: _Checkout, pull: dict[str, Any]) -> str:
    repository = checkout.repository
    parents, head = repository.parents(), pull["head"].get("sha")
    # The event's own base can be hours older than the one that was merged.
    if len(parents) == 2 and head in (None, parents[1]):
        return repository.obtain(parents[0])
    is_target = checkout.environment.get("GITHUB_EVENT_NAME") == "pull_request_target"
    if is_target and repository.resolve("HEAD") != head:
        raise EvalgateError("the checkout is not this pull request's code", "Run the gate on `pull_request`")
    return checkout.fork_from(pull["base"].get("sha") or f"origin/{pull['base']['ref']}")


def _base_of_branch(checkout: _Checkout, event: dict[str, Any]) -> str | None:
    """For a push, and for events that run from the default branch, whatever their job then checks out."""
    repository, environment = checkout.repository, checkout.environment
    head = repository.resolve("HEAD")
    default = event.get("repository", {}).get("default_branch")
    if default and environment.get("GITHUB_REF") != f"refs/heads/{default}":
        # Not the commit before the push, which may have brought the harm and a baseline to match.
        return checkout.fork_from(f"origin/{default}")
    # All zeros for a new branch, and perhaps gone after a force-push.
    if (before := event.get("before", "")).strip("0"):
        with suppress(GitError):
            return repository.obtain(before)
    if (triggered_at := environment.get("GITHUB_SHA", head)) != head:
        return checkout.fork_from(str(triggered_at))
    parents = repository.parents() if "before" in event else []
    return repository.obtain(parents[0]) if parents else head


def lacking_secrets(environment: Mapping[str, str]) -> str | None:
    """What to do about it, if GitHub gives this job none of the repository's secrets."""
    pull = read_event(environment).get("pull_request")
    if not pull or environment.get("GITHUB_EVENT_NAME") != "pull_request":
        return None
    if environment.get("GITHUB_ACTOR") == "dependabot[bot]":
        return "Dependabot's jobs get no Actions secrets. If the eval needs a key, add it as a Dependabot secret too."
    origin = (pull["head"].get("repo") or {}).get("full_name")
    if origin in (None, environment.get("GITHUB_REPOSITORY")):
        return None
    return (
        "A fork's jobs get no secrets. If the eval needs a key, a maintainer who has read the change can push it to a "
        "branch of this repository, and open the pull request from there."
    )


def credentials(environment: Mapping[str, str], token: str) -> list[Setting]:
    """The settings with which git logs in to GitHub by a token."""
    if not token or "GITHUB_SERVER_URL" not in environment:
        return []
    key = f"http.{environment['GITHUB_SERVER_URL']}/.extraheader"
    secret = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    # The empty value drops any header that the checkout left.
    return [(key, ""), (key, f"Authorization: Basic {secret}")]
