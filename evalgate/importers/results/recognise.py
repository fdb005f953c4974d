"""How the first record of a result file shows its tool. `detect` asks here, and so need not import the importers."""

from collections.abc import Callable
from typing import NamedTuple

from evalgate.files.names import field_name
from evalgate.files.source import Record

# The other keys of a row that `evalgate score` writes for a prediction name its scorers.
PREDICTION_KEYS = ("id", "mean", "trial", "error")


def _has(value: object, *keys: str) -> bool:
    return isinstance(value, dict) and all(key in value for key in keys)


def promptfoo_summary(record: Record) -> Record | None:
    """The object that holds promptfoo's `results`. Its command line wraps what its Node API returns bare."""
    for summary in (record.get("results"), record):
        if isinstance(summary, dict) and _has(summary, "version", "stats") and isinstance(summary.get("results"), list):
            return summary
    return None


def _is_promptfoo(record: Record) -> bool:
    is_one_result = isinstance(record.get("provider"), dict) and _has(record, "prompt", "success", "namedScores")
    return is_one_result or promptfoo_summary(record) is not None


def _is_inspect(record: Record) -> bool:
    return _has(record.get("eval"), "task", "model", "dataset")


def _is_deepeval(record: Record) -> bool:
    run = record.get("testRunData", record)
    return _has(run, "testCases", "conversationalTestCases") or _has(run, "testCases", "metricsScores")


def _is_pydantic_evals(record: Record) -> bool:
    cases = record.get("cases")
    if not isinstance(cases, list) or "name" not in record:
        return False
    return _has(cases[0], "inputs", "assertions", "scores") if cases else "failures" in record


def is_lm_eval_totals(record: Record) -> bool:
    return _has(record, "results", "configs", "n-shot")


def _is_lm_eval(record: Record) -> bool:
    return _has(record, "doc_id", "doc", "filtered_resps") or is_lm_eval_totals(record)


def is_labels_payload(record: Record) -> bool:
    return isinstance(record.get("summary"), dict) and isinstance(record.get("outputs"), list)


def is_predictions_payload(record: Record) -> bool:
    return isinstance(record.get("means"), dict) and isinstance(record.get("rows"), list)


def is_labelled_output(record: Record) -> bool:
    return {"applicable_weight", "weighted_points"} <= {field_name(str(key)) for key in record}


def _is_prediction(record: Record) -> bool:
    if "mean" not in record:
        return False
    from evalgate.score.scorers import SCORERS

    scorers = record.keys() - PREDICTION_KEYS
    return bool(scorers) and scorers <= SCORERS.keys()


def _is_scores(record: Record) -> bool:
    tests = (is_labels_payload, is_predictions_payload, is_labelled_output, _is_prediction)
    return any(test(record) for test in tests)


class Tool(NamedTuple):
    """`module` is in this package, and has a function `read_trials(source, records)`."""

    module: str
    matches: Callable[[Record], bool]


TOOLS = {
    "promptfoo": Tool("promptfoo", _is_promptfoo),
    "inspect": Tool("inspect_ai", _is_inspect),
    "deepeval": Tool("deepeval", _is_deepeval),
    "pydantic-evals": Tool("pydantic_evals", _is_pydantic_evals),
    "lm-eval": Tool("lm_eval", _is_lm_eval),
    "scores": Tool("scores", _is_scores),
}


def tool_of(record: Record) -> str | None:
    return next((name for name, tool in TOOLS.items() if tool.matches(record)), None)
