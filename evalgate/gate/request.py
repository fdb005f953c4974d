"""What the gate is asked to judge: a project's config, files named outright, or one laid over the other."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import msgspec

from evalgate.errors import EvalgateError, suggest
from evalgate.files.source import FieldMap, Input, Source
from evalgate.gate.config import CONFIG_NAMES, Config, Suite
from evalgate.gate.load import Given
from evalgate.git import Disk, Repository, find
from evalgate.importers.results import recognise
from evalgate.pack.model import is_pack
from evalgate.text import quote, quote_some

LOOSE_SUITE = "run"
_POLICY_OPTIONS = ("block_severities", "warn_threshold", "block_threshold", "false_block_rate")
_SUITE_OPTIONS = ("pass_threshold", "deterministic", "allow_missing")


@dataclass(kw_only=True)
class Request:
    """The options of `evalgate gate`. A run or baseline given as text may be a glob, and may start with `SUITE=`."""

    config: str | os.PathLike[str] | None = None
    inputs: Sequence[Input] = ()
    runs: Sequence[Input] = ()
    baselines: Sequence[Input] = ()
    base: str | None = None
    as_of: date | None = None
    block_severities: Sequence[str] | None = None
    warn_threshold: float | None = None
    block_threshold: float | None = None
    false_block_rate: float | None = None
    pass_threshold: float | None = None
    deterministic: bool | None = None
    allow_missing: bool | None = None
    fields: FieldMap = field(default_factory=FieldMap)
    staged: bool = False  # judge the index, as the hook does
    in_ci: bool = False

    def is_loose(self, config: Config) -> bool:
        """Whether the named files are the whole question, rather than stand-ins for a configured suite's."""
        named = [*self.runs, *self.baselines]
        if self.inputs or (named and not config.suites):
            return True
        bare = not any(_split(item, config)[0] for item in named)
        return bool(self.runs and self.baselines) and bare and self.config is None

    def needs_base(self, config: Config) -> bool:
        """Files named outright have a base only where a baseline is in git, and so could be part of the change."""
        repository = Repository.around(".")
        tracked = repository is not None and any(repository.tracks(_spelt(item)) for item in self.baselines)
        return tracked or not self.is_loose(config)

    def settings(self, config: Config, loose: bool) -> Config:
        """The config with this request's options in it."""
        suites = {LOOSE_SUITE: Suite()} if loose else config.suites
        changed: dict[str, Any] = {
            "gate": self._over(config.gate, _POLICY_OPTIONS),
            "suites": {name: self._over(suite, _SUITE_OPTIONS) for name, suite in suites.items()},
        }
        if loose and self.config is None:
            changed |= {"rubrics": (), "qa": {}}
        return config.replace(**changed)

    def _over(self, table: Any, names: Sequence[str]) -> Any:
        options = {name: value for name in names if (value := getattr(self, name)) is not None}
        try:
            return msgspec.convert(msgspec.structs.asdict(table) | options, type(table)) if options else table
        except msgspec.ValidationError as error:
            raise EvalgateError(f"an option is invalid ({str(error).replace('$.', '')})", "Correct it") from None

    def given(self, config: Config) -> dict[str, Given]:
        if self.baselines and not self.runs and not any(s.result_paths or s.pack for s in config.suites.values()):
            raise EvalgateError("there is a baseline but no run to compare with it", "Add `--run FILE`")
        runs, baselines = _by_suite(self.runs, config), _by_suite(self.baselines, config)
        pack = [Source.of(item, self.fields) for item in self.inputs]
        for source in pack:
            from evalgate.importers.traces import is_trace_file

            if not is_trace_file(source) and not is_pack(source) and recognise(source):
                raise source.error("holds results, not a pack or traces", "Pass it with `--run`, and add `--baseline`")

        def sources(name: str, items: list[Input]) -> list[Source]:
            fields = FieldMap(config.suites[name].map, parent=self.fields)
            found = (find(Disk(), item, fields) if isinstance(item, str) else [] for item in items)
            return [s for item, matches in zip(items, found, strict=True) for s in matches or [Source.of(item, fields)]]

        return {
            name: Given(
                sources(name, runs[name]), sources(name, baselines[name]), pack, [*map(_spelt, baselines[name])]
            )
            for name in config.suites
        }

    def command(self, config_file: str | None, base: str | None, as_of: date | None) -> str:
        """The command line that gives the same verdict."""
        words = ["evalgate", "gate", *map(_spelt, self.inputs)]
        overlaid = self.config is not None and bool(self.runs or self.baselines)
        if config_file and (overlaid or config_file not in CONFIG_NAMES):
            words += ["--config", _spelt(config_file)]
        for flag, items in (("--run", self.runs), ("--baseline", self.baselines)):
            words += [word for item in items for word in (flag, _spelt(item))]
        for name in (*_POLICY_OPTIONS, *_SUITE_OPTIONS):
            flag, value = "--" + name.replace("_", "-"), getattr(self, name)
            if isinstance(value, bool):
                words += [flag] if value else []
            elif value is not None:
                words += [flag, str(value) if isinstance(value, int | float) else ",".join(value)]
        words += [word for name, path in self.fields.paths.items() for word in ("--map", f"{name}={path}")]
        words += ["--base", base] if base else []
        return shlex.join([*words, *(["--as-of", str(as_of)] if as_of else [])])


def _by_suite(items: Sequence[Input], config: Config) -> dict[str, list[Input]]:
    found: dict[str, list[Input]] = {name: [] for name in config.suites}
    for item in items:
        name, rest = _split(item, config)
        if name is None and isinstance(item, str) and "=" in item and not find(Disk(), item):
            unknown = item.partition("=")[0]
            raise EvalgateError(f"there is no suite {quote(unknown)}", suggest(unknown, config.suites))
        if name is None and len(found) > 1:
            cause = f"{quote(_spelt(item))} could be for any of the suites {quote_some(list(found), 10)}"
            raise EvalgateError(cause, "Write it as `SUITE=FILE`")
        found[name or next(iter(found))].append(rest)
    return found


def _split(item: Input, config: Config) -> tuple[str | None, Input]:
    if isinstance(item, str) and not os.path.exists(item):
        name, equals, path = item.partition("=")
        if equals and name in config.suites:
            return name, path
    return None, item


def _spelt(item: Input) -> str:
    if isinstance(item, str | os.PathLike):
        return os.fspath(item).replace(os.sep, "/")
    return item.name if isinstance(item, Source) else "FILE"
