"""The exports of Label Studio and Argilla, as a record for each answer to a question."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from evalgate.files.records import Batch
from evalgate.files.source import Record, Source
from evalgate.importers.labels.recognise import is_prose, unpacked
from evalgate.importers.labels.sheet import Layout, named_columns
from evalgate.text import quote_some

# Where Label Studio's controls keep their value: Choices, Rating, Number, Taxonomy and Pairwise.
_VALUE_KEYS = ("choices", "rating", "number", "taxonomy", "selected")
# An answer with one of these is about a span or an area, and not the whole item.
_REGION_KEYS = {"start", "x", "points", "rle"}
_NOT_SUBMITTED = ("draft", "discarded")


class Export(NamedTuple):
    tool: str
    answers: Callable[[Record], Iterator[Record]]


def export_of(records: Sequence[Record]) -> Export | None:
    first = records[0]
    if isinstance(first.get("data"), dict) and isinstance(_annotations(first), list):
        return Export("Label Studio", _label_studio)
    if "fields" in first and "responses" in first:
        return Export("Argilla", _argilla)
    keys = set().union(*records)
    if any(str(key).endswith(".responses.users") for key in keys):
        return Export("Argilla", _flat_argilla)
    return None


def exported_labels(
    source: Source, export: Export, batches: Iterable[Batch], layout: Layout, notes: list[str]
) -> Batch:
    """The answers to the questions that are stated, or else to all that are not free text."""
    if layout.reviewers:
        raise source.error(f"is from {export.tool}, which names its reviewers itself", "Leave `--reviewers` out")
    labels = _all_answers(source, export, batches)
    answers = defaultdict(list)
    for _, label in labels:
        answers[str(label["criterion_id"])].append(label["score"])
    questions = _questions(source, answers, layout)
    if not questions:
        raise source.error(f"has no choice or rating submitted in {export.tool}", "Export it once items are labelled")

    note = f"Read the {export.tool} questions {quote_some(questions, 12)} as criteria"
    if others := sorted(answers.keys() - questions):
        note += f", and not {quote_some(others, 12)}"
    notes.append(f"{note}.")
    kept = [(line, label) for line, label in labels if str(label["criterion_id"]) in questions]
    return Batch([line for line, _ in kept], [label for _, label in kept])


def _all_answers(source: Source, export: Export, batches: Iterable[Batch]) -> list[tuple[int, Record]]:
    """Each answer with its item's fields, after the line of its record."""
    labels: list[tuple[int, Record]] = []
    records = (pair for batch in batches for pair in zip(batch.lines, batch.records, strict=True))
    for position, (line, record) in enumerate(records, 1):
        try:
            labels += [(line, _item(record, position) | answer) for answer in export.answers(record)]
        except (AttributeError, KeyError, TypeError):
            cause = f"has a record that is not as {export.tool} writes it"
            raise source.error(cause, "Export it again", line) from None
    return labels


def _questions(source: Source, answers: dict[str, list[Any]], layout: Layout) -> list[str]:
    stated = named_columns(source, list(answers), layout.criteria) or layout.in_rubric(answers)
    if stated:
        return stated
    return sorted(name for name, cells in answers.items() if any(map(_is_given, cells)) and not is_prose(cells))


def _is_given(answer: Any) -> bool:
    return answer is not None


def _item(record: Record, position: int) -> Record:
    """The item's id and text, and its own data for `--map` to reach. An id in that data outranks the tool's."""
    nested = {key: record[key] for key in ("data", "fields", "metadata") if isinstance(record.get(key), dict)}
    shown = nested.get("data") or nested.get("fields") or {}
    texts = {key: record[key] for key in ("input", "prompt", "question", "output", "response", "text") if key in record}
    if shown:
        texts = {"output": "\n".join(f"{key}: {value}" for key, value in shown.items())}
    known = record | shown | nested.get("metadata", {})
    ids = (known.get("output_id"), known.get("item_id"), record.get("id"), record.get("external_id"), position)
    return nested | texts | {"item_id": next(filter(_is_given, ids))}


def _annotations(task: Record) -> Any:
    return task.get("annotations", task.get("completions"))


def _label_studio(task: Record) -> Iterator[Record]:
    for position, annotation in enumerate(_annotations(task) or (), 1):
        if annotation.get("was_cancelled") or annotation.get("skipped"):
            continue
        user = annotation.get("completed_by", position)
        if isinstance(user, dict):
            user = user.get("email") or user["id"]
        label = {
            "reviewer_id": user,
            "timestamp": annotation.get("created_at"),
            "adjudicated": annotation.get("ground_truth") or None,
        }
        for result in annotation.get("result") or ():
            if "from_name" in result:
                yield label | {"criterion_id": result["from_name"], "score": _control_value(result["value"])}


def _control_value(value: Record) -> Any:
    """None for free text and for regions."""
    if not _REGION_KEYS.isdisjoint(value):
        return None
    chosen = next((value[key] for key in _VALUE_KEYS if key in value), None)
    return chosen[0] if isinstance(chosen, list) and len(chosen) == 1 else chosen


def _argilla(record: Record) -> Iterator[Record]:
    """Version 2 lists the responses to each question, and version 1 the values of each user."""
    responses = record.get("responses") or {}
    if isinstance(responses, dict):
        for question, answers in responses.items():
            for answer in answers:
                yield from _submitted(question, answer.get("value"), answer["user_id"], answer.get("status"))
        return
    for response in responses:
        for question, answer in (response.get("values") or {}).items():
            yield from _submitted(question, answer.get("value"), response["user_id"], response.get("status"))


def _flat_argilla(record: Record) -> Iterator[Record]:
    """`flatten=True` and `to_datasets()` write three lists for each question."""
    for key in record:
        if key.endswith(".responses"):
            lists = [unpacked(record.get(key + ending)) or () for ending in ("", ".users", ".status")]
            for value, user, status in zip_longest(*lists):
                yield from _submitted(key.removesuffix(".responses"), value, user, status)


def _submitted(question: str, value: Any, user: Any, status: Any) -> Iterator[Record]:
    if status not in _NOT_SUBMITTED:
        yield {"criterion_id": question, "reviewer_id": user, "score": value}
