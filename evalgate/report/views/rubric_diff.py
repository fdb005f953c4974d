"""What a change to a rubric does."""

from evalgate.report.document import Block, Bullets, Document, Heading, Paragraph, Table, figure
from evalgate.report.scores import RESULTS
from evalgate.rubric.diff import Flip, RubricDiff, describe
from evalgate.score.outputs import output_name
from evalgate.text import count, quote, quote_some

_CHANGES_SHOWN = 50


def document(diff: RubricDiff) -> Document:
    scoring, cosmetic = describe(diff), _cosmetic_changes(diff)
    blocks: list[Block] = []
    if scoring:
        title = count(len(scoring), "change affects", "changes affect") + " scoring"
        blocks.append(Paragraph(f"The risk in comparing scores across the two versions is {diff.comparability_risk}."))
    else:
        title = "only cosmetic changes" if cosmetic else "no changes"
    blocks += [Paragraph(warning, "warn") for warning in diff.warnings]
    blocks += _section("Changes that affect scoring", scoring)
    blocks += _section("Cosmetic changes", cosmetic)
    if diff.flips is not None:
        blocks += _flip_blocks(diff.flips)
    return Document(f"Rubric diff: {title}", blocks, diff.level)


def _cosmetic_changes(diff: RubricDiff) -> list[str]:
    lines = []
    for change in diff.changed:
        names = [name for name, field in change.fields.items() if field.impact == "cosmetic"]
        if names:
            lines.append(f"{quote(change.criterion_id)}: {quote_some(names)}")
    return lines


def _section(title: str, sentences: list[str]) -> list[Block]:
    if not sentences:
        return []
    shown = [Paragraph(sentence) for sentence in sentences[:_CHANGES_SHOWN]]
    return [Heading(title), Bullets(shown, len(sentences) - len(shown))]


def _flip_blocks(flips: list[Flip]) -> list[Block]:
    if not flips:
        return [Paragraph("With these labels, no output's result changes.")]
    rows = []
    for flip in sorted(flips, key=lambda flip: not flip.old_passed):
        old = f"{RESULTS[flip.old_passed]} {figure(flip.old_score)}"
        new = f"{RESULTS[flip.new_passed]} {figure(flip.new_score)}"
        missing = quote_some(flip.missing_criteria, 3) or "none"
        rows.append((output_name(flip.output_id, flip.trial), old, new, missing))
    heading = Heading(count(len(flips), "output flips", "outputs flip"))
    return [heading, Table(("Output", "Old", "New", "Missing labels"), rows)]
