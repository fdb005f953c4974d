import pytest

from evalgate.rubric.diff import scoring_changes
from evalgate.rubric.formats import read_rubric

A = {"id": "a", "text": "Names the refund deadline.", "weight": 1}
B = {"id": "b", "text": "Greets the customer.", "weight": 1}


@pytest.mark.parametrize(
    ("new", "sentences"),
    [
        ([B, A | {"notes": "x", "text": " Names the  refund deadline", "scoring_type": "binary"}], []),
        ([A], ["Criterion `b` was removed."]),
        ([A, B, {"id": "c", "text": "Signs off.", "weight": 1}], ["Criterion `c` was added."]),
        ([A, B | {"id": "hello"}], ["Criterion `b` was renamed to `hello`."]),
        ([A, B | {"weight": -0.5}], ["The weight of `b` changed from 1 to -0.5."]),
        ([A, B | {"scale": "0-5"}], ["The max score of `b` changed from 1 to 5."]),
        ([A, B | {"levels": {"0": "no", "1": "yes"}}], ["The score levels of `b` changed."]),
        (
            [A, B | {"id": "hi", "text": "Greets the customers."}],
            [
                "Criterion `b` was renamed to `hi`.",
                "Criterion `hi` was reworded from `Greets the customer.` to `Greets the customers.`.",
            ],
        ),
    ],
)
def test_scoring_changes(new, sentences):
    assert scoring_changes(read_rubric([A, B]), read_rubric(new)) == sentences


def test_flips_follow_renames_and_scales(cli, write):
    write("old.jsonl", [A, B | {"scale": "0-2"}])
    write("new.csv", f"id,text,weight,scale\na,{A['text']},1,\nhello,{B['text']},4,0-10\n")
    marks = {"up": (0, 2), "down": (1, 1), "same": (1, 2)}
    labels = [
        {"output_id": id, "criterion_id": c, "score": s} for id in marks for c, s in zip("ab", marks[id], strict=True)
    ]
    arguments = ("qa", "diff-rubric", "old.jsonl", "new.csv", "--labels", write("labels.jsonl", labels))
    diff = cli(*arguments, "--format", "json").json
    assert [(f["output_id"], f["old_score"], f["new_score"], f["new_passed"]) for f in diff["flips"]] == [
        ("down", 0.75, 0.6, False),
        ("up", 0.5, 0.8, True),
    ]
    assert diff["renamed_candidates"] == [{"old_id": "b", "new_id": "hello", "reason": "same criterion text"}]
    assert "  down    pass 0.750  fail 0.600  none" in cli(*arguments).out


def test_a_flip_shows_the_label_that_it_lacks(cli, write):
    labels = write("labels.jsonl", [{"output_id": "o", "criterion_id": "a", "score": 1}])
    result = cli(
        "qa", "diff-rubric", write("1.jsonl", [A]), write("2.jsonl", [A, B]), "--labels", labels, "--format", "json"
    )
    assert [flip["missing_criteria"] for flip in result.json["flips"]] == [["b"]]


def test_evalkits_sample(cli, reference_data):
    folder = reference_data / "seeds/evalkit/quality/versioning"
    diff = cli("qa", "diff-rubric", folder / "rubric_v1.jsonl", folder / "rubric_v2.jsonl", "--format", "json").json
    assert (diff["added"], diff["removed"], diff["comparability_risk"]) == (["format"], [], "high")
    fields = diff["scoring_impact_changes"][0]["fields"]
    assert fields["weight"] == {"old": 0.4, "new": 0.25, "impact": "scoring"}
    assert (fields["criterion"]["impact"], fields["rubric_version"]["impact"]) == ("scoring", "cosmetic")
