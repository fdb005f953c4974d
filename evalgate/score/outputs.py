"""A model's output, as a file of responses or predictions has it, with the facts that a run keeps."""

from collections.abc import Iterable
from typing import Any, ClassVar

from evalgate.files.rows import read_numbered
from evalgate.files.source import Source
from evalgate.files.values import to_error
from evalgate.model.row import Row
from evalgate.text import quote
from evalgate.validation import Amount, Id, Names, RowModel

# An output's id, and which trial it is.
OutputKey = tuple[str, int | None]


class Output(RowModel):
    trial: int | None = None
    input: Any = None
    error: Any = None
    latency: Amount | None = None
    cost: Amount | None = None
    tags: Names = ()
    group: Id | None = None

    @property
    def crash(self) -> str | None:
        return to_error(self.error)

    def unscored_row(self, key: OutputKey, output: Any, expected: Any) -> Row:
        return Row(
            id=key[0],
            trial=key[1],
            error=self.crash,
            input=self.input,
            expected=expected,
            output=output,
            latency=self.latency,
            cost=self.cost,
            tags=self.tags,
            group=self.group,
        )


class Response(Output):
    """An output that is scored from labels."""

    ALIASES: ClassVar[dict[str, str]] = {
        **dict.fromkeys(("response_id", "id"), "output_id"),
        **dict.fromkeys(("prompt_id", "case_id"), "item_id"),
        **dict.fromkeys(("response", "completion", "prediction"), "output"),
        "prompt": "input",
        "reference": "expected",
    }

    output_id: Id | None = None
    item_id: Id | None = None
    output: Any = None
    expected: Any = None


def read_responses(source: Source) -> list[tuple[int, OutputKey, Response]]:
    """Each response with its line and key."""
    responses = []
    for line, response in read_numbered(source, Response):
        output_id = (response.output_id or response.item_id or "").strip()
        if not output_id:
            remedy = "Add it, or name the field that holds it with `--map output_id=FIELD`"
            raise source.error("a response has no `output_id`", remedy, line)
        responses.append((line, (output_id, response.trial), response))
    if not responses:
        raise source.error("has no responses", "Write one row for each output")
    require_distinct(source, ((line, key) for line, key, _ in responses))
    return responses


def require_distinct(source: Source, numbered_keys: Iterable[tuple[int, OutputKey]]) -> None:
    first_lines: dict[OutputKey, int] = {}
    for line, key in numbered_keys:
        if key in first_lines:
            remedy = "Give each output its own id, or number repeated runs with `trial`"
            raise source.error(f"repeats the output {output_name(*key)} of line {first_lines[key]}", remedy, line)
        first_lines[key] = line


def output_name(output_id: str, trial: int | None) -> str:
    return quote(output_id) if trial is None else f"{quote(output_id)} (trial {trial})"
