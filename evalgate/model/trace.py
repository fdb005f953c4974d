"""What a system did with one input, and what someone says it should have done."""

import binascii
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal

import msgspec

from evalgate.files.struct_rows import Amount, Finite, Fraction, Id
from evalgate.files.write import canonical
from evalgate.model.severity import Severity

DEFAULT_ENTRYPOINT = "default"
UNNAMED_STEP = "step"
GOLDEN = "golden"
PACK_SCHEMAS = r"eval(gate|origin)/pack/"
_WHOLE_NUMBERS = msgspec.json.Decoder(float_hook=lambda text: int(text[:-2]) if text.endswith(".0") else float(text))

# Each kind of check, with the other keys that it takes.
CHECK_KINDS = {
    "equals": ("path",),
    "subset": ("path",),
    "near": ("path", "tolerance"),
    "scorer": ("path", "reference", "threshold"),
    "calls": ("arguments",),
    "never_calls": ("arguments",),
    "order": (),
    "max_steps": (),
}


class Check(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """One thing that must hold of the output, or of the steps."""

    equals: Any = msgspec.UNSET
    subset: Any = None
    near: Finite | None = None
    scorer: Id | None = None
    calls: Id | None = None
    never_calls: Id | None = None
    order: Annotated[list[Id], msgspec.Meta(min_length=1)] | None = None
    max_steps: Annotated[int, msgspec.Meta(ge=0)] | None = None
    path: Id | None = None
    tolerance: Amount | None = None
    reference: str | list[str] | None = None
    threshold: Fraction | None = None
    arguments: Any = None

    def __post_init__(self) -> None:
        keys = self._keys()
        if not keys or keys[0] not in CHECK_KINDS:
            raise ValueError("a check needs one of " + ", ".join(CHECK_KINDS))
        for key in keys[1:]:
            if key not in CHECK_KINDS[keys[0]]:
                raise ValueError(f"`{key}` does not go with `{keys[0]}` in one check")
        if self.subset in ({}, []) or self.threshold == 0:
            raise ValueError("it holds for anything")

    @property
    def kind(self) -> str:
        return self._keys()[0]

    def _keys(self) -> list[str]:
        fields = zip(self.__struct_fields__, self.__struct_defaults__, strict=True)
        return [name for name, default in fields if getattr(self, name) is not default]


class Step(msgspec.Struct, omit_defaults=True, gc=False):
    """A tool call, or any other operation. `recorded` is set in a replay when the fixture gave the result."""

    op: str
    input: Any = None
    output: Any = None
    status: Literal["ok", "error"] = "ok"
    detail: str | None = None
    recorded: bool = False


class Trace(msgspec.Struct, omit_defaults=True, kw_only=True, gc=False):
    """One execution. This is also the line that `ingest` writes."""

    trace_id: str | None = None
    entrypoint: str
    outcome: Literal["passed", "failed"]
    tags: tuple[str, ...] = ()
    input: Any = None
    expected: Any = None
    checks: tuple[Check, ...] = ()
    actual: Any = None
    error: str | None = None
    steps: tuple[Step, ...] = ()
    latency: float | None = None

    def __post_init__(self) -> None:
        if self.input is None and self.steps:
            self.input = self.steps[0].input

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"

    @property
    def golden(self) -> bool:
        return has_golden_tag(self.tags)


class Incident(msgspec.Struct, kw_only=True):
    """A reported failure. `trace` holds what the report itself says; `named` are the traces that it refers to."""

    incident_id: str | None
    title: str | None
    severity: Severity
    trace: Trace
    trace_ids: tuple[str, ...]
    named: list[Trace] = []
    file: str
    line: int

    @property
    def missing_ids(self) -> list[str]:
        """The traces that it names and no input has, unless it can do without them."""
        found = {plain_id(trace.trace_id or "") for trace in self.named}
        return [name for name in self.trace_ids if name not in found] if self.trace.input is None else []


def names_a_pack(record: dict[str, Any]) -> bool:
    """A pack has entrypoints and severities too, and must not be taken for what it was compiled from."""
    return re.match(PACK_SCHEMAS, str(record.get("schema"))) is not None


def has_golden_tag(tags: Any) -> bool:
    return isinstance(tags, (list, tuple)) and GOLDEN in map(str.lower, map(str, tags))


def unretried_error(steps: Sequence[Step]) -> Step | None:
    """A step that failed and whose operation did not succeed afterwards."""
    latest = {step.op: step for step in steps}
    return next((step for step in latest.values() if step.status == "error" and not step.recorded), None)


@lru_cache(maxsize=1024)
def plain_id(given: str | int, digits: int = 32) -> str:
    """A trace id (32 hex digits) or span id (16) in lower-case hex, however it was encoded. Other ids stay as given."""
    if isinstance(given, int):
        return f"{given:0{digits}x}"
    if len(given) == digits:
        return given.lower()
    if given.endswith("=") and re.fullmatch(r"[\w+/-]{22}==|[\w+/-]{11}=", given, re.ASCII):
        return binascii.a2b_base64(given.replace("-", "+").replace("_", "/")).hex()
    if len(given) < digits:
        return given
    if len(given) < 40 and given.isascii() and given.isdigit():
        return plain_id(int(given), digits)
    bare = given.lower().removeprefix("0x").replace("-", "")
    return bare if len(bare) == digits else given


def embedded_json(value: Any) -> Any:
    """The object or list that a text holds, as attributes and tool messages often do; anything else as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return msgspec.json.decode(value)
        except msgspec.DecodeError:
            pass
    return value


def content(value: Any) -> bytes:
    """The same bytes for values that are equal as JSON, whichever program wrote `1` and whichever `1.0`."""
    written = canonical(value)
    return msgspec.json.encode(_WHOLE_NUMBERS.decode(written)) if written.find(b".0") >= 0 else written


def same_json(expected: Any, actual: Any, *, subset: bool = False) -> bool:
    """Equality as JSON means it: 1 is 1.0, but not true.

    With `subset`, objects may have more keys and lists more members, around the expected ones in their order.
    An empty list still asks for an empty one, as in `{"errors": []}`.
    """
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and (subset or len(actual) == len(expected))
            and all(key in actual and same_json(value, actual[key], subset=subset) for key, value in expected.items())
        )
    if isinstance(expected, list):
        if not isinstance(actual, list) or not ((subset and expected) or len(actual) == len(expected)):
            return False
        rest = iter(actual)
        return all(any(same_json(member, other, subset=subset) for other in rest) for member in expected)
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def same_output(expected: Any, actual: Any, *, subset: bool = False) -> bool:
    """As `same_json`, where an object or list may come as JSON text."""
    return same_json(expected, embedded_json(actual) if isinstance(expected, dict | list) else actual, subset=subset)
