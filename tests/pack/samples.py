"""Small traces and spans for the tests of packs and trace importers."""

import json
from pathlib import Path

FIXTURES = Path(__file__).parent.parent / "fixtures" / "traces"


def failure(given="hello", **fields):
    return {"entrypoint": "chat", "outcome": "failed", "input": given, **fields}


def incident(number=1, given="hello", **fields):
    return {"incident_id": f"INC-{number}", "title": "Wrong answer", "entrypoint": "chat", "input": given, **fields}


def span(number, parent=None, name="support", *, trace=1, error=None, **attributes):
    """An OTLP span. Two underscores in an attribute's name stand for a dot."""

    def wrapped(value):
        if isinstance(value, list):
            return {"arrayValue": {"values": list(map(wrapped, value))}}
        if isinstance(value, float):
            return {"doubleValue": value}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        **({"parentSpanId": f"{parent:016x}"} if parent else {}),
        "name": name,
        "startTimeUnixNano": str(10**18 + number * 1000),
        "endTimeUnixNano": str(10**18 + number * 1000 + 500),
        "status": {} if error is None else {"code": 2, "message": error},
        "attributes": [{"key": key.replace("__", "."), "value": wrapped(value)} for key, value in attributes.items()],
    }


def agent(number, parent=None, given="hello", **more):
    return span(number, parent, openinference__span__kind="AGENT", input__value=given, **more)


def tool(number, parent, name="lookup", **more):
    return span(number, parent, name, openinference__span__kind="TOOL", **more)


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}
