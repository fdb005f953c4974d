"""How often the wording rules fire on published rubrics, how often they are right, and what they miss.

The published criteria are split by a hash of their text, and the rules were tuned on one half only.
`lint_labels.jsonl` holds a model's verdict on each finding in the other half. `lint_planted.jsonl` holds defective
criteria by a model that had not seen the rules. Tuning on either file would void its figure.
"""

import hashlib
import os
from collections import Counter
from pathlib import Path

from evalgate.files.records import read_records
from evalgate.rubric.lint import lint_rubrics
from evalgate.stats.intervals import wilson

HERE = Path(__file__).parent
SOURCES = ("healthbench", "paperbench", "biggen")
WORDING_RULES = {
    "compound": "R001_COMPOUND_CRITERIA",
    "vague": "R002_VAGUE_WORDING",
    "unscorable": "R008_UNSCORABLE_LANGUAGE",
    "unavailable_context": "R009_UNAVAILABLE_CONTEXT",
}


def records(path):
    return [record for _, record in read_records(path)]


def wording_findings(rubric):
    return [finding for finding in lint_rubrics([rubric]).findings if finding.rule_id in WORDING_RULES.values()]


def held_out(findings, criteria):
    """The findings in the half that was not tuned on, once for each distinct text."""
    distinct = {}
    for finding in findings:
        text = " ".join(criteria[finding.row_number - 1]["criterion"].split())
        if hashlib.sha256(text.encode()).digest()[0] % 2:
            distinct.setdefault((text, finding.rule_id), finding)
    return list(distinct.values())


def share(part, whole):
    low, high = wilson(part, whole)
    return f"{part} of {whole}, {part / whole:.1%} ({low:.0%} to {high:.0%})"


def main():
    data = Path(os.environ.get("EVALGATE_REFERENCE_DATA", HERE.parents[2] / "shared" / "data"))
    labels = {(row["criterion_id"], row["rule_id"]): row["real"] for row in records(HERE / "lint_labels.jsonl")}
    shown = set()
    for source in SOURCES:
        criteria = records(data / "rubrics" / source / "criteria.jsonl.gz")
        findings = wording_findings(criteria)
        print(f"Flagged in {source}: {share(len({finding.row_number for finding in findings}), len(criteria))}")
        shown |= {(finding.criterion_id, finding.rule_id) for finding in held_out(findings, criteria)}
    unlabelled = shown - labels.keys()
    real = {finding for finding in shown if labels.get(finding)}
    print(f"Held-out findings that are real: {share(len(real), len(shown))}; {len(unlabelled)} have no label")
    shown_by_rule = Counter(rule for _, rule in shown)
    real_by_rule = Counter(rule for _, rule in real)
    for rule in WORDING_RULES.values():
        print(f"  {rule}: {real_by_rule[rule]} of {shown_by_rule[rule]}")

    planted = records(HERE / "lint_planted.jsonl")
    found = {(finding.row_number, finding.rule_id) for finding in wording_findings(planted)}
    hits = Counter(row["defect"] for at, row in enumerate(planted, 1) if (at, WORDING_RULES[row["defect"]]) in found)
    print(f"Planted defects found by their own rule: {share(hits.total(), len(planted))}")
    for defect, number in sorted(Counter(row["defect"] for row in planted).items()):
        print(f"  {defect}: {hits[defect]} of {number}")
    print(f"Planted defects found by any wording rule: {share(len({at for at, _ in found}), len(planted))}")


if __name__ == "__main__":
    main()
