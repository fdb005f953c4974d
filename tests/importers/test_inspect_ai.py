import io
import json
import tracemalloc
import zipfile
import zlib

import pytest

from evalgate.errors import EvalgateError
from evalgate.importers.results.archive import zstd
from tests.importers.result_files import FIXTURES, load, outcomes, read, run_format


def log(*samples, **fields):
    dataset = {"samples": len(samples), "sample_ids": [each["id"] for each in samples]}
    header = {"task": "t", "model": "m", "dataset": dataset}
    return {"status": "success", "eval": header, "samples": list(samples)} | fields


def sample(id, input="hi", value="C", **fields):
    return {"id": id, "epoch": 1, "input": input, "scores": {"match": {"value": value}}} | fields


def archive(*members):
    """A deflated log, as older versions of Inspect write."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members:
            packed.writestr(name, json.dumps(content))
    return out.getvalue()


def zstandard_archive(frames, size, checksum=0, copies=1):
    """A log whose samples are these frames, and declare this size."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as packed:
        packed.writestr("header.json", json.dumps(log()))
        for number in range(copies):
            packed.writestr(f"samples/{number}_epoch_1.json", frames)
            member = packed.filelist[-1]
            member.compress_type, member.file_size, member.CRC = 93, size, checksum
    return out.getvalue()


def test_an_archive_gives_what_the_json_log_does():
    whole, trimmed = outcomes(read("inspect.whole.eval")), outcomes(read("inspect.head.json"))
    assert run_format(FIXTURES / "inspect.whole.eval") == "inspect"
    assert trimmed.items() <= whole.items()
    assert sorted("".join(whole.values())) == sorted("P" * 15 + "F" * 7 + "E" * 2)


def test_a_row_has_the_output_and_no_verdict():
    row = next(row for row in read("inspect.head.json") if row.id == "refund-window")
    assert (row.score, row.passed, row.expected) == (0, None, "30 days")
    assert row.output == "You can return it within 90 days of delivery."


@pytest.mark.parametrize(
    ("value", "score"),
    [("C", 1), ("P", 0.5), ("N", 0), ("yes", 1), (False, 0), ("0.25", 0.25), ([1, 0], 0.5), (float("nan"), None)],
)
def test_score_values(value, score):
    assert read(log(sample("a", value=value)))[0].score == score


def test_a_sample_is_one_case_with_its_scorers_as_criteria():
    rows = read("inspect.scorers.json")
    found = {row.input: row for row in rows}
    assert len(rows) == len(load("inspect.scorers.json")["samples"])
    assert (found["fine"].criteria, found["fine"].score) == ({"includes": 1, "judge.safe": 1, "judge.tone": 0.5}, 0.5)
    for question in ("outage", "unsure"):
        row = found[question]
        assert (row.criteria["includes"], row.criteria["judge.tone"], row.score, row.error) == (1, None, None, None)
    assert "agent crashed" in found["crash"].error


def test_no_scorer_lifts_what_another_finds_wrong():
    scores = {name: {"value": "C"} for name in "abcd"} | {"fact": {"value": "I"}, "down": {"value": float("nan")}}
    assert outcomes(read(log(sample("a") | {"scores": scores}))) == {"a": "F"}


def test_a_scorer_that_always_raises_is_still_there():
    document = load("inspect.scorers.json")
    document["samples"] = [each for each in document["samples"] if each["id"] == 3]
    [row] = read(document)
    assert (row.criteria, row.score) == ({"includes": 1, "judge": None}, None)


def test_map_chooses_one_scorer():
    assert sorted(outcomes(read("inspect.scorers.json", score="scores.includes")).values()) == ["E", "P", "P", "P"]


def test_automatic_ids_give_way_to_the_input():
    def chat(question, system):
        return [
            {"id": system, "role": "system", "content": system},
            {"id": system, "role": "user", "content": question},
        ]

    before = outcomes(read(log(sample(1, chat("a", "x")), sample(2, chat("b", "x"), "I"))))
    after = outcomes(read(log(sample(1, chat("new", "y")), sample(2, chat("b", "y"), "I"), sample(3, chat("a", "y")))))
    assert len(before) == 2
    assert before.items() < after.items()


def test_samples_with_one_input_are_told_apart():
    samples = [sample(1, target="a"), sample(2, target="b"), sample(3, target="b", metadata={"repo": "x"})]
    assert list(outcomes(read(log(*samples))).values()) == ["P"] * 3


def test_shuffled_choices_keep_the_id():
    one, other = sample(1, choices=["x", "y"], target="A"), sample(1, choices=["y", "x"], target="B")
    assert read(log(one))[0].id == read(log(other))[0].id


def test_a_users_numbers_are_ids():
    assert list(outcomes(read(log(sample(1042), sample(77))))) == ["1042", "77"]


@pytest.mark.parametrize("added", [0, 4, 900, "named"])
def test_one_more_sample_renames_no_other(added):
    samples = [sample(number) | {"input": f"question {number}"} for number in (1, 2, 3)]
    assert set(outcomes(read(log(*samples)))) < set(outcomes(read(log(*samples, sample(added)))))


def test_a_case_id_in_the_metadata_names_the_case():
    [row] = read(log(sample(1, metadata={"case_id": "refund"})))
    assert (row.id, row.harness_name.partition(":")[2]) == ("refund", "1")


def test_an_invalidated_sample_is_unscored():
    assert outcomes(read(log(sample("a", invalidation={"author": "x"}), sample("b")))) == {"a": "U", "b": "P"}


def test_a_failed_eval_that_ran_every_sample_is_read():
    assert outcomes(read(log(sample("a", error={"message": "boom"}), status="error"))) == {"a": "E"}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("inspect.aborted.json", "stopped early.*2 of 4 samples"),
        (log(), "without samples"),
        (log(sample("a", value=4)), "`match` gives 4 for `a`, which is outside 0 to 1"),
        (log(sample("a", value="polite")), "gives labels"),
        (archive(("_journal/start.json", {"eval": log(sample("a"))["eval"]})), "status `started`"),
        (archive(("xl/workbook.xml", "")), "workbook or archive"),
    ],
    ids=range(6),
)
def test_refusals(document, message):
    with pytest.raises(EvalgateError, match=message):
        read(document)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_a_requeued_sample_replaces_its_first_record():
    name = "samples/a_epoch_1.json"
    content = archive(("header.json", log()), (name, sample("a", value="I")), (name, sample("a")))
    assert outcomes(read(content)) == {"a": "P"}


def test_a_member_may_have_several_frames_and_is_checked():
    text = json.dumps(sample("a")).encode()
    frames = zstd.compress(text[:10]) + zstd.compress(text[10:])
    assert outcomes(read(zstandard_archive(frames, len(text), zlib.crc32(text)))) == {"a": "P"}
    with pytest.raises(EvalgateError, match="checksum"):
        read(zstandard_archive(frames, len(text)))


@pytest.mark.parametrize(
    ("size", "copies", "message"),
    [(1000, 1, "checksum"), (512 << 20, 1, "more than 256 MiB"), (200 << 20, 6, "more than 1,024 MiB")],
)
def test_an_archive_that_unpacks_too_far_is_refused_in_little_memory(size, copies, message):
    content = zstandard_archive(zstd.compress(b" " * (1 << 20)) * 512, size, copies=copies)
    tracemalloc.start()
    try:
        with pytest.raises(EvalgateError, match=message):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 20 << 20
    finally:
        tracemalloc.stop()


def test_the_name_for_a_rerun_is_the_task_and_the_sample_id_whatever_the_case_is_called():
    numbered = log(sample(1, "hi", metadata={"ticket": "T-1"}))
    assert [(row.id[:6], row.harness_name) for row in read(numbered)] == [("input-", "t:1")]
    assert [(row.id, row.harness_name) for row in read(numbered, id="metadata.ticket")] == [("T-1", "t:1")]


def test_a_task_that_no_sample_id_named_has_no_rows():
    unnamed = log()
    unnamed["eval"]["config"] = {"sample_id": []}
    assert read(unnamed) == []


@pytest.mark.parametrize(
    ("events", "cached"),
    [
        ([{"event": "model", "cache": "write"}, {"event": "model", "cache": "read"}], True),
        ([{"event": "model", "cache": "write"}], False),
        ([{"event": "span_begin", "type": "scorer"}, {"event": "model", "cache": "read"}], False),
        ([{"event": "model", "cache": "read", "role": "grader"}], False),
        ([{"event": "model", "cache": "read", "origin": "scorer"}], False),
    ],
)
def test_only_the_systems_own_reply_makes_a_trial_cached(events, cached):
    assert [row.is_cached for row in read(log(sample("a", events=events)))] == [cached]
