"""A check, as people write it in a trace or an incident and as a pack stores it."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from evalgate.validation import Amount, Closed, Finite, Fraction, Id, Invalid, Sparse, expecting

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
    "criterion": (),
}
WRITE_A_CHECK = "Write an object with one of " + ", ".join(CHECK_KINDS)


class Check(Closed, Sparse):
    """One thing that must hold of the output, or of the steps. A `criterion` is in words, for the user's judge."""

    equals: Any = None
    subset: Any = None
    near: Finite | None = None
    scorer: Id | None = None
    calls: Id | None = None
    never_calls: Id | None = None
    order: Annotated[list[Id], Field(min_length=1)] | None = None
    max_steps: Annotated[int, Field(ge=0)] | None = None
    criterion: Id | None = None
    path: Id | None = None
    tolerance: Amount | None = None
    reference: Annotated[str | list[str], expecting("a text, or a list of texts")] | None = None
    threshold: Fraction | None = None
    arguments: Any = None

    @property
    def kind(self) -> str:
        return next(kind for kind in CHECK_KINDS if not self.omits(kind))

    def omits(self, name: str) -> bool:
        # `{"equals": null}` asks for a null.
        if name == "equals":
            return name not in self.model_fields_set
        return getattr(self, name) is None

    @field_validator("near", "max_steps", "tolerance", "threshold", mode="before")
    @classmethod
    def _refuse_booleans(cls, number: Any) -> Any:
        if isinstance(number, bool):
            raise ValueError("a number")
        return number

    @model_validator(mode="after")
    def _require_one_kind(self) -> Self:
        keys = list(self.written_fields())
        if not keys or keys[0] not in CHECK_KINDS:
            raise Invalid("it does not say what to check", WRITE_A_CHECK)
        kind, *options = keys
        for option in options:
            if option not in CHECK_KINDS[kind]:
                raise Invalid(f"`{option}` does not go with `{kind}` in one check", "Remove it, or write two checks")
        if self.subset in ({}, []) or self.threshold == 0:
            raise Invalid("it holds for anything", "Give it a `subset` that is not empty, or a `threshold` above 0")
        return self
