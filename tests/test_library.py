"""The package as a typed library."""

import ast
import inspect
import re
import sys
import typing
from pathlib import Path
from pkgutil import resolve_name

import pytest
from pydantic import BaseModel

import evalgate
from tests.repos import ROOT, shell

FUNCTIONS = [name for name in evalgate.__all__ if name.islower()]

SCRIPT = """
from pathlib import Path

import evalgate
from evalgate import Level, Verdict


def regressed(verdict: Verdict) -> list[str]:
    return [case for suite in verdict.suites for case in suite.regressed]


rows = [{"id": "a", "score": 1}]
verdict = evalgate.compare(rows, [{"id": "a", "score": 0}], deterministic=True)
level: Level = verdict.verdict
alpha: float | None = evalgate.agreement(
    [{"item_id": item, "reviewer_id": who, "score": item} for item in (0, 1) for who in "xy"]
).krippendorff_alpha
means: dict[str, float] = evalgate.evaluate([{"prediction": "a", "reference": "a"}], ["exact"])["means"]
try:
    evalgate.read_run(Path("absent.jsonl"))
except evalgate.EvalgateError as error:
    print(level, regressed(verdict), alpha, means, error.file)
"""
MISTAKES = [
    "evalgate.compare(rows, rows, determinstic=True)",
    'evalgate.run_gate(allow_missing="yes")',
    "evalgate.compare(rows, rows).verdikt",
    "number: int = evalgate.lint_rubrics([]).findings",
    "evalgate.no_such_function()",
]


def test_a_type_checker_and_a_program_see_the_same_names():
    imports = [node for node in ast.walk(ast.parse(inspect.getsource(evalgate))) if isinstance(node, ast.ImportFrom)]
    for_typing = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert sorted(for_typing) == evalgate.__all__
    for name, module in for_typing.items():
        assert getattr(evalgate, name) is getattr(sys.modules[module], name)


def test_the_manual_names_everything_that_is_exported():
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs/library.md").read_text()))))
    assert set(evalgate.__all__) <= named


def test_the_import_paths_that_the_qa_page_shows_work():
    table = (ROOT / "docs/qa.md").read_text().partition("Library function in `evalgate.qa`")[2].partition("\n\n")[0]
    paths = re.findall(r"`(\w+)\.(\w+)`", table)
    assert len(paths) == 7
    assert all(callable(resolve_name(f"evalgate.qa.{module}:{name}")) for module, name in paths)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_names_its_options_and_its_result_is_exported(name):
    signature = inspect.signature(getattr(evalgate, name))
    assert inspect.Parameter.VAR_KEYWORD not in {parameter.kind for parameter in signature.parameters.values()}
    for result in (signature.return_annotation, *typing.get_args(signature.return_annotation)):
        if inspect.isclass(result) and issubclass(result, BaseModel):
            assert getattr(evalgate, result.__name__) is result


def test_a_users_script_passes_strict_mypy_against_the_wheel(release, offline):
    pip = [sys.executable, "-m", "pip"]
    shell(*pip, "wheel", "--no-deps", "-w", "dist", release, **offline)
    shell(sys.executable, "-m", "venv", "--without-pip", "installed")
    shell(*pip, "--python", "installed", "install", "--no-compile", *Path("dist").glob("*.whl"), **offline)
    python = Path("installed/bin/python").absolute()
    Path("script.py").write_text(SCRIPT)
    Path("mistakes.py").write_text("import evalgate\nfrom script import rows\n" + "\n".join(MISTAKES))

    assert shell(python, "script.py").stdout == "block ['a'] 1.0 {'exact': 1.0} absent.jsonl\n"
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "script.py", "mistakes.py"]
    errors = re.findall(r"(?m)^(\S+):(\d+): error", shell(*mypy, check=False).stdout)
    assert errors == [("mistakes.py", str(line)) for line in range(3, 3 + len(MISTAKES))]
