"""Recognising a project's harness, and the command that runs it for evalgate."""

import os
import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from evalgate.adopt.discover import Found
from evalgate.adopt.project import Project
from evalgate.errors import EvalgateError
from evalgate.files.records import read_document
from evalgate.files.source import Source
from evalgate.text import quote

_OUTPUT = '"$EVALGATE_OUTPUT"'
_TEST_FILES = ("test_*.py", "*_test.py")
# What marks a test as an eval, where there are other tests too.
_CALLS_A_MODEL = re.compile(r"(?m)^\s*(?:from|import) (?:openai|anthropic|litellm|langchain\w*|pydantic_ai|evalgate)\b")
_LM_EVAL_CALL = re.compile(r"\blm[_-]eval (?:run )?(--[^\n|;&#]*--[^\n|;&#]*)")


@dataclass
class Harness:
    """`tool` is the format of its results. `packages` are what the command needs installed."""

    name: str
    tool: str | None
    command: str
    packages: list[str] = field(default_factory=list)
    to_do: str | None = None


def recognise(project: Project, found: Found) -> list[Harness]:
    """Plain pytest comes last: most projects have tests, and they are its evals only if nothing else is."""
    harnesses = [harness for look in _RECOGNISERS for harness in look(project, found)]
    return harnesses or list(_pytest(project, found))


def _importing(project: Project, package: str, *names: str) -> list[str]:
    imports = re.compile(rf"(?m)^\s*(?:from|import) {package}\b")
    return [path for path in project.named(*names or ["*.py"]) if imports.search(project.text(path))]


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _inspect(project: Project, found: Found) -> Iterator[Harness]:
    """A suite for each task, since the samples of two tasks may share their ids."""
    logged = [run.model for run in found.runs.values() if run.tool == "inspect" and run.model]
    configured = re.findall(r"""(?m)^(?:export )?INSPECT_EVAL_MODEL=["']?([^\s"']+)""", project.text(".env"))
    for path in _importing(project, "inspect_ai"):
        text = project.text(path)
        tasks = re.findall(r"(?m)^@(?:inspect_ai\.)?task\b(?:\([^)]*\))?\s+def (\w+)", text)
        # Group 1 is the name of the task's model, if that is written out.
        sets_model = re.search(r"""\bTask\((?:(?!\n\S).)*?\bmodel\s*=\s*(?:["']([^"']+))?""", text, re.DOTALL)
        model = sets_model[1] if sets_model else next(iter(configured + logged), None)
        for task in tasks:
            words = ["inspect", "eval", f"{path}@{task}" if len(tasks) > 1 else path, "--no-fail-on-error"]
            if model and not sets_model:
                words += ["--model", model]
            harness = Harness(task, "inspect", f"{shlex.join(words)} --log-dir {_OUTPUT}", ["inspect-ai"])
            harness.packages += [sdk for sdk in ("openai", "anthropic") if model and model.startswith(f"{sdk}/")]
            if not (sets_model or model):
                harness.to_do = f"The task {quote(task)} names no model: add `--model` to its `command`."
            yield harness


def _promptfoo(project: Project, found: Found) -> Iterator[Harness]:
    for path in project.named("promptfooconfig*.*"):
        chosen = '--filter-pattern "$EVALGATE_PATTERN" --repeat "$EVALGATE_TRIALS"'
        command = f'npx --yes promptfoo eval -c {shlex.quote(path)} {chosen} -o "$EVALGATE_OUTPUT/results.json"'
        yield Harness(os.path.basename(os.path.dirname(path)) or "promptfoo", "promptfoo", command)


def _deepeval(project: Project, found: Found) -> Iterator[Harness]:
    for path in _importing(project, "deepeval", *_TEST_FILES):
        command = f"DEEPEVAL_RESULTS_FOLDER={_OUTPUT} deepeval test run {shlex.quote(path)}"
        yield Harness(_stem(path).removeprefix("test_"), "deepeval", command, ["deepeval"])


def _pydantic_evals(project: Project, found: Found) -> Iterator[Harness]:
    tests = project.named(*_TEST_FILES)
    for path in _importing(project, "pydantic_evals"):
        text = project.text(path)
        if re.search(r"\.evaluate(_sync)?\(", text) and path not in tests:
            harness = Harness(_stem(path), "pydantic-evals", f"python {shlex.quote(path)}", ["pydantic-evals"])
            if "EVALGATE_OUTPUT" not in text:
                harness.to_do = f"Have {quote(path)} save its report, with the three lines in docs/harnesses.md."
            yield harness


def _lm_eval(project: Project, found: Found) -> Iterator[Harness]:
    """It has no file of its own, so its options come from a script that calls it, or else from its last results."""
    options = _lm_eval_options_in_scripts(project) or _lm_eval_options_in_results(project)
    for task in re.split("[, ]+", options.pop("--tasks", "")):
        if task:
            words = ["lm_eval", *(word for pair in options.items() for word in pair if word), "--tasks", task]
            yield Harness(task, "lm-eval", f"{shlex.join(words)} --log_samples --output_path {_OUTPUT}", ["lm-eval"])


def _lm_eval_options_in_scripts(project: Project) -> dict[str, str]:
    for path in project.named("*.sh", "Makefile", "justfile", "*.yml", "*.yaml", "README*"):
        call = _LM_EVAL_CALL.search(project.text(path).replace("\\\n", " "))
        if call and "--tasks" in call[1] and "$" not in call[1]:
            pairs = re.findall(r"(--[\w-]+)[= ]*((?:(?! --).)*)", call[1] + " ")
            options = {name: value.strip().strip("\"'") for name, value in pairs}
            return {name: value for name, value in options.items() if not re.match("--(log|output|use).", name)}
    return {}


def _lm_eval_options_in_results(project: Project) -> dict[str, str]:
    for path in sorted((path for path in project.files if _stem(path).startswith("results")), reverse=True):
        with suppress(EvalgateError, KeyError, TypeError):
            document = read_document(Source.of(path))
            config = document["config"]
            arguments = config["model_args"]
            if isinstance(arguments, dict):
                arguments = ",".join(f"{key}={value}" for key, value in arguments.items())
            options = {"--model": config["model"], "--model_args": arguments, "--limit": config.get("limit")}
            options["--tasks"] = ",".join(document["configs"])
            return {
                name: f"{value:g}" if isinstance(value, float) else str(value)
                for name, value in options.items()
                if value
            }
    return {}


def _pytest(project: Project, found: Found) -> Iterator[Harness]:
    tests = project.named(*_TEST_FILES)
    evals = [path for path in tests if "eval" in path.lower() or _CALLS_A_MODEL.search(project.text(path))]
    has_other_results = found.rubrics or found.sources or any(run.tool != "junit" for run in found.runs.values())
    if evals or (tests and not has_other_results):
        # With `-m`, the project's own modules can be imported without installing it.
        words = shlex.join(["python", "-m", "pytest", *_pytest_targets(evals, tests)])
        yield Harness("evals", "junit", f'{words} --junitxml "$EVALGATE_OUTPUT/junit.xml"', ["pytest"])


def _pytest_targets(evals: list[str], tests: list[str]) -> list[str]:
    """A folder stands for its evals, unless it is the top one or has other tests too."""
    mixed_folders = {os.path.dirname(path) for path in set(tests) - set(evals)}
    targets = set()
    for path in evals:
        folder = os.path.dirname(path)
        targets.add(folder if folder and folder not in mixed_folders else path)
    return sorted(targets)


_RECOGNISERS: tuple[Callable[[Project, Found], Iterator[Harness]], ...] = (
    _inspect,
    _promptfoo,
    _deepeval,
    _pydantic_evals,
    _lm_eval,
)
