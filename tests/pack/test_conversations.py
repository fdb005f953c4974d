import base64
import hashlib
import json
import random
from pathlib import Path

import pytest

from evalgate.files.write import to_json
from evalgate.pack.compile import compile_pack
from evalgate.pack.ingest import ingest
from evalgate.pack.model import read_pack
from evalgate.pack.replay import replay
from evalgate.pack.results import pack_rows
from tests.pack.samples import agent, failure, otlp, span

COMPOSED, DECOMPOSED = "Z\u00fcrich", "Zu\u0308rich"


def said(role, content):
    return {"role": role, "content": content}


def chat(*messages, reply="Wrong", **fields):
    return {"score": 0, "messages": [*messages, said("assistant", reply)], **fields}


def with_part(part):
    return chat(said("user", [{"type": "text", "text": "Name it"}, part]))


def with_prompt(prompt, **fields):
    return chat(said("system", prompt), said("user", "Sum up"), **fields)


def model_call(prompt, asked="Sum up"):
    messages = [{"role": "user", "parts": [{"type": "text", "content": asked}]}]
    instructions = json.dumps([{"type": "text", "content": prompt}])
    return span(2, 1, "chat", gen_ai__input__messages=json.dumps(messages), gen_ai__system_instructions=instructions)


def traced(prompt, asked="Sum up"):
    spans = [agent(1, given="Sum up", error="boom"), model_call(prompt, asked)]
    return otlp(*(one | {"traceId": prompt * 32} for one in spans))


WAYS_TO_DIFFER = {
    "openai image": lambda x: with_part({"type": "image_url", "image_url": {"url": f"https://shop.test/{x}.png"}}),
    "anthropic file": lambda x: with_part({"type": "document", "source": {"type": "text", "data": x}}),
    "gemini file": lambda x: chat({"role": "user", "parts": [{"text": "Name it"}, {"inlineData": {"data": x}}]}),
    "ollama image": lambda x: chat(said("user", "Name it") | {"images": [x]}),
    "image alone": lambda x: chat(said("user", [{"type": "input_image", "file_id": x}])),
    "system message": with_prompt,
    "system field": lambda x: chat(said("user", "Sum up"), system=x),
    "plain system prompt": lambda x: failure(system_prompt=x),
    "earlier reply": lambda x: chat(said("user", "Hi"), said("assistant", x), said("user", "Yes")),
    "history": lambda x: failure("Yes", history=[said("user", "Hi"), said("assistant", x)], actual="Wrong"),
    "spans": traced,
}


@pytest.mark.parametrize("record", WAYS_TO_DIFFER.values(), ids=WAYS_TO_DIFFER)
def test_failures_that_differ_in_their_conversation_are_different_cases(record):
    dump = [record("a"), record("b"), record("a")]
    pack = compile_pack(dump)
    assert len(pack.cases) == 2
    assert (ingest(dump[:1], "traces.jsonl").added, ingest(dump, "traces.jsonl").added) == (1, 1)
    assert compile_pack("traces.jsonl") == pack


def test_the_failing_reply_the_dialect_and_the_ids_of_calls_make_no_other_case():
    def openai(call_id, reply):
        call = {"id": call_id, "function": {"name": "find", "arguments": '{"n": 1}'}}
        result = said("tool", "Found") | {"tool_call_id": call_id}
        return chat(
            said("user", "Hi"), {"role": "assistant", "tool_calls": [call]}, result, said("user", "So?"), reply=reply
        )

    call = said("assistant", [{"type": "tool_use", "id": "z", "name": "find", "input": {"n": 1}}])
    result = said("user", [{"type": "tool_result", "tool_use_id": "z", "content": "Found"}])
    anthropic = chat(said("user", "Hi"), call, result, said("user", "So?"))
    [case] = compile_pack([openai("x", "No"), openai("y", "Never"), anthropic]).cases
    assert [message["role"] for message in case.messages] == ["user", "assistant", "tool", "user"]
    assert case.messages[1]["tool_calls"][0]["id"] == case.messages[2]["tool_call_id"]


def test_a_prompt_that_the_system_built_is_not_the_conversation():
    [case] = compile_pack([traced(prompt, f"Using the text {prompt}: Sum up") for prompt in "ab"]).cases
    assert case.messages == []


def test_the_code_gets_the_conversation_redacted_and_its_picture_whole(write):
    write("agent.py", "def replay(case):\n    return [case.input, case.messages]")
    picture = "data:image/png;base64," + base64.b64encode(random.Random(1).randbytes(200_000)).decode()
    content = [{"type": "text", "text": "Name it"}, {"type": "image_url", "image_url": {"url": picture}}]
    pack = compile_pack([chat(said("system", "Help ada@example.com"), said("user", content)), failure("Hi")])
    outputs = dict(row.output for row in replay(pack, "agent:replay"))
    assert outputs["Hi"] == [said("user", "Hi")]
    assert outputs["Name it"][1] == said("user", content)
    assert b"ada@example.com" not in to_json(pack)


def test_an_incident_takes_the_conversation_of_its_trace_or_of_the_only_failure_with_its_input():
    def prompts(*records):
        cases = compile_pack(list(records)).cases
        return sorted((case.conversation[0]["content"], bool(case.incidents)) for case in cases)

    first, second = with_prompt("a", id="t"), with_prompt("b")
    by_id, by_input = (
        {"incident_id": "I", "expected": "Right", **more} for more in ({"trace_id": "t"}, {"input": "Sum up"})
    )
    assert prompts(first, second, by_id) == [("a", True), ("b", False)]
    assert prompts(first, by_input) == [("a", True)]
    assert prompts(first, second, by_input) == [("Sum up", True), ("a", False), ("b", False)]
    assert prompts(first, by_id | {"input": "Other"}) == [("Other", True), ("a", False)]


def test_a_fresh_trace_vouches_only_for_its_own_conversation():
    def shown_passing(failures, fresh):
        pack = compile_pack(failures)
        fresh = fresh | {"score": 1, "actual": "Right"}
        messages = {case.case_id: list(case.messages) for case in pack.cases}
        return [messages[row.id] for row in pack_rows(pack, [[fresh]]) if row.passed]

    picture = WAYS_TO_DIFFER["openai image"]
    assert shown_passing([picture("a"), picture("b")], picture("b")) == [picture("b")["messages"][:-1]]
    assert shown_passing([picture("a")], picture("b")) == []
    assert shown_passing([with_prompt("a"), with_prompt("b")], with_prompt("b")) == [with_prompt("b")["messages"][:-1]]
    assert shown_passing([with_prompt("a"), with_prompt("b")], with_prompt("c")) == []
    assert shown_passing([with_prompt("a")], with_prompt("a, mended")) == [with_prompt("a")["messages"][:-1]]


def test_unicode_spellings_of_one_text_are_one_case():
    records = [failure({city: 1, "Zv": 2}, expected=city) for city in (COMPOSED, DECOMPOSED)]
    pack = compile_pack(records)
    assert pack.pack_id == compile_pack(records[:1]).pack_id == compile_pack(records[1:]).pack_id
    assert pack == compile_pack(records[::-1])
    for record in records:
        fresh = record | {"outcome": "passed", "actual": record["expected"]}
        assert [row.passed for row in pack_rows(pack, [[fresh]])] == [True]


def by_input_alone(given):
    """The id that release 0.1.0 gave a failure of the default entrypoint."""
    content = json.dumps(["default", given, None, []], separators=(",", ":"), ensure_ascii=False)
    return "case-" + hashlib.sha256(content.encode()).hexdigest()[:12]


def test_a_stored_packs_cases_keep_their_ids_and_waivers(cli, write):
    write("traces.jsonl", [with_prompt("a", reply="1"), with_prompt("b", reply="2"), {"score": 0, "input": DECOMPOSED}])
    old_ids = {by_input_alone(given): given for given in ("Sum up", DECOMPOSED)}
    stored = json.loads(to_json(compile_pack([{"score": 0, "input": given} for given in old_ids.values()])))
    for case, fixture in zip(stored["cases"], stored["fixtures"], strict=True):
        case["case_id"] = fixture["case_id"] = by_input_alone(case["given"])
    write("pack.json", json.dumps(stored))
    write("evalgate.toml", '[suites.incidents]\npack = "pack.json"\nsources = ["traces.jsonl"]\n')

    drift = cli("compile", "--check", "--format", "json").json
    assert (len(drift["added"]), drift["removed"], drift["changed"]) == (1, [], [by_input_alone("Sum up")])
    assert cli("compile").code == 0
    cases = {case.case_id: case for case in read_pack("pack.json").cases}
    assert cases.keys() > old_ids.keys()
    assert cases[by_input_alone("Sum up")].messages[0]["content"] == "a"
    assert "does not match its sources" not in cli("gate").out

    # Neither a better recording nor the bare input takes an id from the conversation that has it.
    later = [with_prompt("c", steps=["find"]), {"score": 0, "input": "Sum up"}]
    write("traces.jsonl", Path("traces.jsonl").read_text() + "".join(json.dumps(one) + "\n" for one in later))
    drift = cli("compile", "--check", "--format", "json").json
    assert (len(drift["added"]), drift["removed"], drift["changed"]) == (2, [], [])
    assert (cli("compile").code, cli("compile", "--check").code) == (0, 0)


def test_no_id_is_kept_for_another_expectation_or_conversation():
    previous = compile_pack([with_prompt("a", expected="Right")])
    for changed in (with_prompt("a", expected="Other"), with_prompt("b", expected="Right")):
        assert compile_pack([changed], previous=previous).pack_id != previous.pack_id


def test_compile_names_the_cases_that_leave_a_pack(cli, write):
    assert "Leaving" not in cli("compile", write("traces.jsonl", [failure("old")]), "-o", "pack.json").err
    [old] = read_pack("pack.json").cases
    result = cli("compile", write("traces.jsonl", [failure("new")]), "-o", "pack.json")
    assert f"Leaving the pack, with any waiver and baseline result: `{old.case_id}`" in result.err
