"""How a ranking of models depends on the weights."""

from evalgate.qa.weights import ScenarioResult, WeightCalibration, WeightFlip
from evalgate.report.document import Block, Chart, Document, Heading, Paragraph, Point, Table, figure
from evalgate.text import quote, quote_some


def document(result: WeightCalibration) -> Document:
    baseline = result.scenario_results[0]
    name = quote(baseline.scenario_id)
    points = [Point(quote(model), baseline.scores[model]) for model in baseline.ranking]
    blocks: list[Block] = [_rankings(result.scenario_results), Chart("bars", f"Scores under {name}", {"score": points})]
    if result.smallest_flip_reason:
        blocks.append(Paragraph(result.smallest_flip_reason))
    else:
        blocks.append(Heading(f"Smallest change to one weight of {name} that flips the ranking"))
        blocks.append(_flips(result.flips_by_criterion))

    if changed := result.changed_ranking_scenarios:
        return Document(f"Weights: the ranking changes under {quote_some(changed)}", blocks, "warn")
    return Document("Weights: every scenario gives the same ranking", blocks, "pass")


def _rankings(scenarios: list[ScenarioResult]) -> Table:
    rows = []
    for scenario in scenarios:
        for rank, model in enumerate(scenario.ranking, 1):
            rows.append((quote(scenario.scenario_id), str(rank), quote(model), figure(scenario.scores[model])))
    return Table(("Scenario", "Rank", "Model", "Score"), rows)


def _flips(flips: list[WeightFlip]) -> Table:
    rows = []
    for flip in flips:
        effect = f"{quote(flip.challenger)} passes {quote(flip.leader)}"
        rows.append((quote(flip.criterion_id), f"{flip.weight:g}", f"{flip.new_weight:g}", f"{flip.change:+g}", effect))
    return Table(("Criterion", "Weight", "Flips at", "Change", "Effect"), rows)
