"""One comment for each key on a pull request, found by its marker and its author."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote

from evalgate.github.client import ApiError, Client

MAX_COMMENT_BYTES = 65_536
_DEFAULT_AUTHOR = "github-actions[bot]"


def marker(key: str) -> str:
    return f"<!-- evalgate:{quote(key, safe='/').replace('--', '-%2D')} -->"


def upsert_comment(client: Client, number: int, key: str, text: str) -> None:
    body = {"body": f"{marker(key)}\n{text}"}
    url = f"{client.repository}/issues/{number}/comments"

    def attempt() -> None:
        marked = [comment for comment in client.pages(url) if _first_line(comment) == marker(key)]
        own_login = _own_login(client) if marked else None
        edited = []
        for comment in marked:
            if (comment.get("user") or {}).get("login") == own_login:
                edited.append(_edit(client, comment["id"], body))
        if not any(edited):
            client.call("POST", url, body)

    client.retrying(attempt)


def _first_line(comment: dict[str, Any]) -> str:
    body: str = comment.get("body") or ""
    return body.partition("\n")[0].strip()


def _edit(client: Client, comment_id: int, body: dict[str, str]) -> bool:
    """False if someone has just deleted the comment."""
    try:
        client.call("PATCH", f"{client.repository}/issues/comments/{comment_id}", body)
    except ApiError as error:
        if error.status != 404:
            raise
        return False
    return True


def _own_login(client: Client) -> str:
    """`/user` answers for a person's token. An app's token, the workflow's included, has to ask GraphQL."""
    if person := _unless_refused(client, "GET", f"{client.api}/user"):
        return str(person["login"])
    reply = client.graphql and _unless_refused(client, "POST", client.graphql, {"query": "{ viewer { login } }"})
    with suppress(KeyError, TypeError):
        return str(reply["data"]["viewer"]["login"]).removesuffix("[bot]") + "[bot]"  # type: ignore[index]
    return _DEFAULT_AUTHOR


def _unless_refused(client: Client, method: str, url: str, body: Any = None) -> Any:
    try:
        return client.call(method, url, body)
    except ApiError as error:
        if error.wait is not None:
            raise
        return None


def pull_request_number(client: Client, event: dict[str, Any]) -> int | None:
    if pull := event.get("pull_request"):
        return int(pull["number"])
    run = event.get("workflow_run")
    if not run or not run.get("head_repository"):
        return None
    # The event lists no pull request for a fork. One that has moved on since the run is left to the newer run.
    head = f"{run['head_repository']['owner']['login']}:{run['head_branch']}"
    pulls = client.retrying(lambda: list(client.pages(f"{client.repository}/pulls", head=head, state="open")))
    return next((int(pull["number"]) for pull in pulls if pull["head"]["sha"] == run["head_sha"]), None)
