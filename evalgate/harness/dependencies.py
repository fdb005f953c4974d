"""Whether a change alters what is installed, or how the job is set up. The base is run with the change's."""

import os
import tomllib
from contextlib import suppress
from fnmatch import fnmatch

from evalgate.git.snapshot import Snapshot

_SET_UP = (
    *("*requirements*.txt", "constraints*.txt", "*.lock", "pylock*.toml", "pyproject.toml", "setup.py", "setup.cfg"),
    *("environment.y*ml", "package.json", "package-lock.json", "pnpm-lock.yaml", "Dockerfile*", ".gitlab-ci.yml"),
    *(".github/workflows/*", ".github/actions/**", "requirements/*", ".python-version", ".nvmrc", ".tool-versions"),
    *("go.mod", "go.sum", "pom.xml", "*.gradle*", "*compose*.y*ml"),
)


def changed_set_up(base: Snapshot) -> list[str]:
    """As git names them."""
    repository = base.repository
    patterns = [os.path.join(repository.root, "**", pattern) for pattern in _SET_UP]
    changed = []
    for path in repository.changed(base.name, None, patterns):
        inside = repository.inside(path) or path
        # A new workflow, such as the one that `init` writes, leaves no earlier set-up to differ from.
        if inside.startswith(".github/") and base.read(inside) is None:
            continue
        if not (fnmatch(inside, "*pyproject.toml") and _has_same_dependencies(base.read(inside), path)):
            changed.append(inside)
    return changed


def _has_same_dependencies(before: bytes | None, path: str) -> bool:
    """A `pyproject.toml` may hold evalgate's own settings."""
    with suppress(OSError, ValueError), open(path, "rb") as file:
        documents = [tomllib.load(file), tomllib.loads((before or b"").decode())]
        for document in documents:
            document.setdefault("tool", {}).pop("evalgate", None)
        return documents[0] == documents[1]
    return False
