"""The settings of a project, table by table."""

import os
import re
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, StringConstraints, ValidationInfo, model_validator

from evalgate.files import values
from evalgate.files.scores import Scale, to_scale
from evalgate.model.label import FEWEST_ITEMS
from evalgate.model.row import PASS_THRESHOLD
from evalgate.model.severity import Severity
from evalgate.redact import Redactor
from evalgate.validation import Amount, Closed, Finite, Fraction, Id, Invalid, Sparse

CONFIG_NAMES = ("evalgate.toml", "pyproject.toml")
PATH_KEYS = (
    *("rubrics", "run", "sources", "reference"),
    *("rubric", "responses", "labels", "predictions", "pack", "baseline", "input", "gold"),
)
RESULT_KEYS = ("run", "responses", "labels", "predictions")
# The validation context for a config that a person wrote, as opposed to the copy in an evidence file.
AS_WRITTEN = object()


def _with_slashes(path: Any) -> Any:
    if not isinstance(path, str):
        return path
    # Between double quotes, TOML reads the `\r` of `evals\runs` as a control character.
    if re.search(r"[\x00-\x1f]", path):
        raise ValueError("paths with `/`")
    return path.replace("\\", "/")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_words(value: Any) -> list[str]:
    return [word.lower() for word in values.to_texts(value)]


_ONE_OR_MORE = BeforeValidator(_as_list, json_schema_input_type=str | list[str])
_WORDS = BeforeValidator(_as_words, json_schema_input_type=str | list[str])
Path = Annotated[Id, BeforeValidator(_with_slashes)]
Paths = Annotated[tuple[Path, ...], _ONE_OR_MORE]
Texts = Annotated[tuple[Id, ...], _ONE_OR_MORE]
Stated = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Day = Annotated[date, BeforeValidator(values.to_date)]


class Table(Closed, Sparse):
    def refuse_mistakes(self) -> None:
        """Raise `Invalid` for a mistake that the types alone cannot show."""

    def omits(self, name: str) -> bool:
        # Fingerprints count a number that was written, even if it is the default.
        is_written_number = name in self.model_fields_set and isinstance(getattr(self, name), float)
        return super().omits(name) and not is_written_number

    @model_validator(mode="before")
    @classmethod
    def _refuse_stray_booleans(cls, written: Any) -> Any:
        """pydantic would read `true` as the number 1."""
        for key, value in written.items() if isinstance(written, dict) else ():
            field = cls.model_fields.get(key)
            if isinstance(value, bool) and field and field.annotation is not bool:
                raise Invalid(f"`{key}` is `{str(value).lower()}`, but is not a switch", "Give it a value", key)
        return written

    @model_validator(mode="after")
    def _check_if_written(self, info: ValidationInfo) -> Self:
        if info.context is AS_WRITTEN:
            self.refuse_mistakes()
        return self


class Policy(Table):
    """`[gate]`. What is left out of the three pack settings comes from the pack itself."""

    block_severities: Annotated[tuple[Severity, ...], _WORDS] | None = None
    warn_threshold: Fraction | None = None
    block_threshold: Fraction | None = None
    false_block_rate: Annotated[float, Field(ge=1e-6, le=0.5)] = 0.05


class Suite(Table):
    """`[suites.NAME]`: where its results come from, and the limits they must keep."""

    command: Stated | None = None
    timeout: Annotated[float, Field(gt=0, le=604800)] = 7200
    run: Paths = ()
    rubric: Path | None = None
    responses: Path | None = None
    labels: Path | None = None
    predictions: Path | None = None
    scorers: Annotated[tuple[Id, ...], _WORDS] = ()
    pack: Path | None = None
    sources: Paths = ()
    baseline: Path | None = None
    gold: Path | None = None
    history: bool = False
    depends_on: Paths = ()
    map: dict[str, str] = {}
    scale: Annotated[Scale, BeforeValidator(to_scale)] | None = None
    pass_threshold: Fraction = PASS_THRESHOLD
    lower_is_better: Texts = ()
    higher_is_better: Texts = ()
    deterministic: bool = False
    allow_missing: bool = False
    min_pass_rate: Fraction | None = None
    min_case_pass_rate: Fraction | None = None
    min_mean: Fraction | None = None
    max_pass_rate_drop: Fraction | None = None
    max_mean_drop: Fraction | None = None
    latency_percentile: Annotated[float, Field(gt=0, le=100)] = 95
    max_latency: Amount | None = None
    max_latency_increase: Amount | None = None
    max_cost: Amount | None = None
    max_cost_increase: Amount | None = None

    @property
    def result_paths(self) -> list[str]:
        """The files that an eval writes, as opposed to those that define it."""
        return [path for path in (*self.run, self.responses, self.labels, self.predictions) if path]

    @property
    def has_results(self) -> bool:
        return bool(self.command or self.result_paths)

    @property
    def trial_paths(self) -> list[str]:
        """Those of `result_paths` that hold the results themselves."""
        return [path for path in (*self.run, self.labels, self.predictions) if path]

    @property
    def has_baseline(self) -> bool:
        return self.history or self.baseline is not None

    @property
    def shares_false_blocks(self) -> bool:
        return (self.has_baseline or self.command is not None) and not self.deterministic

    @property
    def has_floor(self) -> bool:
        """Whether some plain limit can fail a score."""
        has_limit_on_drop = self.max_pass_rate_drop is not None or self.max_mean_drop is not None
        return bool(self.min_pass_rate or self.min_case_pass_rate or self.min_mean or has_limit_on_drop)

    def refuse_mistakes(self) -> None:
        kinds = [key for key in ("run", "labels", "predictions") if getattr(self, key)]
        if len(kinds) > 1:
            cause = f"`{kinds[0]}` and `{kinds[1]}` both give results"
            raise Invalid(cause, "Put each in a suite of its own", kinds[0])
        if not (kinds or self.command or self.pack or self.sources):
            raise Invalid("nothing gives results", "Add `command`, `run`, `labels`, `predictions` or `pack`")
        self._refuse_idle_scoring_keys()
        self._refuse_idle_gating_keys()

    def _refuse_idle_scoring_keys(self) -> None:
        for key, needed in (("labels", "rubric"), ("responses", "labels"), ("scorers", "predictions")):
            if getattr(self, key) and not getattr(self, needed):
                raise Invalid(f"`{key}` is of no use without `{needed}`", f"Add `{needed}`", key)
        for key in ("scale", "lower_is_better", "higher_is_better"):
            if getattr(self, key) and (self.labels or self.predictions or not self.has_results):
                remedy = "Remove it; a rubric has its own scale, and a negative weight for what is better low"
                raise Invalid(f"`{key}` is about the metrics of a `run`", remedy, key)

    def _refuse_idle_gating_keys(self) -> None:
        for key in ("max_pass_rate_drop", "max_mean_drop", "max_latency_increase", "max_cost_increase"):
            if getattr(self, key) is not None and not (self.has_baseline or self.command):
                raise Invalid(f"`{key}` is relative to a baseline", "Add `baseline`, or `history = true`", key)
        if self.gold and self.min_pass_rate is None and self.min_mean is None:
            raise Invalid("`gold` is of no use without a floor", "Add `min_pass_rate` or `min_mean`", "gold")
        for key in ("history", "depends_on"):
            if getattr(self, key) and not self.has_results:
                raise Invalid(f"`{key}` is of no use without results", "Add `command` or `run`", key)


_CHECK_OF_KEY = {
    "min_alpha": "agreement",
    "level": "agreement",
    "pass_threshold": "judge-calibrate",
    "min_accuracy": "judge-calibrate",
    "gold": "judge-calibrate",
    "reference": "leakage-check",
    "near_duplicate_threshold": "leakage-check",
}


class QaCheck(Table):
    """`[qa.NAME]`: a QA command whose result gates the change."""

    check: Literal["agreement", "judge-calibrate", "drift", "leakage-check"]
    input: Path
    map: dict[str, str] = {}
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = None
    min_alpha: Annotated[float, Field(ge=-1, le=1)] | None = None
    reviewers: Texts = ()
    criteria: Texts = ()
    gold: Path | None = None
    min_items: Annotated[int, Field(ge=1)] = FEWEST_ITEMS
    min_accuracy: Fraction | None = None
    pass_threshold: Finite | None = None
    reference: Paths = ()
    near_duplicate_threshold: Fraction | None = None
    on_failure: Literal["block", "warn"] = "block"

    def refuse_mistakes(self) -> None:
        for key in ("reviewers", "criteria"):
            if getattr(self, key) and self.check not in ("agreement", "drift"):
                raise Invalid(f"`{key}` belongs to the check `agreement` or `drift`", "Remove it", key)
        for key, check in _CHECK_OF_KEY.items():
            is_set = getattr(self, key) not in (None, ())
            if is_set and self.check != check:
                raise Invalid(f"`{key}` belongs to the check `{check}`", "Remove it", key)
            if not is_set and self.check == check and key.startswith("min_"):
                raise Invalid(f"the check `{check}` has no floor", f"Add `{key}`")


class Waiver(Table):
    """`[[waivers]]`: a known failure, accepted up to and including a day."""

    case: Annotated[Id, BeforeValidator(values.to_text, json_schema_input_type=str | int)]
    reason: Id
    owner: Id
    until: Day
    suite: Id | None = None


class Acceptance(Table):
    """`[[accepted]]`: a deliberate drop, or change to the gate. It counts only in the change that adds it."""

    suite: Id | None = None
    reason: Stated
    owner: Stated
    max_drop: Fraction | None = None


class Lint(Table):
    disable: Texts = ()


class Redaction(Table):
    patterns: Texts = ()
    allow: Texts = ()

    def redactor(self) -> Redactor:
        return Redactor(self.patterns, self.allow)

    def refuse_mistakes(self) -> None:
        for key in ("patterns", "allow"):
            for pattern in getattr(self, key):
                try:
                    re.compile(pattern)
                except re.error as error:
                    raise Invalid(f"`{key}` has an invalid regular expression ({error})", "Correct it", key) from None


class Config(Table):
    """The settings of an evalgate project. Paths are relative to the file."""

    rubrics: Paths = ()
    gate: Policy = Policy.model_construct()
    suites: dict[str, Suite] = {}
    qa: dict[str, QaCheck] = {}
    waivers: tuple[Waiver, ...] = ()
    accepted: tuple[Acceptance, ...] = ()
    lint: Lint = Lint.model_construct()
    redact: Redaction = Redaction.model_construct()

    _file: str | None = PrivateAttr(None)

    @property
    def file(self) -> str | None:
        """Where it was read from. That is no setting, and so no field."""
        return self._file

    def read_from(self, file: str) -> Self:
        self._file = file
        return self

    def path(self, relative: str) -> str:
        """A configured path as seen from the working directory."""
        return os.path.normpath(os.path.join(os.path.dirname(self.file or ""), relative))

    @property
    def all_paths(self) -> list[str]:
        """The config itself and every file that it names, as seen from the working directory."""
        paths = [self.file] if self.file else []
        for key in PATH_KEYS:
            paths += self.paths_under(key)
        return paths

    def paths_under(self, key: str) -> list[str]:
        """The files that one key names, in whichever table."""
        paths: list[str] = []
        for table in (self, *self.suites.values(), *self.qa.values()):
            paths += map(self.path, _as_list(getattr(table, key, None) or ()))
        return paths

    @property
    def rubric_paths(self) -> list[str]:
        """Every rubric that is listed or that a suite scores with."""
        scoring = [suite.rubric for suite in self.suites.values() if suite.rubric]
        return list(dict.fromkeys([*self.rubrics, *scoring]))


def today() -> date:
    """The day on which waivers are judged: in UTC, so that CI and a laptop agree."""
    return datetime.now(UTC).date()
