"""What a job needs before it can run the project's evals: packages, and secrets."""

import re
import shlex
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from evalgate.adopt.harnesses import Harness
from evalgate.adopt.project import Project

_FOR_EVALS = ("dev", "test", "tests", "testing", "eval", "evals")
_CODE = ("*.py", "*.js", "*.mjs", "*.ts", "promptfooconfig*")
_SECRET = r"([A-Z][A-Z0-9_]*_(?:KEY|TOKEN|SECRET))\b"
_READ_SECRET = re.compile(rf"""(?:environ(?:\.get\(|\[)|getenv\(|env\.|env\[)\s*["']?{_SECRET}""")
# A provider is known by its package, or by the prefix of a model's name.
_PROVIDER_KEYS = {
    r"openai|deepeval\.metrics": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    r"google\.genai|google-gla|google(?=[:/]gemini)": "GOOGLE_API_KEY",
    "mistral(?:ai)?": "MISTRAL_API_KEY",
    "groq": "GROQ_API_KEY",
    "openrouter": "OPENROUTER_API_KEY",
    "together": "TOGETHER_API_KEY",
}


def install_lines(project: Project, harnesses: Sequence[Harness]) -> list[str]:
    """Shell lines that install the project, and any harness that it does not list."""
    files = set(project.own_files)
    python = _python_lines(project, files)
    listed = "".join(map(project.text, project.named("requirements*.txt", "pyproject.toml", "setup.*")))
    wanted = {package for harness in harnesses for package in harness.packages}
    if unlisted := sorted(package for package in wanted if package not in listed.lower().replace("_", "-")):
        python.append(shlex.join(["pip", "install", *unlisted]))
    lines = []
    if python or any("python" in harness.command for harness in harnesses):
        lines += ['python3 -m venv "$RUNNER_TEMP/venv"', '. "$RUNNER_TEMP/venv/bin/activate"']
        lines += ['echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"', *python]
    for lock, line in (
        ("package-lock.json", "npm ci"),
        ("pnpm-lock.yaml", "npx --yes pnpm install"),
        ("package.json", "npm install"),
    ):
        if lock in files:
            return [*lines, line]
    return lines


def _python_lines(project: Project, files: set[str]) -> list[str]:
    if "uv.lock" in files:
        return ["pip install uv", "uv sync --active --inexact --frozen --all-groups"]
    if "poetry.lock" in files:
        return ["pipx run poetry install --all-groups"]
    return _requirements_lines(files) + _pyproject_lines(project, files)


def _requirements_lines(files: set[str]) -> list[str]:
    names = ["requirements.txt"]
    for kind in _FOR_EVALS:
        names += [f"requirements-{kind}.txt", f"{kind}-requirements.txt"]
    names.append("evals/requirements.txt")
    return [f"pip install -r {name}" for name in names if name in files]


def _pyproject_lines(project: Project, files: set[str]) -> list[str]:
    lines = []
    document: dict[str, Any] = {}
    with suppress(ValueError):
        document = tomllib.loads(project.text("pyproject.toml"))
    declared = document.get("project", {})
    extras = [name for name in _FOR_EVALS if name in declared.get("optional-dependencies", ())]
    if "build-system" in document or "setup.py" in files:
        lines.append(shlex.join(["pip", "install", "-e", f".[{','.join(extras)}]" if extras else "."]))
    elif declared:
        # It is an application, which may not be installable as a package.
        lines += ["pip install uv", "uv pip install -r pyproject.toml" + "".join(f" --extra {name}" for name in extras)]
    if groups := [name for name in _FOR_EVALS if name in document.get("dependency-groups", ())]:
        lines += ["pip install --upgrade pip", "pip install" + "".join(f" --group {name}" for name in groups)]
    return lines


def needed_secrets(project: Project, harnesses: Sequence[Harness]) -> list[str]:
    """The variables that the code reads a key from, and those of the providers that it names."""
    text = "\n".join([*map(project.text, project.named(*_CODE)), *(harness.command for harness in harnesses)])
    names = set(_READ_SECRET.findall(text))
    for provider, name in _PROVIDER_KEYS.items():
        if re.search(
            rf"""(?m)^\s*(?:from|import) (?:langchain_)?(?:{provider})\b|["' =\[,](?:{provider})[:/][a-z]""", text
        ):
            names.add(name)
    for example in project.named(".env.example", ".env.sample", ".env.template"):
        names.update(re.findall(rf"(?m)^(?:export )?{_SECRET}", project.text(example)))
    # GitHub keeps that prefix for itself.
    return sorted(name for name in names if not name.startswith("GITHUB_"))
