import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

from evalgate.cli.main import run

ROOT = Path(__file__).parent.parent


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
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT")) or name in ("CI", "NO_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("EVALGATE_DEBUG", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
    monkeypatch.chdir(tmp_path)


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
    folder = Path(os.environ.get("EVALGATE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the reference data is absent")
    return folder


@pytest.fixture(scope="session")
def program():
    """The path of a program that only some tests need. Under EVALGATE_TEST_ALL its absence fails the test."""

    def find(name):
        if path := shutil.which(name):
            return path
        (pytest.fail if os.environ.get("EVALGATE_TEST_ALL") else pytest.skip)(f"{name} is not installed")
        return None

    return find
