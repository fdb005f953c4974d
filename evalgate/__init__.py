"""The release gate for LLM evals. docs/library.md describes these functions and their results."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# A type checker sees these imports. A program imports each name on first use, and so pays only for what it runs.
if TYPE_CHECKING:
    from evalgate.adopt.scaffold import init_project as init_project
    from evalgate.config.settings import Waiver as Waiver
    from evalgate.errors import EvalgateError as EvalgateError
    from evalgate.gate.accept import Accepted as Accepted
    from evalgate.gate.accept import accept as accept
    from evalgate.gate.decide import compare as compare
    from evalgate.gate.decide import run_gate as run_gate
    from evalgate.gate.history.recording import Recording as Recording
    from evalgate.gate.history.recording import record as record
    from evalgate.gate.history.trend import Trend as Trend
    from evalgate.gate.history.trend import trend as trend
    from evalgate.gate.new_baseline import RecordedBaseline as RecordedBaseline
    from evalgate.gate.new_baseline import record_baseline as record_baseline
    from evalgate.gate.reproduce import Reproduction as Reproduction
    from evalgate.gate.reproduce import reproduce as reproduce
    from evalgate.gate.reruns.functions import settle as settle
    from evalgate.gate.verdict import Reason as Reason
    from evalgate.gate.verdict import SuiteVerdict as SuiteVerdict
    from evalgate.gate.verdict import Verdict as Verdict
    from evalgate.gate.waive import waive as waive
    from evalgate.importers.results.read import read_run as read_run
    from evalgate.inspection import Inspection as Inspection
    from evalgate.inspection import inspect as inspect
    from evalgate.model.result import Level as Level
    from evalgate.model.result import Result as Result
    from evalgate.model.row import Row as Row
    from evalgate.model.setup import Setup as Setup
    from evalgate.pack.compile import compile_pack as compile_pack
    from evalgate.pack.ingest import Ingested as Ingested
    from evalgate.pack.ingest import ingest as ingest
    from evalgate.pack.model import Pack as Pack
    from evalgate.pack.model import PackCase as PackCase
    from evalgate.pack.replay import replay as replay
    from evalgate.qa.agreement import agreement as agreement
    from evalgate.qa.agreement_result import Agreement as Agreement
    from evalgate.qa.card import Card as Card
    from evalgate.qa.card import dataset_card as dataset_card
    from evalgate.qa.drift import drift as drift
    from evalgate.qa.drift_result import Drift as Drift
    from evalgate.qa.judge_result import JudgeCalibration as JudgeCalibration
    from evalgate.qa.judges import judge_calibrate as judge_calibrate
    from evalgate.qa.leakage import Leakage as Leakage
    from evalgate.qa.leakage import leakage_check as leakage_check
    from evalgate.qa.sample import Sample as Sample
    from evalgate.qa.sample import sample as sample
    from evalgate.qa.weights import WeightCalibration as WeightCalibration
    from evalgate.qa.weights import calibrate_weights as calibrate_weights
    from evalgate.report.evidence_report import EvidenceReport as EvidenceReport
    from evalgate.report.evidence_report import build_report as build_report
    from evalgate.rubric.diff import RubricDiff as RubricDiff
    from evalgate.rubric.finding import Finding as Finding
    from evalgate.rubric.lint import LintResult as LintResult
    from evalgate.rubric.lint import lint_rubrics as lint_rubrics
    from evalgate.score.flips import diff_rubrics as diff_rubrics
    from evalgate.score.label_scores import LabelScores as LabelScores
    from evalgate.score.labels import score_labels as score_labels
    from evalgate.score.predictions import Evaluation as Evaluation
    from evalgate.score.predictions import evaluate as evaluate
    from evalgate.score.scorers import normalize as normalize
    from evalgate.score.scorers import score_pair as score_pair
else:
    _NAMES_BY_MODULE = {
        "adopt.scaffold": ["init_project"],
        "config.settings": ["Waiver"],
        "errors": ["EvalgateError"],
        "gate.accept": ["Accepted", "accept"],
        "gate.decide": ["compare", "run_gate"],
        "gate.history.recording": ["Recording", "record"],
        "gate.history.trend": ["Trend", "trend"],
        "gate.new_baseline": ["RecordedBaseline", "record_baseline"],
        "gate.reproduce": ["Reproduction", "reproduce"],
        "gate.reruns.functions": ["settle"],
        "gate.verdict": ["Reason", "SuiteVerdict", "Verdict"],
        "gate.waive": ["waive"],
        "importers.results.read": ["read_run"],
        "inspection": ["Inspection", "inspect"],
        "model.result": ["Level", "Result"],
        "model.row": ["Row"],
        "model.setup": ["Setup"],
        "pack.compile": ["compile_pack"],
        "pack.ingest": ["Ingested", "ingest"],
        "pack.model": ["Pack", "PackCase"],
        "pack.replay": ["replay"],
        "qa.agreement": ["agreement"],
        "qa.agreement_result": ["Agreement"],
        "qa.card": ["Card", "dataset_card"],
        "qa.drift": ["drift"],
        "qa.drift_result": ["Drift"],
        "qa.judge_result": ["JudgeCalibration"],
        "qa.judges": ["judge_calibrate"],
        "qa.leakage": ["Leakage", "leakage_check"],
        "qa.sample": ["Sample", "sample"],
        "qa.weights": ["WeightCalibration", "calibrate_weights"],
        "report.evidence_report": ["EvidenceReport", "build_report"],
        "rubric.diff": ["RubricDiff"],
        "rubric.finding": ["Finding"],
        "rubric.lint": ["LintResult", "lint_rubrics"],
        "score.flips": ["diff_rubrics"],
        "score.label_scores": ["LabelScores"],
        "score.labels": ["score_labels"],
        "score.predictions": ["Evaluation", "evaluate"],
        "score.scorers": ["normalize", "score_pair"],
    }
    _MODULES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}
    __all__ = sorted(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'evalgate' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"evalgate.{_MODULES[name]}"), name)
        return globals()[name]
