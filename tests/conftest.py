import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from evalgate.cli.main import run
from tests import repos
from tests.repos import ROOT

REFERENCE_DATA = Path(os.environ.get("EVALGATE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where every program and the reference data are there, no test has a reason to skip."""
    report = yield
    if report.skipped and os.environ.get("EVALGATE_TEST_ALL") and REFERENCE_DATA.is_dir():
        report.outcome, report.longrepr = "failed", f"It was skipped: {report.longrepr}"
    return report


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Every test starts in an empty folder, outside CI, with no git settings but its own."""
    _isolate(monkeypatch)
    monkeypatch.chdir(tmp_path)


def _isolate(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "GITLAB_", "CI_", "PRE_COMMIT")) or name in ("CI", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("EVALGATE_DEBUG", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")


@pytest.fixture
def cli(capfd):
    """Run `evalgate ARGS...` in this process."""

    def call(*arguments):
        capfd.readouterr()
        code = run([str(argument) for argument in arguments])
        return Result(code, *capfd.readouterr())

    return call


@pytest.fixture
def write():
    """Write text, bytes, a list (as JSON Lines) or an object (as JSON), and return the path."""

    def call(name, content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        elif isinstance(content, dict):
            content = json.dumps(content, indent=2)
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return call


@pytest.fixture(scope="session")
def reference_data():
    """Published data sets, which are kept outside the repository."""
    if not REFERENCE_DATA.is_dir():
        pytest.skip("the reference data is absent")
    return REFERENCE_DATA


@pytest.fixture(scope="session")
def program():
    """The path of a program that only some tests need. Under EVALGATE_TEST_ALL its absence fails the test."""

    def find(name):
        return shutil.which(name) or _lacking(name)

    return find


@pytest.fixture
def example():
    """The example project as a repository in the working directory. Returns its one commit."""
    repos.copy_example()
    return repos.commit()


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """This checkout's files as a repository of their own, as users would fetch it."""
    folder = tmp_path_factory.mktemp("release")
    for name in ("pyproject.toml", "README.md", "LICENSE", "requirements.txt", "action.yml", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    shutil.copytree(ROOT / "evalgate", folder / "evalgate", ignore=shutil.ignore_patterns("__pycache__"))
    with pytest.MonkeyPatch.context() as patch:
        _isolate(patch)
        repos.commit(folder)
    return folder


@pytest.fixture(scope="session")
def offline():
    """Variables that make pip and uv install from the wheels that `make test` downloads."""
    wheels = ROOT / ".venv" / "wheels"
    if not wheels.is_dir():
        _lacking("the folder of wheels")
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels)}


@pytest.fixture(scope="session")
def github_openapi():
    """GitHub's own description of its API, where `.ci/run` has fetched it."""
    path = ROOT / ".tools" / "api.github.com.json"
    if not path.is_file() and os.environ.get("EVALGATE_TEST_ALL"):
        _lacking("GitHub's OpenAPI description")
    return json.loads(path.read_bytes()) if path.is_file() else None


def _lacking(what):
    (pytest.fail if os.environ.get("EVALGATE_TEST_ALL") else pytest.skip)(f"{what} is not installed")
