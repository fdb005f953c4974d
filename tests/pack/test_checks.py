from evalgate import compile_pack
from evalgate.pack.results import pack_rows


def test_a_forbidden_call_is_seen_when_a_number_comes_as_text():
    checks = [{"never_calls": "refund", "arguments": {"order": 7}}]
    pack = compile_pack([[{"incident_id": "I-1", "input": "Refund 7", "checks": checks}]])

    def passed(given):
        run = [{"id": pack.cases[0].case_id, "output": "Done", "steps": [{"op": "refund", "input": given}]}]
        return pack_rows(pack, [run])[0].passed

    assert [passed(given) for given in ({"order": "7"}, '{"order": 7.0}', {"order": 8})] == [False, False, True]


def test_a_reply_that_is_nested_too_deeply_fails_its_own_case():
    pack = compile_pack([[{"incident_id": "I-1", "input": "Total?", "checks": [{"path": "total", "equals": 7}]}]])
    replies = ["[" * 5000, '{"total": 7}']
    rows = [pack_rows(pack, [[{"id": pack.cases[0].case_id, "output": reply}]])[0] for reply in replies]
    assert [row.passed for row in rows] == [False, True]


def test_a_server_error_is_a_failed_trace():
    traces = [{"input": f"Question {status}", "output": "", "status": status} for status in (200, 503)]
    assert [case.given for case in compile_pack([traces]).cases] == ["Question 503"]
