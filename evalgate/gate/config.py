"""`evalgate.toml`, or `[tool.evalgate]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import msgspec

from evalgate.errors import EvalgateError, suggest
from evalgate.files import values
from evalgate.files.rows import Amount, Finite, Fraction, Id, to_model
from evalgate.files.source import ABSENT, Source, dig
from evalgate.git import Disk, Tree
from evalgate.run import PASS_THRESHOLD
from evalgate.trace import Severity

if TYPE_CHECKING:
    from evalgate.redact import Redactor

CONFIG_NAMES = ("evalgate.toml", "pyproject.toml")

Paths = tuple[Id, ...]


class _Table(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    pass


class Policy(_Table):
    """`[gate]`. What is left out of the three pack settings comes from the pack itself."""

    block_severities: tuple[Severity, ...] | None = None
    warn_threshold: Fraction | None = None
    block_threshold: Fraction | None = None
    false_block_rate: Annotated[float, msgspec.Meta(ge=1e-6, le=0.5)] = 0.05


class Suite(_Table):
    """`[suites.NAME]`: where its results come from, and the limits they must keep."""

    run: Paths = ()
    rubric: Id | None = None
    responses: Id | None = None
    labels: Id | None = None
    predictions: Id | None = None
    scorers: tuple[Id, ...] = ()
    pack: Id | None = None
    sources: Paths = ()
    baseline: Id | None = None
    map: dict[str, str] = {}
    pass_threshold: Fraction = PASS_THRESHOLD
    deterministic: bool = False
    allow_missing: bool = False
    min_pass_rate: Fraction | None = None
    min_mean: Fraction | None = None
    max_pass_rate_drop: Fraction | None = None
    max_mean_drop: Fraction | None = None
    latency_percentile: Annotated[float, msgspec.Meta(gt=0, le=100)] = 95
    max_latency: Amount | None = None
    max_latency_increase: Amount | None = None
    max_cost: Amount | None = None
    max_cost_increase: Amount | None = None

    @property
    def result_paths(self) -> list[str]:
        """The files that an eval writes, as opposed to those that define it."""
        return [path for path in (*self.run, self.responses, self.labels, self.predictions) if path]


class QaCheck(_Table):
    """`[qa.NAME]`: a QA command whose result gates the change."""

    check: Literal["agreement", "judge-calibrate", "drift", "leakage-check"]
    input: Id
    map: dict[str, str] = {}
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = None
    min_alpha: Annotated[float, msgspec.Meta(ge=-1, le=1)] | None = None
    reviewers: tuple[Id, ...] = ()
    min_accuracy: Fraction | None = None
    pass_threshold: Finite | None = None
    reference: Paths = ()
    near_duplicate_threshold: Fraction | None = None
    on_failure: Literal["block", "warn"] = "block"


class Waiver(_Table):
    """`[[waivers]]`: a known failure, accepted up to and including a day."""

    case: Id
    reason: Id
    owner: Id
    until: date
    suite: Id | None = None


class Lint(_Table):
    disable: tuple[Id, ...] = ()


class Redaction(_Table):
    patterns: tuple[Id, ...] = ()
    allow: tuple[Id, ...] = ()

    def redactor(self) -> "Redactor":
        from evalgate.redact import Redactor

        return Redactor(self.patterns, self.allow)


class Config(_Table, dict=True):
    """The settings of an evalgate project. Paths are relative to the file."""

    rubrics: Paths = ()
    gate: Policy = msgspec.field(default_factory=Policy)
    suites: dict[str, Suite] = {}
    qa: dict[str, QaCheck] = {}
    waivers: tuple[Waiver, ...] = ()
    lint: Lint = msgspec.field(default_factory=Lint)
    redact: Redaction = msgspec.field(default_factory=Redaction)

    @property
    def file(self) -> str | None:
        """Where it was read from. That is no setting, and so no field."""
        return self.__dict__.get("file")

    def replace(self, **changes: Any) -> "Config":
        changed = msgspec.structs.replace(self, **changes)
        changed.__dict__.update(self.__dict__)
        return changed

    def path(self, relative: str) -> str:
        """A configured path as seen from the working directory."""
        return os.path.normpath(os.path.join(os.path.dirname(self.file or ""), relative))

    @property
    def all_paths(self) -> list[str]:
        """The config itself and every file that it names, as seen from the working directory."""
        tables = (self, *self.suites.values(), *self.qa.values())
        given = [value for table in tables for key in PATH_KEYS if (value := getattr(table, key, None))]
        named = [self.path(path) for value in given for path in ([value] if isinstance(value, str) else value)]
        return [self.file, *named] if self.file else named

    @property
    def rubric_paths(self) -> list[str]:
        """Every rubric that is listed or that a suite scores with."""
        return list(dict.fromkeys([*self.rubrics, *(suite.rubric for suite in self.suites.values() if suite.rubric)]))


def today() -> date:
    """The day on which waivers are judged: in UTC, so that CI and a laptop agree."""
    return datetime.now(UTC).date()


def load_config(path: str | os.PathLike[str] | None = None) -> Config:
    """The named config, or the nearest one up to the repository's root, or else the defaults."""
    config = find_config(Disk(), path)
    if path is not None and config.file is None:
        cause = "has no [tool.evalgate] table" if os.path.exists(path) else "does not exist"
        raise EvalgateError(cause, "Check the path, or run `evalgate init`", os.fspath(path))
    return config


def redacted(error: EvalgateError, config_path: str | None) -> EvalgateError:
    """An error may quote the input, and may end up in a public log or comment."""
    try:
        redaction = load_config(config_path).redact
    except EvalgateError:
        redaction = Redaction()
    text = redaction.redactor().text
    return EvalgateError(text(error.cause), text(error.remedy), error.file, error.line)


def find_config(tree: Tree, path: str | os.PathLike[str] | None = None) -> Config:
    for candidate in _places() if path is None else [os.path.normpath(path)]:
        if (source := tree.source(candidate)) and (config := parse_config(source, candidate)):
            return config
    return Config()


def _places() -> Iterator[str]:
    folder = os.getcwd()
    while True:
        yield from (os.path.relpath(os.path.join(folder, name)) for name in CONFIG_NAMES)
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return
        folder = os.path.dirname(folder)


def parse_config(source: Source, path: str) -> Config | None:
    """None for a `pyproject.toml` that has no table of ours."""
    import tomllib

    text = source.read_text()
    shared = os.path.basename(path) == "pyproject.toml"
    if shared and "evalgate" not in text:
        return None
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        place = re.search(r" \(at line (\d+), column \d+\)", str(error))
        cause = f"is not valid TOML ({str(error).partition(' (at ')[0].lower()})"
        remedy = "Fix the syntax; write paths with `/`, and dates as 2027-03-01"
        raise source.error(cause, remedy, int(place[1]) if place else None) from None
    if shared and (document := dig(document, "tool.evalgate")) is ABSENT:
        return None
    config = _Reader(source, text).table(document, Config, "")
    config.__dict__["file"] = path
    return config


_Model = TypeVar("_Model", bound=_Table)
_NESTED: dict[str, type[_Table]] = {"gate": Policy, "lint": Lint, "redact": Redaction}
_NAMED: dict[str, type[_Table]] = {"suites": Suite, "qa": QaCheck}
LIST_KEYS = ("rubrics", "run", "sources", "reference", "scorers", "block_severities", "disable", "patterns", "allow")
PATH_KEYS = (
    "rubrics",
    "run",
    "sources",
    "reference",
    "rubric",
    "responses",
    "labels",
    "predictions",
    "pack",
    "baseline",
    "input",
)


class _Reader:
    """Validates table by table, so that a mistake is reported with its line and the nearest known key."""

    def __init__(self, source: Source, text: str) -> None:
        self.source, self.text = source, text

    def table(self, given: Any, model: type[_Model], name: str, nth: int = 0) -> _Model:
        if not isinstance(given, dict):
            raise self.source.error(f"`{name}` is not a table", f"Write it under [{name}]", self._line("", name))
        fields = {}
        for key, value in given.items():
            if key not in model.__struct_fields__:
                remedy = suggest(key, model.__struct_fields__)
                raise self.source.error(f"has the unknown key `{key}`", remedy, self._line(name, key, nth))
            try:
                fields[key] = self._nested(key, value) if model is Config and key != "rubrics" else _spelt(key, value)
            except ValueError as expected:
                cause = f"`{key}` is `{value}`"
                raise self.source.error(cause, f"Write {expected}", self._line(name, key, nth)) from None
        try:
            table = to_model(self.source, fields, model)
            _check(table)
        except EvalgateError as error:
            key = next((key for key in given if re.search(rf"`{key}[`\[]", error.cause)), "")
            cause = f"in [{name}], {error.cause}" if name else error.cause
            raise self.source.error(cause, error.remedy, self._line(name, key, nth)) from None
        return table

    def _nested(self, key: str, value: Any) -> Any:
        if key in _NESTED:
            return self.table(value, _NESTED[key], key)
        if key in _NAMED and isinstance(value, dict):
            return {name: self.table(table, _NAMED[key], f"{key}.{name}") for name, table in value.items()}
        if key == "waivers" and isinstance(value, list):
            return [self.table(table, Waiver, key, nth) for nth, table in enumerate(value)]
        return value

    def _line(self, table: str, key: str, nth: int = 0) -> int | None:
        name = r"[\"']?\.[\"']?".join(map(re.escape, table.split(".")))
        headers = list(re.finditer(rf"(?m)^[ \t]*\[+(tool\.evalgate\.)?{name}[\"']?\]", self.text))
        start = headers[nth].start() if nth < len(headers) else 0
        found = re.compile(rf"(?m)^[ \t]*(\[+[\w.]*?)?{re.escape(key)}\b").search(self.text, start) if key else None
        return self.text.count("\n", 0, found.start() if found else start) + 1 if found or headers else None


def _spelt(key: str, value: Any) -> Any:
    """The value of a key in the one spelling that the models take."""
    if key == "until":
        return values.to_date(value)
    if key == "case":
        return values.to_text(value)
    if key in ("scorers", "block_severities"):
        return [text.lower() for text in values.to_texts(value)]
    if key in LIST_KEYS and isinstance(value, str):
        value = [value]
    if key in PATH_KEYS:
        return list(map(_path, value)) if isinstance(value, list) else _path(value)
    return value


def _path(given: Any) -> Any:
    if not isinstance(given, str):
        return given
    # Between double quotes, TOML reads the `\r` of `evals\runs` as a control character.
    if re.search(r"[\x00-\x1f]", given):
        raise ValueError("paths with `/`")
    return given.replace("\\", "/")


def _check(table: _Table) -> None:
    """What the types alone cannot say."""
    if isinstance(table, Suite):
        kinds = [key for key in ("run", "labels", "predictions") if getattr(table, key)]
        if len(kinds) > 1:
            raise EvalgateError(f"`{kinds[0]}` and `{kinds[1]}` both give results", "Put each in a suite of its own")
        if not kinds and not table.pack and not table.sources:
            raise EvalgateError("nothing gives results", "Add `run`, `labels`, `predictions` or `pack`")
        for key, needed in (("labels", "rubric"), ("responses", "labels"), ("scorers", "predictions")):
            if getattr(table, key) and not getattr(table, needed):
                raise EvalgateError(f"`{key}` is of no use without `{needed}`", f"Add `{needed}`")
        for key in ("max_pass_rate_drop", "max_mean_drop", "max_latency_increase", "max_cost_increase"):
            if getattr(table, key) is not None and not table.baseline:
                raise EvalgateError(f"`{key}` is relative to a baseline", "Add `baseline`")
    elif isinstance(table, QaCheck):
        owners = {
            "min_alpha": "agreement",
            "level": "agreement",
            "reviewers": "agreement",
            "pass_threshold": "judge-calibrate",
            "min_accuracy": "judge-calibrate",
            "reference": "leakage-check",
            "near_duplicate_threshold": "leakage-check",
        }
        for key, check in owners.items():
            given = getattr(table, key) not in (None, ())
            if given and table.check != check:
                raise EvalgateError(f"`{key}` belongs to the check `{check}`", "Remove it")
            if not given and table.check == check and key.startswith("min_"):
                raise EvalgateError(f"the check `{check}` has no floor", f"Add `{key}`")
    elif isinstance(table, Redaction):
        for key in ("patterns", "allow"):
            for pattern in getattr(table, key):
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise EvalgateError(f"`{key}` has an invalid regular expression ({error})", "Correct it") from None
