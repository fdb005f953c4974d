"""Where this copy of evalgate came from, which is where the Action and the hooks are to be had too."""

import json
import re
from contextlib import suppress
from importlib import metadata
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from evalgate.errors import EvalgateError
from evalgate.git.repository import Repository
from evalgate.text import quote


class Origin(NamedTuple):
    host: str
    repository: str
    ref: str


def parse_origin(text: str) -> Origin:
    if not (parts := re.fullmatch(r"([\w.-]+/[\w.-]+)@([\w./-]+)", text)):
        raise EvalgateError(f"{quote(text)} does not name a repository and a version", "Write it as `OWNER/REPO@REF`")
    return Origin("github.com", parts[1], parts[2])


def installed_origin() -> Origin | None:
    """From the record that pip keeps of a direct install (PEP 610): a git URL, or a clone that has a remote."""
    with suppress(metadata.PackageNotFoundError, EvalgateError):
        record = json.loads(metadata.distribution("evalgate-kit").read_text("direct_url.json") or "{}")
        url, commit = record.get("url", ""), record.get("vcs_info", {}).get("commit_id")
        folder = url2pathname(urlsplit(url).path)
        if url.startswith("file:") and (clone := Repository.around(folder)) and clone.inside(folder + "/x") == "x":
            url, commit = clone.git("config", "remote.origin.url").decode().strip(), commit or clone.resolve("HEAD")
        place = re.fullmatch(r"(?:(?:https|ssh)://)?(?:[^@/]+@)?([\w.-]+\.\w+)[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
        if place and commit:
            return Origin(place[1], place[2], commit)
    return None
