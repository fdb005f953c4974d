"""How right and how stable judges are."""

from evalgate.qa.judge_result import GoldComparison, JudgeCalibration
from evalgate.report.document import Block, Chart, Document, Point, figure
from evalgate.report.qa_figures import criterion_name, lowest_first, notes, section, why_undefined, with_interval
from evalgate.text import count, quote


def document(result: JudgeCalibration) -> Document:
    judges = sorted(result.against_gold, key=lambda judge: (lowest_first(judge.accuracy), lowest_first(judge.spearman)))
    blocks = [
        *_accuracy_section(judges),
        *_scores_section(judges),
        *_pass_rate_section(judges),
        *_position_section(judges),
        *_stability_section(result),
        *_pairs_section(result),
        *notes(_notes(judges) + result.limitations),
    ]
    return Document(f"Judges: {count(result.judge_count, 'judge')} on {count(result.item_count, 'item')}", blocks)


def _name_and_counts(judge: GoldComparison) -> list[str]:
    return [judge.name, f"{judge.gold_count:,}", f"{judge.null_count:,}"]


def _accuracy_section(judges: list[GoldComparison]) -> list[Block]:
    rows, points = [], []
    for judge in judges:
        if judge.accuracy is not None:
            others = figure(judge.cohen_kappa), figure(judge.sensitivity), figure(judge.specificity)
            rows.append([*_name_and_counts(judge), with_interval(judge, "accuracy"), *others])
            points.append(Point(judge.name, judge.accuracy, judge.intervals.get("accuracy")))
    if not rows:
        return []
    columns = ["Judge", "Gold", "Null", "Accuracy", "Kappa", "Sensitivity", "Specificity"]
    return [*section("Against gold", columns, rows), Chart("intervals", "Accuracy against gold", {"accuracy": points})]


def _scores_section(judges: list[GoldComparison]) -> list[Block]:
    rows = []
    for judge in filter(_gives_graded_scores, judges):
        others = figure(judge.pearson), figure(judge.mean_bias, spec="+.3f"), figure(judge.mae)
        rows.append([*_name_and_counts(judge), with_interval(judge, "spearman"), *others])
    return section("Scores against gold", ["Judge", "Gold", "Null", "Spearman", "Pearson", "Bias", "Mean error"], rows)


def _gives_graded_scores(judge: GoldComparison) -> bool:
    """Whether the numbers are amounts, and do not just name one of two classes or outputs."""
    names_a_class = len(judge.recall_by_label) in (1, 2) and judge.pass_threshold is None
    return judge.mae is not None and not names_a_class and judge.first_position_rate is None


def _pass_rate_section(judges: list[GoldComparison]) -> list[Block]:
    rows = []
    for judge in judges:
        if judge.pass_rate:
            rates = [with_interval(judge.pass_rate, name, ".1%") for name in ("corrected", "judge", "human")]
            rows.append([judge.name, *rates])
    return section("Pass rate", ["Judge", "Corrected", "By the judge", "In the gold sample"], rows)


def _position_section(judges: list[GoldComparison]) -> list[Block]:
    rows = []
    for judge in sorted(judges, key=lambda judge: lowest_first(judge.position_consistency)):
        if judge.position_consistency is not None:
            same, first = with_interval(judge, "position_consistency"), with_interval(judge, "first_position_rate")
            rows.append([judge.name, same, first])
    return section("Position bias", ["Judge", "Same in both orders", "Chose the first shown"], rows)


def _stability_section(result: JudgeCalibration) -> list[Block]:
    rows = []
    for name in sorted(result.per_criterion_disagreement, key=lambda name: name not in result.unstable_criteria):
        disagreement, sensitivity = result.per_criterion_disagreement[name], result.prompt_sensitivity[name]
        if disagreement is not None or sensitivity is not None:
            status = "unstable" if name in result.unstable_criteria else "stable"
            rows.append([criterion_name(name), figure(disagreement), figure(sensitivity), status])
    return section("Stability", ["Criterion", "Disagreement", "Prompt sensitivity", "Status"], rows)


def _pairs_section(result: JudgeCalibration) -> list[Block]:
    pairs = sorted(result.pairwise_agreement.items(), key=lambda entry: lowest_first(entry[1]))
    return section("Between judges", ["Pair", "Agreement"], [[quote(pair), figure(share)] for pair, share in pairs])


def _notes(judges: list[GoldComparison]) -> list[str]:
    with_gold = [judge for judge in judges if judge.gold_count]
    if not with_gold:
        return []
    thresholds = sorted({judge.pass_threshold for judge in with_gold if judge.pass_threshold is not None})
    pass_rates = [(judge.judge_id, judge.pass_rate) for judge in judges if judge.pass_rate]
    return [
        *(f"Scores of {threshold:g} or more count as a pass." for threshold in thresholds),
        *why_undefined("accuracy", "accuracy", [(judge.judge_id, judge) for judge in judges]),
        *why_undefined("corrected", "corrected pass rate", pass_rates),
    ]
