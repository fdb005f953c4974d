"""Inspect's logs, as JSON or as an `.eval` archive."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from evalgate.files.scores import Scale
from evalgate.files.source import Record, Source
from evalgate.importers.results.inspect_log import Log, Sample
from evalgate.importers.results.trials import RecordedTrial, Records, amount, mean, number, parse, reason_of, stated_id
from evalgate.text import quote

# An archive has the first once the eval has ended, and the second from its start.
HEADERS = ("header.json", "_journal/start.json")
_TRANSCRIPT = ("events", "events_data", "messages", "attachments", "timelines")


def read_trials(source: Source, records: Records) -> list[RecordedTrial]:
    trials = []
    for line, record in records:
        log = parse(source, line, record, Log)
        trials += _trials(source, log, log.samples or ())
    return trials


def read_archive(source: Source) -> list[RecordedTrial]:
    from evalgate.importers.results.archive import open_archive

    with open_archive(source) as archive:
        header = archive.read(next(name for name in HEADERS if name in archive.names))
        names = [name for name in archive.names if name.startswith("samples/") and name.endswith(".json")]
        return _trials(source, parse(source, None, header, Log), map(archive.read, names))


def _trials(source: Source, log: Log, records: Iterable[Record]) -> list[RecordedTrial]:
    samples = []
    trials = []
    for record in records:
        sample = parse(source, None, record, Sample)
        trials.append(_trial(record, sample))
        # The events are most of a sample, and an archive may have gigabytes of them.
        sample.events = sample.messages = None
        samples.append(sample)
    _require_finished(source, log, samples)
    _identify(log, samples, trials)

    score_names = _score_names(source, log, samples)
    only_labels = {scorer for scorer, names in score_names.items() if not names}
    for sample, trial in zip(samples, trials, strict=True):
        trial.model, trial.task = log.eval.model, log.eval.task
        # As `--sample-id` takes it. A bare id would be an error in any other task of the same command.
        trial.harness_name = f"{log.eval.task}:{sample.id}"
        if trial.error:
            continue
        if sample.invalidation:
            trial.grader_failed = True
        else:
            trial.scorers = _scores(sample, score_names, source.fields.scale)
            trial.has_other_scorers = len(log.planned_scorers - only_labels) > 1
            trial.oriented = _graded_by_letter(sample)
    return trials


def _trial(record: Record, sample: Sample) -> RecordedTrial:
    question = sample.question
    identity: tuple[Any, ...] = (question, [sample.target, sample.files])
    if sample.choices:
        # Shuffled choices change the target's letter too.
        identity = ([question, sorted(sample.choices)], None)
    return RecordedTrial(
        record={key: value for key, value in record.items() if key not in _TRANSCRIPT},
        identity=identity,
        attempt=sample.epoch,
        error=sample.crash,
        input=question,
        expected=sample.expectation,
        output=sample.answer,
        steps=sample.tool_calls or None,
        reason=_reason(sample),
        latency=amount(sample.total_time),
        cost=sample.cost,
        cached=sample.was_cached,
    )


def _reason(sample: Sample) -> str | None:
    """What each scorer that withheld full marks said. Those that only match text repeat the answer."""
    explanations = []
    for scorer, score in (sample.scores or {}).items():
        values = _named_values(scorer, score.value).values()
        if score.explanation and score.explanation != sample.answer and any(_number(value) != 1 for value in values):
            explanations.append((scorer, score.explanation))
    return reason_of(explanations)


def _require_finished(source: Source, log: Log, samples: list[Sample]) -> None:
    planned = log.planned_samples
    done = sum(not sample.was_cancelled for sample in samples)
    if log.status != "success" and (done < planned or not planned):
        cause = f"is of an eval that stopped early (status {quote(log.status)}, after {done:,} of {planned:,} samples)"
        raise source.error(cause, "Finish it with `inspect eval-retry`; `--no-fail-on-error` carries on after a crash")
    if not samples and not log.selects_nothing:
        raise source.error("is an Inspect log without samples", "Run the eval without `--no-log-samples`")


def _identify(log: Log, samples: list[Sample], trials: list[RecordedTrial]) -> None:
    """Name each trial by its `metadata.case_id`, or else by its sample's id, unless that may be a position."""
    # Inspect numbers the samples that have no id from 1, and the log does not say that it did.
    size = log.eval.dataset.samples or len(samples)
    # A solver may add to the metadata, so every epoch goes by the first one's.
    latest_first = sorted(samples, key=lambda sample: -sample.epoch)
    metadata = {sample.id: sample.metadata for sample in latest_first}
    for sample, trial in zip(samples, trials, strict=True):
        trial.name = stated_id(metadata[sample.id], ["case_id"])
        if isinstance(sample.id, int) and 0 <= sample.id <= size:
            trial.identity += (metadata[sample.id],)
        else:
            trial.name = trial.name or str(sample.id).strip()


def _named_values(scorer: str, value: Any) -> dict[str, Any]:
    """A scorer's value under its name; or, if it is an object, each of its parts under `scorer.key`."""
    if isinstance(value, dict):
        return {f"{scorer}.{key}": part for key, part in value.items()}
    return {scorer: value}


def _graded_by_letter(sample: Sample) -> list[str]:
    """The scores that say correct or incorrect, as one named `hallucination` may."""
    names = []
    for scorer, score in (sample.scores or {}).items():
        names += [name for name, value in _named_values(scorer, score.value).items() if value in ("C", "P", "I", "N")]
    return names


def _number(value: Any, scale: Scale | None = None) -> float | None:
    return mean(number(each, scale) for each in (value if isinstance(value, list) else [value]))


def _score_names(source: Source, log: Log, samples: list[Sample]) -> dict[str, set[str]]:
    """The names of the scores that each scorer gives. One that only ever gives labels has none."""
    names = {scorer: _names_of_scores(scorer, values) for scorer, values in _values_by_scorer(samples).items()}
    score_is_mapped = not source.fields.paths.keys().isdisjoint(("score", "passed"))
    if names and not any(names.values()) and not score_is_mapped:
        cause = f"the scorer {quote(min(names))} gives labels, not scores"
        raise source.error(cause, "Have it return a number from 0 to 1, a boolean, or C, P or I")
    if any(sample.error for sample in samples):
        # A scorer that failed on every sample is known only from the header.
        for scorer in log.planned_scorers:
            names.setdefault(scorer, {scorer})
    return names


def _values_by_scorer(samples: list[Sample]) -> dict[str, dict[str, list[Any]]]:
    """For each scorer, every value that it gave under each name."""
    values: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for sample in samples:
        for scorer, score in (sample.scores or {}).items():
            for name, value in _named_values(scorer, score.value).items():
                values[scorer][name].append(value)
    return values


def _names_of_scores(scorer: str, values_by_name: dict[str, list[Any]]) -> set[str]:
    """The names that hold scores, even if every one is missing, and not labels."""
    names = set()
    for name, values in values_by_name.items():
        has_number = any(_number(value) is not None for value in values)
        has_label = any(isinstance(value, str) for value in values)
        # A scorer of objects gives a bare NaN when it fails, which is no further score.
        stands_for_object = name == scorer and len(values_by_name) > 1
        if has_number or not (has_label or stands_for_object):
            names.add(name)
    return names


def _scores(sample: Sample, score_names: dict[str, set[str]], scale: Scale | None) -> dict[str, float | None]:
    """The sample's scores by name. A scorer that returned nothing does not apply, unless an error cut it short."""
    scores: dict[str, float | None] = {}
    for scorer, names in score_names.items():
        score = (sample.scores or {}).get(scorer)
        if score is None and sample.error is None:
            continue
        value = score.value if score else None
        values = _named_values(scorer, value)
        applying = names & values.keys() if isinstance(value, dict) else names
        for name in applying:
            scores[name] = _number(values.get(name), scale)
    return scores
