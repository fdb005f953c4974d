"""The release gate for LLM evals. docs/library.md describes these functions."""

from importlib import import_module

__version__ = "0.1.0"

# Each is imported on first use, so that a command pays only for what it runs.
_HOMES = {
    "EvalgateError": "errors",
    "compare": "gate.project",
    "run_gate": "gate.project",
    "record_baseline": "gate.record",
    "reproduce": "gate.reproduce",
    "waive": "gate.waive",
    "init_project": "adopt.scaffold",
    "lint_rubrics": "rubric.lint",
    "score_labels": "score.labels",
    "score_pair": "score.scorers",
    "evaluate": "score.predictions",
    "diff_rubrics": "score.flips",
    "calibrate_weights": "qa.weights",
    "compile_pack": "pack.compile",
    "ingest": "pack.ingest",
    "inspect": "pack.inspection",
    "agreement": "qa.agreement",
    "judge_calibrate": "qa.judges",
    "drift": "qa.drift",
    "leakage_check": "qa.leakage",
    "sample": "qa.sample",
    "dataset_card": "qa.card",
    "read_run": "importers.results",
    "build_report": "report.evidence_report",
    "replay": "pack.replay",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'evalgate' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"evalgate.{_HOMES[name]}"), name)
    return found
