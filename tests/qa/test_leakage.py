import random

import pytest

from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.importers.detect import detect
from evalgate.qa import leakage
from evalgate.qa.leakage import Leakage, leakage_check
from tests.benchmarks.qa_leakage import brute_force, load, reported

CHANCE = random.Random(0)
WORDS = ["".join(CHANCE.choices("abcdefghijklmnopqrstuvwxyz", k=CHANCE.randint(2, 11))) for _ in range(3000)]


def rows(texts, prefix="i"):
    return [{"item_id": f"{prefix}{index}", "text": text} for index, text in enumerate(texts)]


def variants(seed, count):
    """Short and long texts, each with a copy that is shuffled or misspelt to about the threshold."""
    chance, texts = random.Random(seed), []
    for index in range(count):
        own = chance.sample(WORDS, chance.choice([1, 3, 12, 40]))
        changed = [word + "x" if chance.random() < (0.15 if index % 2 else 0.25) else word for word in own]
        texts += [" ".join(own), " ".join(chance.sample(changed, len(own)) if index % 2 else changed)]
    return texts


def pairs(result):
    return [(found.left_id, found.right_id, found.risk) for found in result.findings]


@pytest.mark.parametrize("threshold", [0.3, 0.72, 1])
def test_a_small_set_gives_exactly_the_pairs_of_brute_force(threshold):
    texts = variants(0, 200)
    items, corpus = rows(texts[:150] + texts[150::2]), rows(texts[151::2], "c")
    assert reported(items, corpus, threshold) == brute_force(items, corpus, threshold)


def test_minhash_bands_miss_under_one_in_a_hundred(monkeypatch):
    monkeypatch.setattr("evalgate.qa.similar.index._SMALL_SET", 0)
    texts = variants(1, 1000)
    items, corpus = rows(texts[:1000] + texts[1000::2]), rows(texts[1001::2], "c")
    found, true = reported(items, corpus, 0.72), brute_force(items, corpus, 0.72)
    assert found <= true
    assert len(found) >= 0.99 * len(true) > 500


def test_real_questions_give_the_pairs_of_brute_force(reference_data):
    items, corpus = load(reference_data, "banking77", "test")[::4], load(reference_data, "banking77", "train")[::2]
    assert reported(items, corpus, 0.72) == brute_force(items, corpus, 0.72) != set()


@pytest.mark.parametrize(
    ("first", "second", "risk"),
    [
        ("中国的首都是哪里？", "如何煮一碗好吃的面条？", None),
        ("请用三句话总结下面这篇文章的主要内容。", "请用三句话总结下面这篇文章的内容", "near_duplicate"),
        ("Где находится музей?", "ГДЕ находится музей", "exact_duplicate"),
        ("café", "cafe\u0301!", "exact_duplicate"),
        ("the dog bit the man", "the man bit the dog", "near_duplicate"),
        ("hi", "ho", None),
        ("🙂", "🙃", None),
        ("🙂", "🙂", "exact_duplicate"),
        ("เมืองหลวงของประเทศไทยคือเมืองอะไร และมีประชากรกี่คน", "ใครเป็นคนเขียนเรื่องพระอภัยมณี และแต่งเมื่อไหร่ที่เมืองอะไร", None),
        ("เมืองหลวงของประเทศไทยคือเมืองอะไร", "เมืองหลวงของประเทศไทยคือเมืองอะไรครับ", "near_duplicate"),
    ],
)
def test_scripts_and_short_texts(first, second, risk):
    assert pairs(leakage_check(rows([first, second, "", " "]))) == ([("i0", "i1", risk)] if risk else [])


@pytest.mark.parametrize(("shared", "expected"), [(12, []), (13, [0.65]), (20, [1])])
def test_an_item_inside_a_document(shared, expected):
    document = " ".join(WORDS[100:300] + WORDS[:shared] + WORDS[300:500]).upper()
    result = leakage_check(rows([" ".join(WORDS[:20])]), [rows([document], "c")])
    assert [found.similarity for found in result.findings if found.risk == "contained"] == expected
    assert [found.evidence[1] for found in result.findings] == [" ".join(WORDS[:13])] * len(expected)


def test_a_shared_template_is_no_leak_but_a_whole_item_is():
    texts = [" ".join(WORDS[:15] + WORDS[start : start + 12]) for start in range(100, 2900, 12)]
    corpus = rows([" ".join(WORDS[:15] + WORDS[20:90]), " ".join(WORDS[20:90]) + " " + texts[7]], "c")
    result = leakage_check(rows(texts), [corpus])
    assert pairs(result) == [("i7", "c1", "contained")]
    assert "boilerplate" in result.limitations[1]


@pytest.mark.parametrize("ending", ["", "{}"])
def test_a_crowd_of_copies_is_one_cluster_without_every_pair(ending, monkeypatch):
    monkeypatch.setattr("evalgate.qa.pairs.MAX_PAIRS", 100)
    result = leakage_check(rows([" ".join(WORDS[:20]) + " " + ending.format(index) for index in range(1000)]))
    assert (result.complete, result.affected_item_count, len(result.clusters)) == (False, 1000, 1)
    assert result.finding_count < 2000


def test_too_many_corpus_matches_are_refused(monkeypatch):
    monkeypatch.setattr("evalgate.qa.pairs.MAX_CORPUS_PAIRS", 10)
    with pytest.raises(EvalgateError, match="more than 10 matches"):
        leakage_check(rows(["a b"]), [rows(["a b"] * 20)])


def test_a_corpus_id_is_not_an_items_id(write):
    result = leakage_check(rows(["one thing", "another"]), [write("c.jsonl", rows(["another", "one thing"]))])
    assert result.clusters == [["c.jsonl:i0", "i1"], ["c.jsonl:i1", "i0"]]


def test_shards_and_row_order_change_nothing(monkeypatch):
    texts = variants(2, 100)
    items, corpus = rows(texts[:50] + texts[50::2]), rows(texts[51::2], "c")
    result = leakage_check(items, [corpus])
    monkeypatch.setattr(leakage, "_CHUNK_CHARS", 3000)
    assert leakage_check(items[::-1], [corpus[40:], corpus[:40][::-1]]) == result
    assert Leakage.model_validate_json(result.model_dump_json()) == result


def test_references_may_be_folders_plain_text_and_chats(write, cli):
    long = " ".join(WORDS[:30])
    write("items.csv", f"ID,Question\n007,What is love?\n8,{long}\n9,Who is there?\n10,who is there\n")
    write("corpus/lines.txt", "Something else\nwhat is love\n")
    write("corpus/deep/book.md", long.replace(" ", "\n"))
    chat = [{"role": "system", "content": "Be brief and kind."}, {"role": "user", "content": "Who is there?"}]
    write("chat.jsonl", [{"id": "c", "messages": chat}])
    arguments = ("items.csv", "--reference", "corpus", "chat.jsonl", "--reference-only", "--format", "json")
    findings = cli("qa", "leakage-check", *arguments).json["findings"]
    assert {found["left_id"]: found["right_id"] for found in findings} == {
        "007": "corpus/lines.txt:2",
        "8": "corpus/deep/book.md",
        "9": "c",
        "10": "c",
    }


@pytest.mark.parametrize("corpus", [[], [{"id": 1, "passage": "a b"}]])
def test_a_corpus_without_text_is_not_a_clean_one(corpus):
    with pytest.raises(EvalgateError, match="no row with a `prompt` or `text`"):
        leakage_check(rows(["a b"]), [corpus])


QUESTION = "What is the capital of Spain?"


@pytest.mark.parametrize(
    "row",
    [
        {"instruction": QUESTION, "input": "", "output": "Madrid"},
        {"instruction": "What is the capital", "input": "of Spain?"},
        {"prompt": "Write a quiz question.", "completion": QUESTION},
        {"prompt": QUESTION, "text": QUESTION + " Madrid"},
        {"messages": [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": " ".join(WORDS[:9])}]},
    ],
)
def test_an_item_is_found_once_in_any_part_of_a_corpus_row(row):
    result = leakage_check(rows([QUESTION]), [[{"id": "c", **row}]])
    assert (pairs(result), result.reference_count) == ([("i0", "c", "exact_duplicate")], 1)


def test_an_instruction_and_its_input_are_one_prompt():
    tasks = [(QUESTION, ""), (QUESTION, ""), ("Add", "1 2"), ("Multiply these numbers", "1 2")]
    items = [{"id": index, "instruction": task, "input": given} for index, (task, given) in enumerate(tasks)]
    assert pairs(leakage_check(items)) == [("0", "1", "exact_duplicate")]


def test_a_file_whose_text_is_mostly_elsewhere_is_refused():
    mixed = [{"text": "a"}, {"passage": QUESTION}, {"passage": QUESTION}]
    for items, corpus in ((mixed, rows(["b"])), (rows([QUESTION]), mixed)):
        with pytest.raises(EvalgateError, match="only 1 of 3 rows"):
            leakage_check(items, [corpus])


@pytest.mark.parametrize("format", ["text", "json", "jsonl", "markdown", "html"])
def test_evidence_is_redacted_in_every_format(write, cli, format):
    items = write("items.jsonl", rows(["Write to bob@example.com today"] * 2))
    out = cli("qa", "leakage-check", items, "--format", format).out
    assert "bob@" not in out
    assert "redacted-email" in out


def test_a_saved_result_is_recognised(write, cli):
    cli("qa", "leakage-check", write("items.jsonl", rows(["a b", "A b"])), "-o", "saved.json")
    assert detect(Source.of("saved.json")) == ("result", "leakage")
