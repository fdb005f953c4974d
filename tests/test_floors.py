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
DEPTH["labels"] = DEPTH["importers"]


def module_imports():
    """For each module of the package, the others that it imports, also inside a function or for typing alone."""
    paths = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.glob("evalgate/**/*.py")}
    graph = defaultdict(set)
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                names = {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
                graph[module] |= names & paths.keys()
    return graph


def part_of(module):
    # `score` reads labels, while the other importers use its text scorers.
    if module.startswith("evalgate.importers.labels"):
        return "labels"
    return module.split(".")[1]


def test_no_part_imports_a_higher_floor_or_goes_in_a_circle():
    graph = defaultdict(set)
    for module, imported in module_imports().items():
        if not part_of(module).startswith("__"):
            graph[part_of(module)] |= set(map(part_of, imported)) - {part_of(module)}
    assert [(part, other) for part, used in graph.items() for other in used if DEPTH[other] < DEPTH[part]] == []
    assert set(graphlib.TopologicalSorter(graph).static_order()) == set(DEPTH)


def test_no_files_import_each_other_in_a_circle():
    graph = module_imports()
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > len(graph) > 200


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"pydantic", "msgspec", "numpy", "jinja2"}),
        ("hook lint", {"numpy", "jinja2"}),
        ("hook gate", {"numpy", "jinja2", "yaml"}),
    ],
)
def test_quick_commands_load_nothing_heavy(example, arguments, unwanted):
    log = shell(sys.executable, "-X", "importtime", "-m", "evalgate", *arguments.split()).stdout
    loaded = set(re.findall(r"(?m)\| +(\w+)$", log))
    assert ("click" in loaded, loaded & unwanted) == (True, set())
