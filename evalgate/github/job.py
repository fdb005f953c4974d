"""What the Action is given, and what it publishes."""

import posixpath
from typing import NamedTuple


class Inputs(NamedTuple):
    """The inputs of `action.yml`, which passes each as `EVALGATE_<NAME>`."""

    config: str
    working_directory: str
    suite: str
    record: str
    run_evals: str
    max_extra: str
    artifact: str
    run: str
    baseline: str
    base: str
    fail_on: str
    comment: str
    comment_key: str
    token: str
    evidence: str
    install_failed: str

    @property
    def key(self) -> str:
        project = posixpath.normpath(posixpath.join(self.working_directory, self.config))
        return self.comment_key or " ".join([project, *self.suite.split()])


class Rendered(NamedTuple):
    verdict: str
    fingerprint: str
    log: str
    comment: str
    summary: str
    files: dict[str, tuple[str, bytes]]  # for each output, a file's name and content
