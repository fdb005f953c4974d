"""The JSON Schemas that ship in the package, made from the models. `make schemas` writes them."""

import msgspec

from evalgate.files.write import to_json, write_file
from evalgate.gate.baseline import Case, Header
from evalgate.gate.config import LIST_KEYS, Config
from evalgate.gate.reproduce import EvidenceFile
from evalgate.gate.verdict import Verdict
from evalgate.pack.model import Pack
from evalgate.run import Row
from evalgate.trace import Trace
from tests.repos import ROOT

MODELS = {"config": Config, "run": Row, "trace": Trace, "pack": Pack, "verdict": Verdict, "evidence": EvidenceFile}


def schemas():
    made = {name: msgspec.json.schema(model) for name, model in MODELS.items()}
    lines, definitions = msgspec.json.schema_components([Header, Case])
    made["baseline"] = {"anyOf": lines, "$defs": definitions}
    # One path or name may stand in for a list of them, and a number for an id.
    for table in made["config"]["$defs"].values():
        for key in table["properties"].keys() & LIST_KEYS:
            table["properties"][key] = {"anyOf": [{"type": "string"}, table["properties"][key]]}
    made["run"]["$defs"]["Row"]["properties"]["id"] = {"type": ["string", "number"]}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {ROOT / "evalgate/schemas" / f"{name}.schema.json": to_json(dialect | made[name]) for name in made}


if __name__ == "__main__":
    for path, content in schemas().items():
        write_file(path, content)
