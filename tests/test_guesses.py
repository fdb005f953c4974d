"""Nothing that is stored depends on a guessable secret, and cases keep their ids and their checks all the same."""

import hashlib
import json
from pathlib import Path

import pytest

from evalgate import compile_pack
from evalgate.pack.results import pack_rows
from tests.pack.planted import luhn_completed

ADA, BOB, BOSS = "ada@example.com", "bob@example.com", "boss@example.com"


def secrets(number):
    card = luhn_completed(f"45391234567890{number}")
    note = f"card {card}, {number}@example.com, +44 20 7946 095{number}, CUST-00000{number}"
    return {
        "pass": f"tulips{number}",
        "cvv": 730 + number,
        "field": {"name": "pin", "value": f"826{number}"},
        "note": note,
    }


def promptfoo(variables):
    results = [{"vars": each, "testCase": {"vars": each}, "success": True, "score": 1} for each in variables]
    named = {"provider": {"id": "echo"}, "prompt": {"raw": "p", "label": "p"}, "promptIdx": 0}
    rows = [result | named | {"testIdx": index} for index, result in enumerate(results)]
    return {"evalId": "eval-1", "results": {"version": 3, "stats": {}, "results": rows}}


def stored_with(cli, write, number):
    given = secrets(number)
    echoed = f"Signed in with {given['pass']}"
    write("evalgate.toml", "[redact]\npatterns = ['CUST-\\d+']\n")
    write("dump.jsonl", [{"trace_id": given["note"], "outcome": "failed", "input": given, "expected": echoed}])
    write("run.jsonl", [{"id": given["note"], "score": 1, "input": given, "expected": echoed}])
    write("run.csv", f"id,password,score\na,{given['pass']},1\n")
    write("run.json", promptfoo([given]))
    write("predictions.jsonl", [{"input": given, "prediction": "a", "reference": "a"}])
    commands = ["ingest dump.jsonl", "compile dump.jsonl --format json", "score predictions.jsonl --format json"]
    commands += [f"baseline run.{suffix}" for suffix in ("jsonl", "csv", "json")]
    commands += ["gate --run run.jsonl --baseline run.jsonl --format json"]
    results = [cli(*command.split()) for command in commands]
    assert [result.err for result in results if result.code == 2] == []
    return [result.out for result in results]


def test_other_secrets_give_the_same_bytes(cli, write):
    assert stored_with(cli, write, 1) == stored_with(cli, write, 2)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.jsonl", [{"id": f"login {address}", "score": 1} for address in (ADA, BOB)]),
        ("run.jsonl", [{"id": address[:3], "group": address, "score": 1} for address in (ADA, BOB)]),
        ("run.json", promptfoo([{"user": ADA}, {"user": BOB}])),
    ],
)
def test_names_that_only_a_secret_tells_apart_are_refused_until_it_is_allowed(cli, write, name, content):
    refused = cli("baseline", write(name, content))
    assert (refused.code, "differ only in a secret" in refused.err, "example.com" in refused.err) == (2, True, False)
    write("evalgate.toml", "[redact]\nallow = ['.*@example.com']\n")
    assert cli("baseline", name).out.count('"trials":"P"') == 2


def test_numbered_ids_in_our_own_scores_are_not_paired_by_their_order(cli, write):
    write("predictions.jsonl", [{"id": address, "prediction": "a", "reference": "a"} for address in (ADA, BOB)])
    assert cli("score", "predictions.jsonl", "-o", "scores.jsonl").code == 0
    assert "differ only in a secret" in cli("baseline", "scores.jsonl", "--map", "score=mean").err


def test_a_redacted_id_pairs_and_can_be_waived_by_its_real_name(cli, write):
    rows = [{"id": f"refund {ADA}", "score": 1}, {"id": f"login {BOB}", "score": 1}]
    assert cli("baseline", write("run.jsonl", rows), "-o", "base.jsonl").code == 0
    write("run.jsonl", [rows[1] | {"score": 0}, rows[0]])
    suite = '[suites.s]\nrun = "run.jsonl"\nbaseline = "base.jsonl"\ndeterministic = true\n'
    write("evalgate.toml", suite)
    assert cli("gate", "--format", "json").json["suites"][0]["regressed"] == ["login [redacted-email]"]
    write("evalgate.toml", f'{suite}[[waivers]]\ncase = "login {BOB}"\nreason = "r"\nowner = "o"\nuntil = 2099-01-01\n')
    assert cli("gate", "--format", "json").json["suites"][0]["waived"] == ["login [redacted-email]"]


def sending(to):
    lookup = {"op": "lookup", "input": {"user": ADA}, "output": {"manager": BOSS, "peer": BOB}}
    return {"input": f"Escalate for {ADA}", "output": "Sent", "steps": [lookup, {"op": "send", "input": {"to": to}}]}


@pytest.mark.parametrize("right", [ADA, BOSS])
@pytest.mark.parametrize("sent", [ADA, BOB, BOSS, "eve@example.com"])
def test_a_fresh_trace_is_checked_by_where_its_values_came_from(right, sent):
    checks = [{"calls": "send", "arguments": {"to": right}}]
    pack = compile_pack([[sending(BOB) | {"outcome": "failed", "checks": checks}]])
    [row] = pack_rows(pack, [[sending(sent) | {"outcome": "ok", "trace_id": "t"}]])
    assert row.passed is (sent == right)


def test_a_value_that_the_case_cannot_know_leaves_it_unscored():
    pack = compile_pack([[{"incident_id": "I-1", "input": "Who helps?", "expected": f"Ask {BOSS}"}]])

    def checked(output):
        [row] = pack_rows(pack, [[{"id": pack.cases[0].case_id, "output": output}]])
        [again] = pack_rows(pack, [[row.model_dump()]])
        assert again.passed == row.passed
        return row

    assert [checked(output).passed for output in (f"Ask {BOSS}", f"Ask {BOB}", f"Not {BOSS}")] == [None, None, False]
    assert "`allow`" in checked(f"Ask {BOSS}").reason


def test_an_incident_must_use_the_placeholders_of_its_ingested_trace(cli, write):
    write("dump.jsonl", [{"trace_id": "t1", "outcome": "failed", "input": f"I am {ADA}"}])
    cli("ingest", "dump.jsonl", "-o", "traces.jsonl")
    write("incidents.jsonl", [{"incident_id": "I-1", "trace_id": "t1", "expected": f"Hello {ADA}"}])
    refused = cli("compile", "traces.jsonl", "incidents.jsonl")
    assert (refused.code, "incidents.jsonl:1" in refused.err, "[redacted-email-1]" in refused.err) == (2, True, True)
    assert cli("compile", "dump.jsonl", "incidents.jsonl").code == 0


HASHED = f"[redacted-email-{hashlib.sha256(ADA.encode()).hexdigest()[:12]}]"


def failure(address, phone="+44 20 7946 0958"):
    return {"trace_id": "t1", "outcome": "failed", "input": f"I am {address}, {phone}", "expected": f"Hello {address}"}


def test_a_pack_of_an_earlier_release_keeps_its_ids_and_loses_its_hashes(cli, write):
    # Such a release hashed the address and did not know the phone number.
    write("earlier.toml", "[redact]\nallow = ['\\+44.*']\n")
    cli("compile", write("old.jsonl", [failure(HASHED)]), "-o", "pack.json", "--config", "earlier.toml")
    [old] = json.loads(Path("pack.json").read_text())["cases"]
    compile = ("compile", write("dump.jsonl", [failure(ADA)]), "-o", "pack.json")

    check = cli(*compile, "--check")
    assert (check.code, f"changed {old['case_id']}" in check.out.replace("`", "")) == (1, True)
    assert "evalgate compile dump.jsonl -o pack.json" in check.out
    assert (cli(*compile).code, cli(*compile, "--check").code) == (0, 0)
    [new] = json.loads(Path("pack.json").read_text())["cases"]
    assert (new["case_id"], new["given"]) == (old["case_id"], "I am [redacted-email-1], [redacted-phone-1]")


def test_traces_of_an_earlier_release_still_match_and_are_warned_of(cli, write):
    stored = write("traces.jsonl", [failure(HASHED, "here")])
    before = stored.read_text()
    assert cli("ingest", write("dump.jsonl", [failure(ADA, "here")]), "-o", stored).code == 0
    assert stored.read_text() == before
    assert "a guess can be tested" in cli("compile", stored, "-o", "pack.json").err

    fresh = [
        {"trace_id": "t", "outcome": "ok", "input": f"I am {ADA}, here", "output": f"Hello {to}"} for to in (ADA, BOB)
    ]
    assert sorted(row.passed for row in pack_rows(compile_pack([stored]), [fresh])) == [False, True]
