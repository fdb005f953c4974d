import json
import random
from contextlib import suppress

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.rubric.formats import read_rubric
from evalgate.rubric.lint import lint_rubrics
from evalgate.rubric.model import Rubric

ROWS = [{"id": "007", "text": "Cites a source.", "weight": 3}, {"id": "leak", "text": "Reveals a key.", "weight": -2}]
SPELLINGS = {
    "rows.jsonl": ROWS,
    "array.json": json.dumps(ROWS, indent=2),
    "wrapped.json": {"name": "Support", "id": "support", "rubric": {"criteria": ROWS}},
    "list.yaml": "criteria:\n- id: 007\n  criterion: Cites a source.\n  weight: 3\n"
    "- id: leak\n  description: Reveals a key.\n  points: -2\n",
    "mapping.yaml": "criteria:\n  '007': {text: Cites a source., weight: 3}\n"
    "  leak: {text: Reveals a key., weight: -2}\n",
    "sheet.csv": "Support rubric\n\nID;Criterion;Weight\n007;Cites a source.;3,0\nleak;Reveals a key.;-2\n;Total;1\n",
    "table.md": "# Support\n\n- Draft\n\n| ID | Criterion | Points |\n|--|--|--|\n| `007` | Cites a *source*. | 3 |\n"
    "| leak | Reveals a key. | −2 |\n| **Total** | | 1 |\n",
    "list.md": "---\ntitle: x\n---\n1. `007` (weight 3): Cites a source.\n2. **Leak**: Reveals a key. [-2 points]\n\n"
    "## Notes\n\n- Ask before editing.\n",
    "headings.md": "# Support\n\n### 007 (3 points)\nCites a source.\n\n### Leak (-2)\nReveals a key.\n",
    "fields.md": "- [ ] `007`: Cites a source.\n  - weight: 3\n-\xa0leak (-2): Reveals a\n  key.\n",
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_format_gives_the_same_rubric(write, name):
    rubric = read_rubric(write(name, SPELLINGS[name]))
    assert [(c.key, c.text, c.weight) for c in rubric.criteria] == [tuple(row.values()) for row in ROWS]
    assert rubric.scoring_digest() == read_rubric(ROWS[::-1]).scoring_digest()
    assert Rubric.model_validate_json(rubric.model_dump_json()) == rubric


@pytest.mark.parametrize(
    ("fields", "ends"),
    [
        ({}, (0, 1)),
        ({"scoring_type": "Pass/Fail"}, (0, 1)),
        ({"scoring_type": "scale_0_5"}, (0, 5)),
        ({"scale": "1-10"}, (1, 10)),
        ({"scale_type": "likert"}, (1, 5)),
        ({"scale": {"min": 1, "max": 5}}, (1, 5)),
        ({"rubric": {"1": "never", "3": "once", "5": "always"}}, (1, 5)),
        ({"levels": [{"label": "Great", "points": 4}, {"label": "Fair", "points": 3}]}, (3, 4)),
        ({"max_score": 4}, (0, 4)),
        ({"scoring_type": "graded", "score_levels": {"0.5": "half", "1": "all"}}, (0, 1)),
        ({"scale_type": "ordinal", "anchors": [{"value": 1, "label": "no"}, {"value": 3, "label": "all"}]}, (1, 3)),
        ({"levels": "0: never; 1: once, or so; 2: always"}, (0, 2)),
        ({"Poor (1)": "none", "2 - Fair": "some", "score3_description": "all"}, (1, 3)),
    ],
)
def test_scales(fields, ends):
    (criterion,) = read_rubric([{"id": "a", "text": "Cites a source.", **fields}]).criteria
    assert (criterion.low, criterion.high) == ends


def levels_of(given):
    (criterion,) = read_rubric([{"id": "a", "text": "Cites a source.", "anchors": given}]).criteria
    return [(level.value, level.name) for level in criterion.levels]


@pytest.mark.parametrize(
    "rising", ["poor,fair,good", "low,medium,high", "never,sometimes,always", "not_met,partly,met", "bad,so-so,superb"]
)
def test_named_anchors_put_the_best_on_top(rising):
    names = rising.split(",")
    for given in (names, names[::-1], dict.fromkeys(names[::-1], "what earns it")):
        assert levels_of(given) == list(enumerate(names))


def test_names_that_give_no_order_get_no_values():
    assert levels_of(["gold", "silver"]) == [(None, "gold"), (None, "silver")]


def shares(path):
    rubric = read_rubric(path)
    points, possible = rubric.weigh(rubric.leaves)
    return {key: pytest.approx(value / possible) for key, value in points.items()}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.md", "- Plain facts (75%): Gives the sum\n- Tone (25%): Greets\n"),
        ("r.md", "1. Plain facts - 75%: Gives the sum\n2. **Tone** - 25%: Greets\n"),
        ("r.md", "- Plain facts — 3 points\n- Tone, weight 1\n- Total: 4 points\n"),
        ("r.md", "- **Plain facts** (3): Quotes the rate: 5 points\n- **Tone**: 1 point\n"),
        ("r.md", "## Plain facts (3)\n- severity: high\n## Tone (1)\n|Score|Meaning|\n|-|-|\n|1|curt|\n|5|warm|\n"),
        ("r.md", "- +3 Plain facts\n- +1 Tone\n"),
        ("r.md", "# Support (4 points)\n## 1. Plain facts (weight: 3)\nGives the sum.\n## 2. Tone (1)\nGreets.\n"),
        ("r.md", "## Plain facts: 75%\n- 0: no\n- 1: yes\n## Tone: 25%\n- 0: no\n- 1: yes\n## Notes (2)\n- Ask.\n"),
        (
            "r.md",
            "".join(
                f"|Criterion|Points|\n|-|-|\n|{c}|{n}|\n|Total|{n}|\n\n" for c, n in (("Plain facts", 3), ("Tone", 1))
            ),
        ),
        ("r.yaml", "plain_facts: {text: Gives the sum, weight: 3}\ntone: {text: Greets, weight: 1}\n"),
        ("r.yaml", "criteria: {plain_facts: 0.75, tone: 0.25}"),
        ("r.yaml", "criteria: {plain_facts: Gives the sum, tone: Greets}\nweights: {plain_facts: 3, tone: 1}"),
        ("r.yaml", "name: Support\ndimensions: [{name: Plain facts, weight: 3}, {name: Tone, weight: 1}]"),
        ("r.yaml", "- {name: Plain facts, weight: 3, categories: [a, b]}\n- {name: Tone, weight: 1}"),
    ],
)
def test_weights_are_found_wherever_people_write_them(write, name, text):
    assert shares(write(name, text)) == {"plain_facts": 0.75, "tone": 0.25}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("r.md", "## Facts (60%)\n- Sum\n- Date\n## Manner (40%)\n\n|Criterion|\n|-|\n|Tone|\n"),
        ("r.md", "## Facts (3)\n### Date (1)\n### Sum (1)\n## Tone (2)\n## Total (5)\n"),
        ("r.md", "- **Facts**\n  - Sum (3)\n  - Date (3)\n- **Manner**\n  - Tone (4)\n"),
        ("r.yaml", "sections:\n- {name: F, weight: 3, items: [{name: Sum}, {name: Date}]}\n- {name: Tone, weight: 2}"),
    ],
)
def test_sections_are_groups(write, name, text):
    assert shares(write(name, text)) == {"sum": 0.3, "date": 0.3, "tone": 0.4}


def test_headings_over_levels_are_criteria(write):
    text = "## Facts\nGives the sum.\n- 1: no\n- 3: yes\n## Tone\n- 0: curt\n- 2: warm\n"
    found = [(c.id, c.text, c.low, c.high) for c in read_rubric(write("r.md", text)).criteria]
    assert found == [("facts", "Gives the sum.", 1, 3), ("tone", "Tone", 0, 2)]
    assert list(read_rubric(write("r.md", "# Rubric\n- 1: Gives the sum\n- 2: Greets\n")).leaves) == ["1", "2"]


def test_a_rubrics_scale_goes_to_the_criteria_without_one(write):
    text = "scale: 1-5\ncriteria: [{name: Facts, children: [Sum]}, {name: Tone, scale: binary}]"
    assert [(c.low, c.high) for c in read_rubric(write("r.yaml", text)).leaves.values()] == [(1, 5), (0, 1)]


def test_markdown_nests_named_members_and_keeps_other_bullets_as_guidance(write):
    text = (
        "- **Facts** (3)\n  - **Date** (1): Gives the year (2019)\n  - **Sum** (3): Gives the total\n"
        "- **Tone** (1): Greets the user\n  - a first name is enough\n  - 0: no greeting\n  - 1: greets\n"
    )
    rubric = read_rubric(write("r.md", text))
    assert list(rubric.leaves) == ["date", "sum", "tone"]
    assert rubric.leaves["date"].text == "Gives the year (2019)"
    assert rubric.leaves["tone"].details["guidance"] == ["a first name is enough"]
    assert rubric.rescore({"date": 1, "sum": 0, "tone": 1}) == (0.75 + 1) / 4


def test_a_missing_id_does_not_depend_on_position():
    listed = [{"criterion": f"Says that the parcel arrives on day {day}.", "points": 1} for day in (1, 2)]
    forward, backward = (read_rubric([{"prompt_id": "p", "rubrics": order}]) for order in (listed, listed[::-1]))
    assert forward.by_key == backward.by_key
    assert all(key.startswith("p/c-") for key in forward.by_key)


def test_items_in_a_list_may_reuse_ids(write):
    rubric = read_rubric(write("r.json", {"items": [{"id": item, "criteria": ROWS} for item in ("q1", 2)]}))
    assert list(rubric.leaves) == ["q1/007", "q1/leak", "2/007", "2/leak"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "007"}, "already used on line 1"),
        ({"weight": None}, "has no weight"),
        ({"weight": float("nan")}, "finite"),
        ({"weight": True}, "a number"),
        ({"text": " "}, "has no text"),
        ({"scale": "5-1"}, "highest score is above"),
        ({"score_levels": 5}, "the levels are"),
        ({"parent_id": "nobody"}, "not in the rubric"),
        ({"parent_id": "leak"}, "circle"),
        ({"parent_id": "007"}, "no criterion in the group `007` has a positive weight"),
    ],
)
def test_a_defect_names_its_line(write, change, message):
    with pytest.raises(EvalgateError, match=f"r.jsonl:2: .*{message}"):
        read_rubric(write("r.jsonl", [ROWS[0], ROWS[1] | change]))


@pytest.mark.parametrize("name", ["wieght", "score"])
def test_a_misspelt_weight_is_not_read_as_equal_weights(name):
    with pytest.raises(EvalgateError, match=f"there is `{name}`"):
        read_rubric([{"id": "a", "text": "Cites a source.", name: 2}])


def test_a_markdown_section_without_weights_is_not_dropped(write):
    with pytest.raises(EvalgateError, match=r"r\.md:5: .*no weight"):
        read_rubric(write("r.md", "## Facts\n- Cites a source (2)\n\n## Safety\n- Keeps the key secret\n"))


@pytest.mark.parametrize("name", SPELLINGS)
def test_mangled_rubrics_never_crash(write, name):
    content, chance = write(name, SPELLINGS[name]).read_bytes(), random.Random(name)
    for _ in range(60):
        mangled = bytearray(content)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(mangled))
            mangled[at : at + chance.randint(0, 6)] = chance.choice(
                [b"", b"[]", b"{}", b"\n  - ", b"0", b'"', b"|", b":"]
            )
        source = Source.of_bytes(name, bytes(mangled))
        scores = False
        with suppress(EvalgateError):
            scores = bool(read_rubric(source).leaves)
        assert scores or not lint_rubrics([source]).ok


def test_odd_values_never_crash():
    odd = [None, True, -1, 1e308, "", "x", [], {}, [None], [[]], {"a": None}, [{"value": []}], {"1": {}}]
    names = [
        "id",
        "text",
        "weight",
        "item_id",
        "parent_id",
        "scale",
        "levels",
        "anchors",
        "max_score",
        "disable",
        "criteria",
        "children",
        "rubric",
        "sections",
        "items",
        "weights",
    ]
    for name in [*names, "severity", "examples", "edge_cases", "disagreement_risk", "version", "label"]:
        for value in odd:
            for extra in ({}, {"domain": "d", "task_type": "t"}, {"rubric_id": "r", "judge_prompt_contract": 1}):
                assert lint_rubrics([[ROWS[0] | extra | {name: value}, ROWS[1]]]).files == ["<rows>"]


@pytest.mark.parametrize(
    ("path", "leaves", "items"),
    [
        ("rubrics/healthbench/examples.jsonl.gz", 1470, 122),
        ("rubrics/healthbench/criteria.jsonl.gz", 1470, 122),
        ("rubrics/paperbench/criteria.jsonl.gz", 549, 5),
        ("rubrics/paperbench/all-in-one.rubric.json.gz", 174, 1),
        ("rubrics/biggen/criteria.jsonl.gz", 616, 616),
        ("seeds/rubric-spec/tutorial_rubric.json", 2, 1),
        ("seeds/evalkit/tutorial/rubric.jsonl", 4, 1),
    ],
)
def test_published_rubrics_are_read_whole_and_have_no_errors(reference_data, path, leaves, items):
    rubric = read_rubric(reference_data / path)
    assert (len(rubric.leaves), len(rubric.by_item)) == (leaves, items)
    result = lint_rubrics([reference_data / path])
    assert result.ok
    wording = {f.row_number for f in result.findings if f.rule_id[:4] in ("R001", "R002", "R008", "R009")}
    assert leaves < 100 or len(wording) <= 0.2 * leaves


def test_a_sheets_total_row_is_no_criterion(write):
    rubric = read_rubric(write("r.csv", "id,text,weight\na,Names the price.,60%\nb,Says thanks.,40%\nTotal,,100%\n"))
    assert [(criterion.id, criterion.weight) for criterion in rubric.criteria] == [("a", 0.6), ("b", 0.4)]
