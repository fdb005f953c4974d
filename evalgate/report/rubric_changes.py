"""What a change to a rubric, or to its weights, does."""

from evalgate.qa.weights import Calibration
from evalgate.report.document import Block, Bullets, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.report.scores import RESULTS
from evalgate.rubric.diff import Flip, RubricDiff, describe
from evalgate.score.cases import named
from evalgate.text import count, quote, quote_some

_SHOWN = 50


def diff_document(diff: RubricDiff) -> Document:
    scoring = describe(diff)
    cosmetic = [
        f"{quote(change.criterion_id)}: {quote_some(names)}"
        for change in diff.changed
        if (names := [name for name, field in change.fields.items() if field.impact == "cosmetic"])
    ]
    blocks: list[Block] = [Paragraph(warning, "warn") for warning in diff.warnings]
    if scoring:
        blocks.insert(
            0, Paragraph(f"The risk in comparing scores across the two versions is {diff.comparability_risk}.")
        )
    for title, sentences in (("Changes that affect scoring", scoring), ("Cosmetic changes", cosmetic)):
        if sentences:
            blocks += [
                Heading(title),
                Bullets([Paragraph(text) for text in sentences[:_SHOWN]], len(sentences[_SHOWN:])),
            ]
    if diff.flips is not None:
        blocks += _flips(diff.flips)
    found = count(len(scoring), "change affects", "changes affect") + " scoring"
    title = found if scoring else "only cosmetic changes" if cosmetic else "no changes"
    return Document(f"Rubric diff: {title}", blocks, "warn" if scoring else "pass")


def _flips(flips: list[Flip]) -> list[Block]:
    if not flips:
        return [Paragraph("With these labels, no output's result changes.")]
    rows = [
        (
            named((flip.output_id, flip.trial)),
            f"{RESULTS[flip.old_passed]} {figure(flip.old_score)}",
            f"{RESULTS[flip.new_passed]} {figure(flip.new_score)}",
            quote_some(flip.missing_criteria, 3) or "none",
        )
        for flip in sorted(flips, key=lambda flip: not flip.old_passed)
    ]
    heading = Heading(count(len(flips), "output flips", "outputs flip"))
    return [heading, Table(("Output", "Old", "New", "Missing labels"), rows)]


def weights_document(result: Calibration) -> Document:
    baseline = result.scenario_results[0]
    scenarios = [
        (quote(scenario.scenario_id), str(place), quote(model), figure(scenario.scores[model]))
        for scenario in result.scenario_results
        for place, model in enumerate(scenario.ranking, 1)
    ]
    points = [Point(quote(model), baseline.scores[model]) for model in baseline.ranking]
    blocks: list[Block] = [
        Table(("Scenario", "Rank", "Model", "Score"), scenarios),
        Chart("bars", f"Scores under {quote(baseline.scenario_id)}", {"score": points}),
    ]
    if result.smallest_flip_reason:
        blocks.append(Paragraph(result.smallest_flip_reason))
    else:
        rows = [
            (
                quote(f.criterion_id),
                f"{f.weight:g}",
                f"{f.new_weight:g}",
                f"{f.change:+g}",
                f"{quote(f.challenger)} passes {quote(f.leader)}",
            )
            for f in result.flips_by_criterion
        ]
        blocks += [
            Heading(f"Smallest change to one weight of {quote(baseline.scenario_id)} that flips the ranking"),
            Table(("Criterion", "Weight", "Flips at", "Change", "Effect"), rows),
        ]
    if changed := result.changed_ranking_scenarios:
        return Document(f"Weights: the ranking changes under {quote_some(changed)}", blocks, "warn")
    return Document("Weights: every scenario gives the same ranking", blocks, "pass")
