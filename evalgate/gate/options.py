"""The options of `evalgate gate`, which the Action and the library share."""

import os
import shlex
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from pydantic import ValidationError

from evalgate.config.settings import CONFIG_NAMES, Config, Suite, Table
from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import FieldMap, Input, Source
from evalgate.files.tree import Disk, find
from evalgate.git.repository import Repository
from evalgate.text import quote, quote_some
from evalgate.validation import first_problem

# The one suite that there is when the named files are judged by themselves.
STANDALONE_SUITE = "run"
# What `--history` takes for a history that has no record.
NO_HISTORY = "none"
_POLICY_OPTIONS = ("block_severities", "warn_threshold", "block_threshold", "false_block_rate")
_SUITE_OPTIONS = ("pass_threshold", "deterministic", "allow_missing")

_Table = TypeVar("_Table", bound=Table)


@dataclass(kw_only=True)
class Options:
    """A run or baseline may be a glob, and may start with `SUITE=`. `inputs` are a pack or its sources."""

    config: str | os.PathLike[str] | None = None
    inputs: Sequence[Input] = ()
    runs: Sequence[Input] = ()
    baselines: Sequence[Input] = ()
    suites: Sequence[str] = ()  # only these
    base: str | None = None
    history: str | None = None  # a commit of the history's branch
    as_of: date | None = None
    block_severities: Sequence[str] | None = None
    warn_threshold: float | None = None
    block_threshold: float | None = None
    false_block_rate: float | None = None
    pass_threshold: float | None = None
    deterministic: bool | None = None
    allow_missing: bool | None = None
    fields: FieldMap = field(default_factory=FieldMap)
    in_ci: bool = False

    def is_standalone(self, config: Config) -> bool:
        """Whether the named files are the whole question, rather than stand-ins for a configured suite's."""
        named = [*self.runs, *self.baselines]
        if self.inputs or (named and not config.suites):
            return True
        names_a_suite = any(_split(file, config)[0] for file in named)
        return bool(self.runs and self.baselines) and not (names_a_suite or self.suites) and self.config is None

    def needs_base(self, config: Config) -> bool:
        """Files named outright have a base only where a baseline is in git, and so could be part of the change."""
        if not self.is_standalone(config):
            return True
        repository = Repository.around(".")
        return repository is not None and any(repository.tracks(file_name(file)) for file in self.baselines)

    def other_suites(self, config: Config) -> set[str]:
        """Those that `--suite` leaves out."""
        for name in self.suites:
            if name not in config.suites:
                raise EvalgateError(f"has no suite {quote(name)}", suggest(name, config.suites), config.file)
        return config.suites.keys() - self.suites if self.suites else set()

    def laid_over(self, config: Config, standalone: bool, without: Collection[str] = ()) -> Config:
        """The config with these options in it, and `without` some of its suites."""
        suites = {name: suite for name, suite in config.suites.items() if name not in without}
        if standalone:
            suites = {STANDALONE_SUITE: Suite.model_construct()}
        changes: dict[str, object] = {
            "gate": self._table_with(config.gate, _POLICY_OPTIONS),
            "suites": {name: self._table_with(suite, _SUITE_OPTIONS) for name, suite in suites.items()},
        }
        if standalone and self.config is None:
            changes |= {"rubrics": (), "qa": {}}
        return config.model_copy(update=changes)

    def _table_with(self, table: _Table, names: Sequence[str]) -> _Table:
        options = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        if not options:
            return table
        try:
            return table.model_validate(table.written_fields() | options)
        except ValidationError as error:
            problem = first_problem(error)
            raise EvalgateError(f"the option {problem.cause}", problem.remedy) from None

    def command(self, config_file: str | None, base: str | None, history: str | None, as_of: date | None) -> str:
        """The command line that gives the same verdict."""
        words = ["evalgate", "gate", *map(file_name, self.inputs)]
        replaces_files = self.config is not None and bool(self.runs or self.baselines)
        if config_file and (replaces_files or config_file not in CONFIG_NAMES):
            words += ["--config", file_name(config_file)]
        for flag, files in (("--suite", self.suites), ("--run", self.runs), ("--baseline", self.baselines)):
            for file in files:
                words += [flag, file_name(file)]
        for name in (*_POLICY_OPTIONS, *_SUITE_OPTIONS):
            words += _option_words(name, getattr(self, name))
        for name, path in self.fields.paths.items():
            words += ["--map", f"{name}={path}"]
        if self.fields.scale:
            words.append("--scale={:g},{:g}".format(*self.fields.scale))
        for flag, value in (("--base", base), ("--history", history), ("--as-of", as_of)):
            if value:
                words += [flag, str(value)]
        return shlex.join(words)


def _option_words(name: str, value: bool | float | Sequence[str] | None) -> list[str]:
    flag = "--" + name.replace("_", "-")
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    if isinstance(value, int | float | str):
        return [flag, str(value)]
    return [flag, ",".join(value)]


def by_suite(files: Sequence[Input], config: Config) -> dict[str, list[Input]]:
    """The files of `--run` or `--baseline` under the suite that each is for."""
    assigned: dict[str, list[Input]] = {name: [] for name in config.suites}
    for file in files:
        name, path = _split(file, config)
        if name is None:
            name = _only_suite(file, config)
        assigned[name].append(path)
    return assigned


def _split(file: Input, config: Config) -> tuple[str | None, Input]:
    if isinstance(file, str) and not os.path.exists(file):
        name, equals, path = file.partition("=")
        if equals and name in config.suites:
            return name, path
    return None, file


def _only_suite(file: Input, config: Config) -> str:
    if isinstance(file, str) and "=" in file and not find(Disk(), file):
        unknown = file.partition("=")[0]
        raise EvalgateError(f"there is no suite {quote(unknown)}", suggest(unknown, config.suites))
    if len(config.suites) > 1:
        cause = f"{quote(file_name(file))} could be for any of the suites {quote_some(list(config.suites), 10)}"
        raise EvalgateError(cause, "Write it as `SUITE=FILE`")
    return next(iter(config.suites))


def file_name(file: Input) -> str:
    """An input as a command line would name it."""
    if isinstance(file, str | os.PathLike):
        return os.fspath(file).replace(os.sep, "/")
    return file.name if isinstance(file, Source) else "FILE"
