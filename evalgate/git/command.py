"""One call of git, with nobody there to answer a prompt."""

import os
import re
import subprocess
from collections.abc import Mapping, Sequence

from evalgate.errors import EvalgateError
from evalgate.text import quote

# No prompt, and messages in the language that we look for in them.
_UNATTENDED = {"GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}

Setting = tuple[str, str]
_login: list[Setting] = []


def log_in_with(settings: Sequence[Setting]) -> None:
    """For where the checkout left git no way to log in. Only short-lived processes get them, never the user's."""
    _login[:] = settings


def login_settings() -> list[Setting]:
    return list(_login)


def git_settings(environment: Mapping[str, str], *settings: Setting) -> dict[str, str]:
    """Variables that add settings to git's, without putting them on a command line or in a file."""
    first = int(environment.get("GIT_CONFIG_COUNT") or 0)
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for number, (key, value) in enumerate(settings, first):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


class GitError(EvalgateError):
    said = ""  # by git, if it was git that refused

    @classmethod
    def of(cls, command: str, said: str) -> "GitError":
        first_line = said.strip().partition("\n")[0]
        error = cls(f"git {command} failed ({quote(first_line)})", "Put that right and run this again")
        error.said = said
        return error

    @property
    def summary(self) -> str:
        """What git and the server said, without git's hints or a password in an address."""
        lines = [line.strip() for line in self.said.splitlines() if not line.startswith(("hint:", "To "))]
        return re.sub(r"://[^/\s]*@", "://", " ".join(line.removeprefix("remote:") for line in lines)) or self.cause


def run_git(folder: str, arguments: Sequence[str], environment: Mapping[str, str], input: bytes) -> bytes:
    """Any command may fetch, in a partial clone or through LFS. So any that fails is tried again logged in."""
    variables = {**os.environ, **_UNATTENDED, **environment}
    try:
        return _run(folder, arguments, variables, input)
    except GitError:
        if not _login:
            raise
    return _run(folder, arguments, variables | git_settings(variables, *_login), input)


def _run(folder: str, arguments: Sequence[str], variables: Mapping[str, str], input: bytes) -> bytes:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, input=input, env=variables)
    except FileNotFoundError:
        raise EvalgateError("git is not installed", "Install it, so that the base commit can be read") from None
    # A silent exit with 1 is how git answers "no".
    if done.returncode > 1 or (done.returncode and done.stderr):
        raise GitError.of(arguments[0], done.stderr.decode(errors="replace"))
    return done.stdout


def listed(output: bytes) -> list[str]:
    """The entries that a command with `-z` printed."""
    return os.fsdecode(output).split("\0")[:-1]
