"""What a change to a rubric, or to its weights, does."""

from evalgate.qa.weights import Calibration
from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.text import quote, quote_some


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
