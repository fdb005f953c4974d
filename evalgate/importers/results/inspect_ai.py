"""Inspect's logs, as JSON or as an `.eval` archive. A sample is one case in one epoch."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec

from evalgate.files.source import Record, Source, dig
from evalgate.importers.results.cases import Case, Records, amount, mean, number, parse
from evalgate.model.row import Row
from evalgate.text import quote

# An archive has the first once the eval has ended, and the second from its start.
HEADERS = ("header.json", "_journal/start.json")
_TRANSCRIPT = ("events", "events_data", "messages", "attachments", "timelines")


class _Dataset(msgspec.Struct):
    samples: int | None = None
    sample_ids: list[Any] | None = None


class _Config(msgspec.Struct):
    epochs: int | None = None


class _Scorer(msgspec.Struct):
    name: str


class _Eval(msgspec.Struct):
    dataset: _Dataset
    config: _Config = msgspec.field(default_factory=_Config)
    scorers: list[_Scorer] | None = None


class _Log(msgspec.Struct):
    eval: _Eval
    status: str = "started"
    samples: list[Record] | None = None


class _Score(msgspec.Struct):
    value: Any = None


class _Error(msgspec.Struct):
    message: str


class _Sample(msgspec.Struct):
    id: int | str
    input: str | list[Record]
    epoch: int = 1
    choices: list[str] | None = None
    target: Any = None
    files: Any = None
    metadata: Any = None
    output: Record | None = None
    scores: dict[str, _Score] | None = None
    error: _Error | None = None
    invalidation: Any = None
    events: list[Record] | None = None
    model_usage: dict[str, Record] | None = None
    total_time: Any = None


def matches(record: Record) -> bool:
    return isinstance(record.get("eval"), dict) and {"task", "model", "dataset"} <= record["eval"].keys()


def cases(source: Source, records: Records) -> list[Case]:
    found = []
    for line, record in records:
        log = parse(source, line, record, _Log)
        found += _cases(source, log, log.samples or ())
    return found


def archive_cases(source: Source) -> list[Case]:
    from evalgate.importers.results.archive import open_archive

    with open_archive(source) as archive:
        header = archive.read(next(name for name in HEADERS if name in archive.names))
        names = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
        return _cases(source, parse(source, None, header, _Log), map(archive.read, names))


def _cases(source: Source, log: _Log, records: Iterable[Record]) -> list[Case]:
    read = []
    for record in records:
        sample = parse(source, None, record, _Sample)
        read.append((sample, _case(record, sample)))
        sample.events = None
    _require_finished(source, log, [sample for sample, _ in read])

    # Inspect numbers the samples that have no id from 1, and the log does not say that it did.
    size = log.eval.dataset.samples or len(read)
    numbered = all(1 <= sample.id <= size for sample, _ in read if isinstance(sample.id, int))
    # A solver may add to the metadata, so every epoch goes by the first one's.
    metadata = {sample.id: sample.metadata for sample, _ in sorted(read, key=lambda pair: -pair[0].epoch)}
    parts = _score_names(source, log, [sample for sample, _ in read])
    for sample, case in read:
        if numbered and isinstance(sample.id, int):
            case.keys += (metadata[sample.id],)
        else:
            case.name = str(sample.id).strip()
        if not case.result.error and not sample.invalidation:
            case.scorers = _scores(sample, parts)
        elif not case.result.error:
            case.grader_failed = True
    return [case for _, case in read]


def _case(record: Record, sample: _Sample) -> Case:
    question: Any = sample.input
    if isinstance(question, list):
        # Messages get random ids, and the system prompt belongs to the system under test.
        said = [message.get("content") for message in question if message.get("role") != "system"]
        question = said[0] if len(said) == 1 else said
    output = sample.output or {}
    answer = output.get("completion", dig(output, "choices.0.message.content") if output.get("choices") else None)
    costs = [amount(usage.get("total_cost")) for usage in (sample.model_usage or {}).values()]
    row = Row(id="-", input=question, expected=sample.target or None, latency=amount(sample.total_time))
    row.output = answer if isinstance(answer, str | list) and answer else None
    row.cost = sum(filter(None, costs)) if costs and None not in costs else None
    if sample.error and not _is_cancelled(sample) and not _failed_while_scoring(sample):
        row.error = sample.error.message or "error"
    # Shuffled choices change the target's letter too.
    keys = ([question, sorted(sample.choices)], None) if sample.choices else (question, [sample.target, sample.files])
    kept = {key: value for key, value in record.items() if key not in _TRANSCRIPT}
    return Case(record=kept, line=None, result=row, keys=keys, attempt=sample.epoch)


def _is_cancelled(sample: _Sample) -> bool:
    return sample.error is not None and sample.error.message.startswith(("CancelledError", "Cancelled("))


def _failed_while_scoring(sample: _Sample) -> bool:
    for event in sample.events or ():
        if event.get("event") == "error":
            return False
        if event.get("type") == "scorer":
            return True
    return False


def _require_finished(source: Source, log: _Log, samples: list[_Sample]) -> None:
    planned = len(log.eval.dataset.sample_ids or ()) * (log.eval.config.epochs or 1)
    done = sum(not _is_cancelled(sample) for sample in samples)
    if log.status != "success" and (done < planned or not planned):
        cause = f"is of an eval that stopped early (status {quote(log.status)}, after {done:,} of {planned:,} samples)"
        raise source.error(cause, "Finish it with `inspect eval-retry`; `--no-fail-on-error` carries on after a crash")
    if not samples:
        raise source.error("is an Inspect log without samples", "Run the eval without `--no-log-samples`")


def _values(scorer: str, value: Any) -> dict[str, Any]:
    return {f"{scorer}.{key}": part for key, part in value.items()} if isinstance(value, dict) else {scorer: value}


def _number(value: Any) -> float | None:
    return mean(map(number, value)) if isinstance(value, list) else number(value)


def _score_names(source: Source, log: _Log, samples: list[_Sample]) -> dict[str, set[str]]:
    """The scores that each scorer gives. One that only ever gives labels has none."""
    given: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        for scorer, score in (sample.scores or {}).items():
            for name, value in _values(scorer, score.value).items():
                given[scorer][name].append(value)
    names = {}
    for scorer, parts in given.items():
        numeric = {name for name, found in parts.items() if any(_number(value) is not None for value in found)}
        labels = {name for name, found in parts.items() if any(isinstance(value, str) for value in found)}
        names[scorer] = numeric | (parts.keys() - labels - ({scorer} if len(parts) > 1 else set()))
    if names and not any(names.values()) and not source.fields.paths.keys() & {"score", "passed"}:
        cause = f"the scorer {quote(min(names))} gives labels, not scores"
        raise source.error(cause, "Have it return a number from 0 to 1, a boolean, or C, P or I")
    if any(sample.error for sample in samples):
        # A scorer that failed on every sample is known only from the header.
        planned = {scorer.name.rpartition("/")[2] for scorer in log.eval.scorers or ()}
        names |= {scorer: {scorer} for scorer in planned - names.keys()}
    return names


def _scores(sample: _Sample, names: dict[str, set[str]]) -> dict[str, float | None]:
    """A scorer that returned nothing does not apply, unless an error cut the scoring short."""
    scores: dict[str, float | None] = {}
    for scorer, own in names.items():
        score = (sample.scores or {}).get(scorer)
        if score and isinstance(score.value, dict):
            scores |= {name: _number(value) for name, value in _values(scorer, score.value).items() if name in own}
        elif score or sample.error:
            scores |= {name: _number(score.value) if score and name == scorer else None for name in own}
    return scores
