"""The JSON Schema of the config and of each file format, made from the models."""

from typing import Any

from pydantic import TypeAdapter

from evalgate.config.settings import Config
from evalgate.gate.evidence_file import EvidenceFile
from evalgate.gate.history.record import CaseList, Record
from evalgate.gate.verdict import Verdict
from evalgate.model.baseline import Header
from evalgate.model.row import Row
from evalgate.model.run import Case
from evalgate.model.trace import Trace
from evalgate.pack.model import Pack

# For a format with a line for each record, the model of one line.
MODELS: dict[str, Any] = {
    "baseline": Header | Case,
    "config": Config,
    "evidence": EvidenceFile,
    "history": Record | CaseList,
    "pack": Pack,
    "run": Row,
    "trace": Trace,
    "verdict": Verdict,
}


def json_schema(name: str) -> dict[str, Any]:
    schema = TypeAdapter(MODELS[name]).json_schema()
    if name == "run":
        # The reader turns a number into an id.
        schema["properties"]["id"] = {"type": ["string", "number"]}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}
