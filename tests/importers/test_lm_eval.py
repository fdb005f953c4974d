import pytest

from evalgate.errors import EvalgateError
from tests.importers.result_files import outcomes, read


def line(doc_id=0, question="2+2", filter="none", prompt="Q:", **metrics):
    sample = {"doc_id": doc_id, "doc": {"question": question}, "filtered_resps": ["4"], "filter": filter}
    return sample | {"arguments": {"gen_args_0": {"arg_0": prompt}}, "metrics": list(metrics)} | metrics


def test_the_mean_is_the_tools_own():
    rows = read("lm-eval.head.jsonl")
    assert [row.id for row in rows if row.score == 1] == ["gift-card-expiry", "order-status", "shipping-canada"]
    assert len(rows) == 6


def test_filters_are_criteria_and_any_of_them_can_fail_a_case():
    lines = [line(filter="strict", exact_match=0), line(filter="loose", exact_match=1)]
    [row] = read(lines)
    assert (row.score, row.passed, row.criteria) == (0.5, None, {"exact_match,loose": 1, "exact_match,strict": 0})
    assert read(lines, score="criteria.exact_match,loose")[0].score == 1
    assert read(lines, score="exact_match")[0].score == 0.5


def test_an_id_depends_on_neither_position_nor_prompt():
    before = outcomes(read([line(0, "a", acc=1), line(1, "b", acc=0)]))
    assert outcomes(read([line(0, "b", prompt="New:", acc=0), line(1, "a", prompt="New:", acc=1)])) == before


def test_a_document_that_comes_twice_has_two_trials():
    assert list(outcomes(read([line(acc=1), line(acc=0), line(1, acc=1)])).values()) == ["PPF"]


def test_only_metrics_that_score_a_sample_count():
    others = {"f1": [0, 1], "bleu": ["ref", "hyp"], "perplexity": -3.2, "wer": 0.1, "bleu_max": 41.0}
    [row] = read([line(acc=1.0, inst_level_acc=[True, False], **others)])
    assert (row.score, row.criteria) == (pytest.approx(0.8), {"acc": 1, "inst_level_acc": 0.5, "wer": 0.1})


@pytest.mark.parametrize("gap", [float("nan"), float("inf"), None, "n/a"])
def test_a_gap_is_unscored(gap):
    assert list(outcomes(read([line(acc=gap, acc_norm=1)])).values()) == ["U"]


def test_older_files_do_not_list_their_metrics():
    sample = {key: value for key, value in line(acc=1).items() if key not in ("metrics", "filter")}
    assert read([sample | {"doc_hash": "0", "target": "1"}])[0].score == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ([line(word_perplexity=[-30.1, 7])], "no metric that scores each sample.*`word_perplexity`"),
        ({"results": {}, "configs": {}, "n-shot": {}}, "totals.*--log_samples"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(EvalgateError, match=message):
        read(content)
