"""A pack's case that is not shown passing is never a plain pass."""

import pytest


@pytest.fixture
def replayed(cli, write):
    """The gate's result on a pack of these sources, replayed against a function body."""

    def gate(sources, body):
        cli("compile", write("sources.jsonl", sources), "-o", "pack.json")
        write("agent.py", f"def answer(case): return {body}\n")
        cli("replay", "pack.json", "--call", "agent:answer", "-o", "run.jsonl")
        return cli("gate", "pack.json", "--run", "run.jsonl")

    return gate


@pytest.mark.parametrize(("garbled", "code"), [(0, 0), (1, 10), (10, 10), (11, 20), (17, 20)])
def test_golden_cases_that_return_garbage(replayed, garbled, code):
    golden = [
        {"trace_id": f"t{n}", "outcome": "passed", "tags": ["golden"], "input": n, "actual": "ok"} for n in range(20)
    ]
    assert replayed(golden, f"'garbage' if case.input < {garbled} else 'ok'").code == code


@pytest.mark.parametrize(
    ("answer", "code"), [("'Refunded $900.'", 20), ("' refunded  $900. '", 20), ("None", 20), ("' '", 20), ("'No.'", 0)]
)
def test_a_failure_with_no_expectation(replayed, answer, code):
    result = replayed([{"trace_id": "t1", "score": 0, "input": "Refund 900?", "actual": "Refunded $900."}], answer)
    assert (result.code, "no expectation" in result.out, "Add `expected` or `checks`" in result.out) == (
        code,
        True,
        True,
    )
