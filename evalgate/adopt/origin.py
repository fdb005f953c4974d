"""Where this copy of evalgate came from, which is where the Action and the hooks are to be had too."""

import json
import os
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
        url = record.get("url", "")
        commit = record.get("vcs_info", {}).get("commit_id")
        if clone := _clone_at(url):
            url = clone.git("config", "remote.origin.url").decode().strip()
            commit = commit or clone.resolve("HEAD")
        place = re.fullmatch(r"(?:(?:https|ssh)://)?(?:[^@/]+@)?([\w.-]+\.\w+)[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?", url)
        if place and commit:
            return Origin(place[1], place[2], commit)
    return None


def _clone_at(url: str) -> Repository | None:
    """The repository whose very root a `file:` URL names."""
    if not url.startswith("file:"):
        return None
    folder = url2pathname(urlsplit(url).path)
    clone = Repository.around(folder)
    return clone if clone and clone.root == os.path.realpath(folder) else None
