"""The pairs that `qa leakage-check` reports, against those that comparing every pair finds.

Run as `python -m tests.benchmarks.qa_leakage`.
"""

import gzip
import json
import re
import unicodedata

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from evalgate.qa.leakage import leakage_check
from tests.benchmarks.detection import DATA

SETS = [("gsm8k", "train"), ("gsm8k", "rephrased"), ("humaneval", "rephrased"), ("banking77", "train")]


def words(text):
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).lower())


def grams(text):
    joined = " ".join(words(text))
    return [joined[start : start + 5] for start in range(max(1, len(joined) - 4))] if joined else []


def runs(text):
    own = words(text)
    return [" ".join(own[start : start + 13]) for start in range(len(own) - 12)]


def brute_force(items, corpus, threshold):
    """Every pair of an item with a later item or a corpus text that should be reported, by sparse products."""
    rows, pairs = items + corpus, set()
    for analyzer in (words, grams, runs):
        sets = CountVectorizer(analyzer=lambda text, own=analyzer: own(text), binary=True)
        if not any(analyzer(row["text"]) for row in rows):
            continue
        matrix = sets.fit_transform([row["text"] for row in rows])
        sizes, transposed = np.diff(matrix.indptr), matrix.T.tocsr()
        for start in range(0, len(items), 200):
            shared = (matrix[start : min(start + 200, len(items))] @ transposed).tocoo()
            left, right = shared.row + start, shared.col
            similar = shared.data / (sizes[left] + sizes[right] - shared.data) >= threshold
            keep = right >= len(items) if analyzer is runs else similar & (right > left)
            pairs.update(zip(left[keep].tolist(), right[keep].tolist(), strict=True))
    return {frozenset((rows[a]["item_id"], rows[b]["item_id"])) for a, b in pairs}


def reported(items, corpus, threshold):
    result = leakage_check(items, [corpus] if corpus else [], near_duplicate_threshold=threshold)
    return {frozenset((found.left_id, found.right_id)) for found in result.findings}


def load(folder, name, split):
    with gzip.open(folder / "leakage" / name / f"{split}.jsonl.gz", "rt", encoding="utf-8") as file:
        return [{**row, "item_id": f"{name}-{row['item_id']}"} for row in map(json.loads, file)]


if __name__ == "__main__":
    cases = [(f"{name} test in {split}", load(DATA, name, "test"), load(DATA, name, split)) for name, split in SETS]
    # Large enough that the search goes by MinHash bands, which can miss a pair.
    everything = [
        row for name in ("gsm8k", "banking77") for split in ("test", "train") for row in load(DATA, name, split)
    ]
    for label, items, corpus in [*cases, ("gsm8k and banking77 as one set", everything, [])]:
        for threshold in (0.6, 0.72, 0.9):
            true, found = brute_force(items, corpus, threshold), reported(items, corpus, threshold)
            print(f"{label} at {threshold}: {len(true & found):,} of {len(true):,} pairs, {len(found - true)} others")
