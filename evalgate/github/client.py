"""The few calls that evalgate makes to GitHub's API."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator, Mapping
from email.message import Message
from itertools import count
from typing import Any, TypeVar
from urllib.parse import urlencode

from evalgate import __version__

_TRIES = 4
_LONGEST_WAIT = 130
_PAGE = 100

_Result = TypeVar("_Result")


class ApiError(Exception):
    """`wait` is the least time in seconds after which the call may work, or None if it will not."""

    def __init__(self, status: int, message: str, wait: float | None) -> None:
        super().__init__(f"{status} {message}" if status else message)
        self.status, self.wait = status, wait


class Client:
    def __init__(self, environment: Mapping[str, str], token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        self.api = environment["GITHUB_API_URL"].rstrip("/")
        self.repository = f"{self.api}/repos/{environment['GITHUB_REPOSITORY']}"
        self.graphql = environment.get("GITHUB_GRAPHQL_URL")
        self._token, self._sleep = token, sleep

    def call(self, method: str, url: str, body: Any = None) -> Any:
        headers = {
            "Accept": "application/vnd.github+json",
            "Content-Type": "application/json",
            "User-Agent": f"evalgate/{__version__}",
        }
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(url, data, headers, method=method)
        request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        try:
            with urllib.request.urlopen(request, timeout=30) as reply:
                return json.load(reply)
        except urllib.error.HTTPError as error:
            with error:
                said = error.read(2000).decode(errors="replace")
            raise ApiError(error.code, said, _wait(error.code, error.headers, said)) from None
        except (OSError, http.client.HTTPException, json.JSONDecodeError) as error:
            raise ApiError(0, str(error), 0) from None

    def pages(self, url: str, **query: str) -> Iterator[Any]:
        for page in count(1):
            found = self.call("GET", f"{url}?{urlencode({**query, 'per_page': _PAGE, 'page': page})}")
            yield from found
            if len(found) < _PAGE:
                return

    def retrying(self, work: Callable[[], _Result]) -> _Result:
        """Repeats the whole of `work`, not one call, so that a write whose reply was lost is not sent twice."""
        for attempt in range(_TRIES - 1):
            try:
                return work()
            except ApiError as error:
                if error.wait is None or error.wait > _LONGEST_WAIT:
                    raise
                self._sleep(max(error.wait, 2.0**attempt))
        return work()


def _wait(status: int, headers: Message, said: str) -> float | None:
    if status not in (403, 429) and status < 500:
        return None
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(0.0, int(reset) - time.time()) + 1
    if status == 429 or "secondary rate limit" in said.lower():
        return 60
    return 0 if status >= 500 else None
