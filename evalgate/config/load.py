"""Finding a project's config and reading it. A mistake is reported with its line."""

import os
import re
import tomllib
from collections.abc import Iterator

from pydantic import ValidationError

from evalgate.config.settings import AS_WRITTEN, CONFIG_NAMES, Config
from evalgate.errors import EvalgateError
from evalgate.files.source import ABSENT, Source, dig
from evalgate.files.tree import Disk, Tree
from evalgate.redact import Redactor
from evalgate.validation import Problem, first_problem

# How many steps of a path in the config name a table, by the path's first key.
_TABLE_DEPTHS = {"suites": 2, "qa": 2, "waivers": 2, "accepted": 2, "gate": 1, "lint": 1, "redact": 1}


def load_config(path: str | os.PathLike[str] | None = None) -> Config:
    """The named config, or the nearest one up to the repository's root, or else the defaults."""
    config = find_config(Disk(), path)
    if path is not None and config.file is None:
        cause = "has no [tool.evalgate] table" if os.path.exists(path) else "does not exist"
        raise EvalgateError(cause, "Check the path, or run `evalgate init`", os.fspath(path))
    return config


def redacted_error(error: EvalgateError, config_path: str | None) -> EvalgateError:
    """An error may quote the input, and may end up in a public log or comment."""
    try:
        redactor = load_config(config_path).redact.redactor()
    except EvalgateError:
        redactor = Redactor()
    cause, remedy = redactor.together(error.cause, error.remedy)
    return EvalgateError(cause, remedy, error.file, error.line)


def find_config(tree: Tree, path: str | os.PathLike[str] | None = None) -> Config:
    candidates = _places() if path is None else [os.path.normpath(path)]
    for candidate in candidates:
        if config := config_in(tree, candidate):
            return config
    return Config.model_construct()


def config_in(tree: Tree, path: str) -> Config | None:
    source = tree.source(path)
    return parse_config(source, path) if source else None


def _places() -> Iterator[str]:
    folder = os.getcwd()
    while True:
        for name in CONFIG_NAMES:
            yield os.path.relpath(os.path.join(folder, name))
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return
        folder = os.path.dirname(folder)


def parse_config(source: Source, path: str) -> Config | None:
    """None for a `pyproject.toml` that has no table of ours."""
    text = source.read_text()
    is_shared = os.path.basename(path) == "pyproject.toml"
    if is_shared and "evalgate" not in text:
        return None
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        # Before Python 3.14, only the message has the line.
        what, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        remedy = "Fix the syntax; write paths with `/`, and dates as 2027-03-01"
        raise source.error(f"is not valid TOML ({what.lower()})", remedy, int(line[1]) if line else None) from None
    if is_shared and (document := dig(document, "tool.evalgate")) is ABSENT:
        return None
    try:
        return Config.model_validate(document, context=AS_WRITTEN).read_from(path)
    except ValidationError as error:
        raise _located(source, text, first_problem(error)) from None


def _located(source: Source, text: str, problem: Problem) -> EvalgateError:
    depth = _TABLE_DEPTHS.get(str(problem.path[0]), 0) if problem.path else 0
    if len(problem.path) < depth:
        depth = 0
    steps, keys = problem.path[:depth], problem.path[depth:]
    table = ".".join(step for step in steps if isinstance(step, str))
    nth = next((step for step in steps if isinstance(step, int)), 0)
    key = str(keys[0]) if keys and not problem.missing else ""
    cause = f"in [{table}], {problem.cause}" if table else problem.cause
    return source.error(cause, problem.remedy, _line(text, table, nth, key))


def _line(text: str, table: str, nth: int, key: str) -> int | None:
    """The line of a key in the nth table of a name, or else of that table's header."""
    name = r"[\"']?\.[\"']?".join(map(re.escape, table.split(".")))
    headers = list(re.finditer(rf"(?m)^[ \t]*\[+(tool\.evalgate\.)?{name}[\"']?\]", text))
    place = headers[nth] if nth < len(headers) else None
    # Where the table has no header of its own, it may be written as a key.
    if wanted := key or (not place and table.rpartition(".")[2]):
        pattern = re.compile(rf"(?m)^[ \t]*(\[+[\w.]*?)?{re.escape(wanted)}\b")
        place = pattern.search(text, place.start() if place else 0) or place
    return text.count("\n", 0, place.start()) + 1 if place else None
