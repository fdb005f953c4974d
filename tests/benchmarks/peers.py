"""What evalgate is timed against, each written as its own documentation suggests: `python peers.py NAME FILE...`."""

import json
import re
import sys


def rows(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def parse(*paths):
    for path in paths:
        with open(path, encoding="utf-8") as file:
            for line in file:
                json.loads(line)


def report(records, scores):
    found = [{"id": r["id"], **{k: v.fmeasure for k, v in s.items()}} for r, s in zip(records, scores, strict=True)]
    print(json.dumps(found))


def rouge_score(path):
    from rouge_score import rouge_scorer

    records, scorer = rows(path), rouge_scorer.RougeScorer(["rouge1", "rougeL"])
    report(records, [scorer.score(record["reference"], record["prediction"]) for record in records])


def rouge_score_rs(path):
    from rouge_score_rs import rouge_scorer

    records, scorer = rows(path), rouge_scorer.RougeScorer(["rouge1", "rougeL"])
    report(records, scorer.score_batch([r["reference"] for r in records], [r["prediction"] for r in records]))


def rensa(path):
    """MinHash, banding and verification, on character 5-grams alone."""
    from rensa import RMinHash, RMinHashLSH

    def shingles(text):
        return {text[start : start + 5] for start in range(max(1, len(text) - 4))}

    texts = [" ".join(re.findall(r"\w+", record["text"].lower())) for record in rows(path)]
    index, pairs = RMinHashLSH(0.72, 128, 16), []
    for number, text in enumerate(texts):
        own, sketch = shingles(text), RMinHash(128, 42)
        sketch.update(list(own))
        for other in index.query(sketch):
            theirs = shingles(texts[other])
            if len(own & theirs) >= 0.72 * len(own | theirs):
                pairs.append((other, number))
        index.insert(number, sketch)
    print(json.dumps(pairs))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
