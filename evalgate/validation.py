"""The pydantic base classes and field types, and a validation error in words that a user can act on."""

from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    Strict,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_serializer,
    model_validator,
)

from evalgate.errors import suggest
from evalgate.text import quote

Id = Annotated[str, StringConstraints(min_length=1)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Finite = Annotated[float, Field(allow_inf_nan=False)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Names = Annotated[tuple[str, ...], Strict(False)]

# What to write in place of a value, for each of pydantic's kinds of error.
_EXPECTED = {
    "greater_than_equal": "a number >= {ge:g}",
    "greater_than": "a number > {gt:g}",
    "less_than_equal": "a number <= {le:g}",
    "less_than": "a number < {lt:g}",
    "finite_number": "a finite number",
    "literal_error": "{expected}",
    "string_too_short": "text that is not empty",
    "too_short": "a list of at least {min_length}",
    "string_type": "text",
    **dict.fromkeys(("float_type", "float_parsing"), "a number"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("list_type", "tuple_type"), "a list"),
    **dict.fromkeys(("dict_type", "model_type", "dataclass_type"), "keys with their values"),
}


class Invalid(ValueError):
    """What a validator raises to give its own cause and remedy. `key` names the field at fault, if one is."""

    def __init__(self, cause: str, remedy: str, key: str | None = None) -> None:
        super().__init__(f"{cause}. {remedy}.")
        self.cause, self.remedy, self.key = cause, remedy, key


def expecting(words: str) -> WrapValidator:
    """For a union: one error that says what is expected, in place of one for each of its members."""

    def validate(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(words) from None

    return WrapValidator(validate)


class Model(BaseModel):
    """The base of every model. Its validator is built on first use, so that a command pays only for what it reads."""

    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True, protected_namespaces=())

    def written_fields(self) -> dict[str, Any]:
        """The keys of its JSON, in order, each with its value as it is."""
        written = {}
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            if not field.exclude and not (field.exclude_if and field.exclude_if(value)) and not self.omits(name):
                written[field.alias or name] = value
        return written

    def omits(self, name: str) -> bool:
        """Whether the JSON leaves out a field."""
        return False


@cache
def _defaults(model: type[Model]) -> dict[str, Any]:
    return {name: field.default for name, field in model.model_fields.items() if not field.is_required()}


class Sparse(Model):
    """A model whose JSON leaves out each field that has its default."""

    def omits(self, name: str) -> bool:
        defaults = _defaults(type(self))
        return name in defaults and bool(getattr(self, name) == defaults[name])

    @model_serializer(mode="wrap")
    def _without_defaults(self, serialize: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # With a return type, pydantic would take that for the model's whole schema.
        written = serialize(self)
        for name, field in type(self).model_fields.items():
            if self.omits(name):
                written.pop(field.alias or name, None)
        return written


class Closed(Model):
    """A model of what people write, in which an unknown key is a mistake. The error names the nearest known one."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, written: Any) -> Any:
        for key in written if isinstance(written, dict) else ():
            if key not in cls.model_fields:
                raise Invalid(f"the key {quote(key)} is unknown", suggest(str(key), cls.model_fields), str(key))
        return written


class RowModel(Model):
    """A row of a user's file, for `files.rows`. `ALIASES` maps other names to fields, the preferred names first.

    It is strict because that reader converts values itself, and refuses those that can be read in two ways.
    """

    model_config = ConfigDict(strict=True)

    ALIASES: ClassVar[dict[str, str]] = {}


class Problem(NamedTuple):
    """`path` leads through keys and positions to the value at fault. `cause` names only the last key."""

    path: tuple[str | int, ...]
    cause: str
    remedy: str
    missing: bool = False


def first_problem(error: ValidationError) -> Problem:
    details = error.errors(include_url=False)[0]
    path = details["loc"]
    context = details.get("ctx", {})
    if isinstance(raised := context.get("error"), Invalid):
        return Problem(path if raised.key is None else (*path, raised.key), raised.cause, raised.remedy)

    keys = [step for step in path if isinstance(step, str)]
    name = quote(keys[-1]) if keys else "it"
    if details["type"] == "missing":
        return Problem(path, f"{name} is missing", "Add it", missing=True)
    cause = f"{name} is {quote(details['input'])}"
    if expected := _expected(details["type"], context):
        return Problem(path, cause, f"Write {expected}")
    return Problem(path, f"{cause} ({details['msg'].lower()})", "Correct it")


def _expected(error_type: str, context: Mapping[str, Any]) -> str:
    if error_type == "value_error":
        # The converters of `files.values` raise with what they expected.
        return str(context["error"])
    return _EXPECTED.get(error_type, "").format_map(context).replace("'", "`")


def dotted(path: tuple[str | int, ...]) -> str:
    """`cases[3].severity`."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in path]
    return "".join(steps).removeprefix(".")
