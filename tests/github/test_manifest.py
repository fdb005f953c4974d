"""The YAML that ships: the Action, its workflows, and what the docs offer."""

import re
import tomllib

import pytest
import yaml

from evalgate.github.action import Inputs
from tests.repos import ROOT, shell

TEXT = (ROOT / "action.yml").read_text()
ACTION = yaml.safe_load(TEXT)
WORKFLOWS = sorted([*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/workflows/*.yml")])


def test_every_input_is_declared_used_and_passed_through_the_environment():
    assert set(re.findall(r"inputs\.([\w-]+)", TEXT)) == set(ACTION["inputs"])
    steps = ACTION["runs"]["steps"]
    assert not [step for step in steps if "${{" in step["run"] or "uses" in step]
    assert {f"EVALGATE_{name.upper()}" for name in Inputs._fields} <= set(steps[-1]["env"])
    assert "inputs.token" not in str(steps[0])


def test_the_docs_offer_exactly_the_real_inputs_and_outputs():
    page = (ROOT / "docs/action.md").read_text()
    for heading in ("inputs", "outputs"):
        section = page.partition(f"## {heading.title()}\n")[2].partition("\n## ")[0]
        assert set(re.findall(r"(?m)^\| `([\w-]+)`", section)) == set(ACTION[heading])


@pytest.mark.parametrize("path", WORKFLOWS, ids=lambda path: path.name)
def test_workflows_pass_only_real_inputs(path):
    steps = [step for job in yaml.safe_load(path.read_text())["jobs"].values() for step in job["steps"]]
    ours = [step for step in steps if step.get("uses", "").startswith(("./", "OWNER/"))]
    assert ours
    assert {name for step in ours for name in step.get("with", {})} <= set(ACTION["inputs"])


def test_every_dependency_is_pinned():
    pinned = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "requirements.txt").read_text()))
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert {re.match(r"[\w-]+", name)[0] for name in wanted} | {"flit-core"} <= set(pinned)


def test_schemas_and_zizmor(program, write):
    checker = program("check-jsonschema")
    shell(checker, "--builtin-schema", "vendor.github-actions", ROOT / "action.yml")
    shell(checker, "--builtin-schema", "vendor.github-workflows", *WORKFLOWS)
    # As a user would fill the placeholder in.
    filled = [
        write(f".github/workflows/{path.name}", path.read_text().replace("evalgate@v0.1.0", f"evalgate@{'a' * 40}"))
        for path in WORKFLOWS
    ]
    assert "No findings" in shell(program("zizmor"), "--offline", ROOT / "action.yml", *filled).stdout


def test_actionlint_and_shellcheck(program, write):
    scripts = [write(f"{step['id']}.sh", step["run"]) for step in ACTION["runs"]["steps"]]
    assert shell(program("shellcheck"), "--shell=bash", *scripts).stdout == ""
    assert shell(program("actionlint"), *WORKFLOWS, cwd=ROOT).stdout == ""


def test_the_action_installs_the_uv_that_is_tested():
    assert (
        re.search(r"uv==\S+", ACTION["runs"]["steps"][0]["run"])[0]
        in (ROOT / "requirements-dev.txt").read_text().split()
    )
