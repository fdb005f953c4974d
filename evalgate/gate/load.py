"""From a suite's files to its run."""

from collections.abc import Sequence

from evalgate.config.settings import Suite
from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import digest
from evalgate.gate.inputs import Inputs
from evalgate.importers.detect import detect
from evalgate.importers.results.read import load_run
from evalgate.model.collect import collect
from evalgate.model.guards import GUARDS, answer_score
from evalgate.model.row import Row
from evalgate.model.run import Formula, Run
from evalgate.rubric.model import Rubric


def suite_run(inputs: Inputs) -> Run | None:
    """The suite's results, read or scored. None for a pack that has no run."""
    suite = inputs.results
    files = inputs.result_files if inputs.named_runs or suite.run else []
    if files and (inputs.pack is None or all(detect(file).kind == "baseline" for file in files)):
        run = load_run(files, suite.pass_threshold, inputs.redactor, inputs.directions)
    elif scored := _scored_rows(inputs, files):
        run = collect(scored, suite.pass_threshold, inputs.redactor)
        run.ruler = ruler_of(inputs)
        # The id of a pack's case is a digest already.
        for case in inputs.pack.cases if inputs.pack else ():
            if case.case_id in run.cases:
                run.cases[case.case_id].digest = None
    else:
        run = None
    if not inputs.named_runs:
        inputs.fields.require_all_found()
    return run


def _scored_rows(inputs: Inputs, files: Sequence[Source]) -> list[list[Row]]:
    """Rows that evalgate scores itself: by a pack's checks, a rubric or text scorers."""
    suite = inputs.results
    if files and inputs.pack:
        from evalgate.pack.results import pack_rows

        return [pack_rows(inputs.pack, files, inputs.redactor)]
    if suite.labels and inputs.rubric:
        from evalgate.score.labels import label_rows

        return [label_rows(inputs.rubric, *pair) for pair in _responses_and_labels(inputs, suite.labels)]
    if suite.predictions:
        from evalgate.score.predictions import prediction_rows

        return [prediction_rows(source, suite.scorers, redactor=inputs.redactor) for source in inputs.result_files]
    return []


def _responses_and_labels(inputs: Inputs, labels_pattern: str) -> list[tuple[Source | None, Source]]:
    labels = inputs.required(labels_pattern)
    if inputs.results.responses is None:
        return [(None, source) for source in inputs.result_files]
    responses = inputs.required(inputs.results.responses)
    if len(responses) == 1:
        responses *= len(labels)
    if len(responses) != len(labels):
        cause = f"`responses` matches {len(responses)} files and `labels` {len(labels)}"
        raise EvalgateError(cause, "Give one responses file, or one for each labels file", inputs.config.file)
    responses_by_labels = {source.name: paired for source, paired in zip(labels, responses, strict=True)}
    return [(responses_by_labels[source.name], source) for source in inputs.result_files]


def ruler_of(inputs: Inputs) -> str | None:
    """A digest of how the suite turns criteria into a score."""
    if inputs.rubric is not None:
        return inputs.rubric.scoring_digest()
    if not inputs.suite.predictions:
        return None
    scorers = sorted(inputs.suite.scorers)
    # A guard weighs otherwise than the rest, so a baseline that averaged it in is scored anew.
    return digest([f"guard {name}" if name in GUARDS else name for name in scorers])


def formula_of(suite: Suite, rubric: Rubric | None) -> Formula | None:
    """How the suite turns criteria into a score, if it does."""
    if rubric is not None:
        return rubric.rescore
    return answer_score if suite.predictions else None
