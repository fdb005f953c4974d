"""Which part may import which, as docs/architecture.md says."""

import ast
import graphlib
import re
import sys
from collections import defaultdict

import pytest

from tests.repos import ROOT, shell

TABLE = (ROOT / "docs/architecture.md").read_text().partition("| Floor | Parts |")[2].partition("\n\n")[0]
DEPTH = {part: depth for depth, row in enumerate(TABLE.splitlines()) for part in re.findall(r"`(\w+)/?`(?!\))", row)}


def imports():
    found = defaultdict(set)
    for path in ROOT.glob("evalgate/**/*.py"):
        part = path.relative_to(ROOT / "evalgate").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom | ast.Import) and not part.startswith("__"):
                names = [".".join(filter(None, [getattr(node, "module", None), alias.name])) for alias in node.names]
                found[part] |= {name.split(".")[1] for name in names if name.startswith("evalgate.")}
    return {part: used - {part, "__version__"} for part, used in found.items()}


def test_no_part_imports_a_higher_floor_or_goes_in_a_circle():
    graph = imports()
    assert [(part, other) for part, used in graph.items() for other in used if DEPTH[other] < DEPTH[part]] == []
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(DEPTH)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [("--help", {"msgspec", "numpy", "jinja2"}), ("hook lint", {"numpy", "jinja2"}), ("hook gate", {"jinja2", "yaml"})],
)
def test_quick_commands_load_nothing_heavy(example, arguments, unwanted):
    log = shell(sys.executable, "-X", "importtime", "-m", "evalgate", *arguments.split()).stdout
    loaded = set(re.findall(r"(?m)\| +(\w+)$", log))
    assert ("click" in loaded, loaded & unwanted) == (True, set())
