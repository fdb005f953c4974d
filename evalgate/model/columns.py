"""A run as evidence files store it: one mapping from case id for each part of a case."""

from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from evalgate.model.run import Case, Provenance, Run
from evalgate.text import quote
from evalgate.validation import Amount, Closed, Fraction, Id, Invalid, Sparse

# The field of a case that each column holds.
_CASE_FIELDS = {
    "outcomes": "trials",
    "scores": "scores",
    "criteria": "criteria",
    "groups": "group",
    "tags": "tags",
    "latency": "latency",
    "cost": "cost",
    "digests": "digest",
    "flaky": "flaky",
}


def column(run: Run, name: str) -> dict[str, Any]:
    """One part of each case that has it."""
    field = _CASE_FIELDS[name]
    return {id: value for id, case in run.cases.items() if (value := getattr(case, field))}


class RunColumns(Closed, Sparse):
    """Every mapping is keyed by case id. Only `outcomes`, a letter for each trial, has every case."""

    outcomes: dict[str, Id] = {}
    scores: dict[str, list[Fraction | None]] = {}
    criteria: dict[str, dict[str, list[Fraction | None]]] = {}
    groups: dict[str, str] = {}
    tags: dict[str, tuple[str, ...]] = {}
    latency: dict[str, list[Amount]] = {}
    cost: dict[str, list[Amount]] = {}
    digests: dict[str, str] = {}
    flaky: dict[str, bool] = {}
    pass_threshold: Fraction | None = None
    ruler: str | None = None
    inverted: tuple[str, ...] = ()
    provenance: Provenance | None = None

    @classmethod
    def of(cls, run: Run) -> "RunColumns":
        columns: dict[str, Any] = {name: dict(sorted(column(run, name).items())) for name in _CASE_FIELDS}
        return cls.model_construct(
            **columns,
            pass_threshold=run.pass_threshold,
            ruler=run.ruler,
            inverted=run.inverted,
            provenance=run.provenance,
        )

    def run(self) -> Run:
        cases = {id: Case(id, trials) for id, trials in self.outcomes.items()}
        for name, field in _CASE_FIELDS.items():
            for id, value in getattr(self, name).items():
                if id not in cases:
                    raise Invalid(f"the case {quote(id)} has `{name}` but no trials", "Write the file again")
                setattr(cases[id], field, value)
        for case in cases.values():
            if not case.is_consistent():
                raise Invalid(f"the trials and scores of {quote(case.id)} do not fit", "Write the file again")
        return Run(cases, self.pass_threshold, self.ruler, self.inverted, self.provenance)


def _to_run(value: Any) -> Run:
    return value if isinstance(value, Run) else RunColumns.model_validate(value).run()


def _to_columns(run: Run) -> Any:
    return RunColumns.of(run).written_fields()


# For a model's field: a `Run` in memory, and its columns in JSON.
StoredRun = Annotated[Run, PlainValidator(_to_run, json_schema_input_type=RunColumns), PlainSerializer(_to_columns)]
