import json
import random

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.write import to_json
from evalgate.qa.agreement import agreement
from evalgate.qa.agreement_result import Agreement
from tests.benchmarks.qa_intervals import coverage

KAPPAS = {"unweighted": "cohen_kappa", "linear": "linear_kappa", "quadratic": "quadratic_kappa"}


def rows(table, criterion="c", **extra):
    return [
        {"item_id": f"i{item}", "reviewer_id": f"r{rater}", "criterion_id": criterion, "value": value, **extra}
        for item, own in enumerate(table)
        for rater, value in enumerate(own)
    ]


def noisy(scale, seed=0, items=40, raters=3):
    chance = random.Random(seed)
    truths = chance.choices(scale, k=items)
    return [[truth if chance.random() < 0.7 else chance.choice(scale) for _ in range(raters)] for truth in truths]


def test_every_reference_figure_is_matched(reference_data):
    expected = json.loads((reference_data / "expected.json").read_text())
    files = expected["agreement"] | {path: {"": entry["computed"]} for path, entry in expected["textbook"].items()}
    for path, criteria in files.items():
        levels = {"interval"}.union(*(figures["alpha"] for figures in criteria.values()))
        results = {level: agreement(reference_data / path, level=level).per_criterion for level in levels}
        for name, figures in criteria.items():
            name = name or next(iter(results["interval"]))
            found = results["interval"][name]
            pairs = {"|".join(pair.reviewers): pair for pair in found.pairs}
            compared = [(results[level][name].krippendorff_alpha, alpha) for level, alpha in figures["alpha"].items()]
            compared += [(found.item_count, figures["items"]), (found.annotation_count, figures["ratings"])]
            plain = figures.keys() & {"gwet_ac1", "percent_agreement", "fleiss_kappa"}
            compared += [(getattr(found, key), figures[key]) for key in plain]
            for pair, kappas in figures.get("cohen_kappa", {}).items():
                compared += [(getattr(pairs[pair], KAPPAS.get(key, "item_count")), kappas[key]) for key in kappas]
            for form, value in figures.get("icc", {}).items():
                compared.append((getattr(found.icc, f"icc_{form[4].lower()}_{form[6]}"), value))
            compared += [(found.mean_by_reviewer[who], v) for who, v in figures.get("mean_by_reviewer", {}).items()]
            ours, theirs = zip(*compared, strict=True)
            assert ours == pytest.approx(theirs, abs=1e-6), (path, name)


def test_a_real_sheet_gives_the_long_files_figures(reference_data):
    sheet, long = (agreement(reference_data / "agreement" / name) for name in ("NQ301_human.tsv.gz", "nq301.jsonl.gz"))
    assert (sheet.item_count, sheet.krippendorff_alpha) == (long.item_count, long.krippendorff_alpha)


def test_intervals_hold_the_true_value():
    shares = coverage("1 to 5, 30 items, 3 reviewers", 200, population=20_000)
    assert 0.93 <= sum(shares.values()) / len(shares) <= 0.98


def test_criteria_on_different_scales_do_not_flatter_each_other():
    chance = random.Random(0)
    low, high = ([[start + chance.randint(0, 4) for _ in "ab"] for _ in range(200)] for start in (1, 90))
    result = agreement(rows(low, "low") + rows(high, "high") + rows(noisy(["x", "y"], raters=2), "text"))
    alphas = [result.per_criterion[name].krippendorff_alpha for name in ("low", "high", "text")]
    assert result.krippendorff_alpha == pytest.approx((200 * alphas[0] + 200 * alphas[1] + 40 * alphas[2]) / 440)
    assert result.krippendorff_alpha < 0.2
    assert result.per_criterion["text"].level == "nominal"


@pytest.mark.parametrize(
    "table",
    [
        [["Good", " good."], ["BAD", "bad"]],
        [["Yes", True], ["n", "0"]],
        [["4", 4.0], ["2,5", 2.5]],
        [[["a", "B"], ["b", "a"]], [[], []]],
        [["none", "None"], ["minor", "Minor"]],
    ],
)
def test_spellings_of_one_label_agree(table):
    result = agreement(rows(table))
    assert (result.annotation_count, result.percent_agreement, result.krippendorff_alpha) == (4, 1, 1)


def test_false_and_neutral_are_two_labels():
    assert agreement(rows([["T", "T"], ["F", "N"]])).percent_agreement == 0.5


def test_perfect_agreement_on_few_items_has_a_wide_interval():
    low, high = agreement(rows([[1, 1], [0, 0]] * 5)).intervals["krippendorff_alpha"]
    assert low < 0.6
    assert high == 1


def test_what_is_undefined_is_null_with_a_reason():
    result = agreement(rows([[3, 3]] * 5, "same") + rows([[1], [2]], "alone") + rows([[None, ""]], "empty"))
    assert (result.krippendorff_alpha, result.adjudication_rate, result.per_reviewer["r0"].consistency) == (None,) * 3
    assert "every label is the same" in result.per_criterion["same"].undefined["krippendorff_alpha"]
    for figures in (result, *result.per_criterion.values(), *result.per_reviewer.values()):
        assert {key for key, value in figures.model_dump().items() if value is None} == {*figures.undefined}


def test_a_careless_reviewer_stands_out():
    table = [[*own, (item * 7) % 5 + 1] for item, own in enumerate(noisy([1, 2, 3, 4, 5], items=100))]
    reviewers = agreement(rows(table)).per_reviewer
    assert min(reviewers, key=lambda name: reviewers[name].alpha_with_peers) == "r3"


def test_the_widest_open_disagreement_comes_first():
    labels = rows([[1, 2], [1, 5], [3, 3], [5, 1], [2, 4]], adjudicated=False)
    labels[6]["adjudicated"] = "yes"
    result = agreement(labels)
    assert [dispute.item_id for dispute in result.needs_adjudication] == ["i1", "i4", "i0"]
    assert result.needs_adjudication[0].labels == {"r0": "1", "r1": "5"}
    assert result.adjudication_rate == 0.2


def test_names_are_the_same_in_any_letter_case():
    labels = rows(noisy([1, 2, 3]))
    assert agreement([labels[0] | {"reviewer_id": "R0", "criterion_id": "C"}, *labels[1:]]) == agreement(labels)


def test_a_repeated_row_counts_once():
    labels = rows(noisy([1, 2, 3]))
    assert agreement(labels + labels[:30]).per_criterion == agreement(labels).per_criterion


@pytest.mark.parametrize(
    ("field", "early", "late"), [("round", "9", "10"), ("timestamp", "1/2/2027 9:00", "1/2/2027 10:00")]
)
def test_a_later_label_counts_and_shows_consistency(field, early, late):
    result = agreement(rows([[1, 2], [3, 3]], **{field: early}) + rows([[2], [3]], **{field: late}))
    assert (result.percent_agreement, result.per_reviewer["r0"].consistency) == (1, 0.5)


def test_hundreds_of_reviewers_and_continuous_scores():
    chance = random.Random(0)
    labels = [
        {"item_id": item, "reviewer_id": rater, "value": item + 1 + chance.random()}
        for item in range(40)
        for rater in range(300)
    ]
    found = agreement(labels, level="ratio").per_criterion["__default__"]
    assert found.krippendorff_alpha > 0.95
    assert "up to 50 reviewers" in found.undefined["pairs"]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (rows([[1, 2]]) + rows([[3]]), {}, ":3: `r0` gave `i0` another label on line 1"),
        (rows([[1, 2], [3, "skip"]]), {}, ":4: has `skip` among scores"),
        (rows([["low", "high"]]), {"level": "ordinal"}, "text labels"),
        (rows([[1, -2]]), {"level": "ratio"}, ":2: has a negative score"),
        (rows([[1], [2]]), {}, "no item has labels from two reviewers"),
        (rows([[None, None]]), {}, "--map score=FIELD"),
        ([{"item_id": 1, "who": "a", "score": 1}], {}, "--map reviewer_id=FIELD"),
        ([{"id": 1, "ana_tone": 1, "ana_fact": 2, "bo_tone": 1, "bo_fact": 2}], {}, "both a reviewer and a criterion"),
        (rows([[1, 2]]) + rows([[1]], None), {}, ":3: a row has no `criterion_id`"),
        ([], {}, "has no labels"),
    ],
)
def test_bad_input_names_its_cause(labels, options, message):
    with pytest.raises(EvalgateError, match=message):
        agreement(labels, **options)


SHEET = """Review round 3,,,,,,,
No.,Question,Model,Ana,Max,Lee,Final,Tokens
1,Why is the sky blue?,m1,1,2,1,1,210
2,What is 2 + 2?,m2,5,5,,5,340
3,Name a prime.,m1,3,3,4,3,95
4,Who wrote it?,m2,2,n/a,2,2,180
5,Where is it?,m1,4,5,4,4,77
6,When was it?,m2,1,1,1,1,410
"""


def test_a_sheet_is_read_without_its_other_columns(write):
    with pytest.raises(EvalgateError, match="`--reviewers Ana,Lee,Max`"):
        agreement(write("sheet.csv", SHEET))
    result = agreement("sheet.csv", reviewers=["Ana", "Lee", "Max"])
    long = agreement(rows([[1, 2, 1], [5, 5], [3, 3, 4], [2, None, 2], [4, 5, 4], [1, 1, 1]]))
    assert list(result.per_reviewer) == ["Ana", "Lee", "Max"]
    assert result.krippendorff_alpha == long.krippendorff_alpha
    assert {dispute.item_id for dispute in result.needs_adjudication} == {"1", "3", "5"}


def test_a_sheets_other_text_columns_are_not_reviewers():
    sheet = [
        {"from": "en", "to": "de", "human": "yes", "judge": "Yes"},
        {"from": "de", "to": "en", "human": "no", "judge": "no"},
    ]
    assert [*agreement(sheet).per_reviewer] == ["human", "judge"]


def test_a_sheets_reviewers_can_be_named(write, cli):
    path = write("sheet.csv", SHEET)
    assert [*cli("qa", "agreement", path, "--reviewers", "ana,final", "--format", "json").json["per_reviewer"]] == [
        "Ana",
        "Final",
    ]
    assert "Use `Ana`" in cli("qa", "agreement", path, "--reviewers", "Anna,Lee").err


def test_row_order_changes_nothing_and_json_reads_back():
    labels = rows(noisy([0.1, 0.7, 3.3]), "a") + rows(noisy([True, 1, "no"], 1), "b")
    result = agreement(labels)
    assert agreement(random.Random(0).sample(labels, len(labels))) == result
    assert Agreement.model_validate(json.loads(to_json(result))) == result


@pytest.mark.parametrize("spelling", [("N", "Y"), ("FALSE", "TRUE"), (0, 1)])
def test_a_reviewer_who_spells_verdicts_otherwise_is_not_dropped_from_a_sheet(spelling):
    words = ("no", "yes")
    sheet = [
        {"id": n, "rater_a": words[n % 2], "rater_b": words[n % 2], "rater_c": spelling[n % 3 == 0]} for n in range(30)
    ]
    assert [*agreement(sheet).per_reviewer] == ["rater_a", "rater_b", "rater_c"]


@pytest.mark.parametrize(("cell", "code"), [("#DIV/0!", 2), ("about 1", 2), ("inf", 2), ("unsure", 0)])
def test_a_spoilt_number_among_zeros_and_ones_is_no_category(cli, write, cell, code):
    sheet = write("sheet.csv", f"item_id,rater_a,rater_b\n1,1,1\n2,{cell},1\n3,0,0\n")
    assert cli("qa", "agreement", sheet).code == code
