"""The input of `qa weight-calibrate`: criteria, each model's scores on them, and scenarios of weights."""

from collections import Counter
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from evalgate.errors import suggest
from evalgate.files.names import field_name
from evalgate.files.values import to_number, to_text
from evalgate.text import quote
from evalgate.validation import Id, Invalid, Model

_Id = Annotated[Id, BeforeValidator(lambda written: to_text(written).strip())]
_ByCriterion = dict[Annotated[str, BeforeValidator(str)], Annotated[float, BeforeValidator(to_number)]]


class _Named(Model):
    """A member of one of the three lists. It may have its id under `id`, or be only its id."""

    ID_KEY: ClassVar[str]

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return {cls.ID_KEY: written}
        fields = _with_field_names(written)
        if "id" in fields:
            fields.setdefault(cls.ID_KEY, fields["id"])
        return fields


class _Criterion(_Named):
    ID_KEY = "criterion_id"

    criterion_id: _Id


class ScoredModel(_Named):
    ID_KEY = "model_id"

    model_id: _Id
    scores: _ByCriterion = {}


class Scenario(_Named):
    """A weight that it leaves out is 0."""

    ID_KEY = "scenario_id"

    scenario_id: _Id
    weights: _ByCriterion = {}


class Scenarios(Model):
    criteria: list[_Criterion] = Field(min_length=1)
    models: list[ScoredModel] = Field(min_length=1)
    scenarios: list[Scenario] = Field(min_length=1)

    @property
    def criterion_ids(self) -> list[str]:
        return [criterion.criterion_id for criterion in self.criteria]

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, written: dict[Any, Any]) -> Any:
        return _with_field_names(written)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        criteria = self.criterion_ids
        _require_distinct("criteria", criteria)
        _require_distinct("models", [model.model_id for model in self.models])
        _require_distinct("scenarios", [scenario.scenario_id for scenario in self.scenarios])
        for model in self.models:
            if unscored := sorted(criteria - model.scores.keys()):
                raise Invalid(f"the model {quote(model.model_id)} has no score for {quote(unscored[0])}", "Add it")
        for scenario in self.scenarios:
            name = quote(scenario.scenario_id)
            if unknown := sorted(scenario.weights.keys() - criteria):
                cause = f"the scenario {name} weighs the unknown criterion {quote(unknown[0])}"
                raise Invalid(cause, suggest(unknown[0], criteria))
            if not any(weight > 0 for weight in scenario.weights.values()):
                raise Invalid(f"the scenario {name} has no positive weight", "Give it one")
        return self


def _with_field_names(written: dict[Any, Any]) -> dict[str, Any]:
    return {field_name(str(key)): value for key, value in written.items()}


def _require_distinct(key: str, ids: list[str]) -> None:
    for name, times in Counter(ids).items():
        if times > 1:
            raise Invalid(f"lists {quote(name)} twice under `{key}`", "Give each an id of its own")
