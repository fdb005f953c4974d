"""`evalgate init`: the config, the first baselines, the workflow and the hook entries. Nothing is overwritten."""

import os
import posixpath
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
import yaml

from evalgate import __version__
from evalgate.adopt.discover import Found, discover
from evalgate.adopt.harnesses import Harness, recognise
from evalgate.adopt.job import install_lines, needed_secrets
from evalgate.adopt.origin import Origin, installed_origin, parse_origin
from evalgate.adopt.project import Project
from evalgate.adopt.suites import Proposal, Settings, inputs_of, slug
from evalgate.config.load import load_config
from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.scores import Scale
from evalgate.files.source import FieldMap, Source
from evalgate.files.write import write_file
from evalgate.gate.load import suite_run
from evalgate.git.repository import DEFAULT_BRANCHES, Repository
from evalgate.model.run import Run
from evalgate.model.setup import Setup, Step
from evalgate.report.templating import template
from evalgate.text import quote, quote_some

_CONFIG = "evalgate.toml"
_HOOKS = ".pre-commit-config.yaml"


def init_project(
    source: str | None = None,
    *,
    command: str | None = None,
    map: Mapping[str, str] | None = None,
    scale: Scale | None = None,
) -> Setup:
    """Set up the working directory. `source` is `OWNER/REPO@REF`, where the Action and the hooks come from.

    `command` runs the evals, in place of the one for the harness that is recognised.
    """
    origin = parse_origin(source) if source else installed_origin()
    if (repository := Repository.around(".")) is None:
        raise EvalgateError("this folder is not in a git repository", "Run `git init` first")
    folder = os.path.relpath(os.path.realpath("."), repository.root).replace(os.sep, "/")
    hooks_file = os.path.relpath(os.path.join(repository.root, _HOOKS))
    setup = Setup()

    config = load_config()
    own = config.file if config.file and not os.path.dirname(config.file) else None
    # Worked out first, so that a file that cannot be added to stops everything before any write.
    hooks = _with_hooks(hooks_file, origin, None if folder == "." else f"{folder}/{own or _CONFIG}")
    project = Project(repository)
    reading = {key: value for key, value in (("map", dict(map or {})), ("scale", list(scale or ()))) if value}
    found = discover(project, lambda path: suite_run(inputs_of(path, reading)) or Run(), FieldMap(map, scale=scale))
    harnesses = recognise(project, found)
    # The config of a try that found nothing is only comments.
    if own and Source.of(own).read_text() != _render("evalgate.toml", rubrics=[], suites={}):
        if command or reading:
            raise EvalgateError("is there already, and `init` overwrites nothing", "Add that to a suite there", own)
        setup.add(own, "kept", "the config")
    else:
        if command is not None:
            harnesses = [_own_harness(command, project, harnesses)]
        _write_config(found, Proposal(found, reading, setup).make(harnesses), setup)
        config = load_config(_CONFIG)

    _write_workflow(project, harnesses, folder, config, origin, setup)
    if hooks is None:
        setup.add(hooks_file, "kept", "it has the hooks")
    else:
        setup.add(hooks_file, "added to" if os.path.exists(hooks_file) else "wrote", "three hooks")
        write_file(hooks_file, hooks)
    if not (config.suites or config.rubrics):
        setup.to_do.insert(0, "No eval was found. Run `evalgate init --command` with the command that runs yours.")
    if any(suite.command for suite in config.suites.values()):
        setup.to_do.append("Try it with `evalgate run`.")
    setup.to_do.append("Commit these files, and open a pull request. For the hooks, run `pre-commit install`.")
    return setup


def _own_harness(command: str, project: Project, recognised: Sequence[Harness]) -> Harness:
    if not command.strip():
        raise EvalgateError("`--command` is empty", "Give the command that runs your evals")
    packages = [package for harness in recognised for package in harness.packages]
    harness = Harness("evals", None, command, packages)
    if not any("EVALGATE_OUTPUT" in text for text in (command, *map(project.text, project.own_files))):
        harness.to_do = "Have the command write its results into the folder `$EVALGATE_OUTPUT`."
    return harness


def _write_workflow(
    project: Project, harnesses: Sequence[Harness], folder: str, config: Config, origin: Origin | None, setup: Setup
) -> None:
    repository = project.repository
    name = "evalgate" if folder == "." else f"evalgate-{slug(folder)}"
    workflow = os.path.relpath(os.path.join(repository.root, ".github", "workflows", f"{name}.yml"))
    suites = config.suites.values()
    if os.path.exists(workflow):
        setup.add(workflow, "kept", "the workflow")
        return
    if not (suites or config.rubrics or config.qa):
        return
    runs_evals, records = any(suite.command for suite in suites), any(suite.history for suite in suites)
    secrets = needed_secrets(project, harnesses) if runs_evals else []
    text = _render(
        "workflow.yml",
        title=name,
        uses=f"{origin.repository}@{origin.ref}" if origin else f"OWNER/evalgate@v{__version__}",
        folder=folder,
        branch=_default_branch(repository),
        runs_evals=runs_evals,
        records=records,
        python_version_file=runs_evals
        and os.path.exists(".python-version")
        and posixpath.normpath(f"{folder}/.python-version"),
        install=install_lines(project, harnesses) if runs_evals else [],
        secrets=secrets,
    )
    write_file(workflow, text.encode())
    setup.add(workflow, "wrote", "gates each pull request" + (", and records the default branch" if records else ""))
    if origin is None:
        setup.to_do.append(f"In {quote(workflow)}, replace `OWNER` with the account that hosts evalgate.")
    if secrets:
        setup.to_do.append(f"Give the repository the secrets that the workflow passes on: {quote_some(secrets, 20)}.")
    made_in_ci = [
        path for suite in suites if not suite.command for path in suite.result_paths if repository.ignores(path)
    ]
    if made_in_ci:
        setup.to_do.append(f"Git ignores {quote_some(made_in_ci)}: add the step that writes it to the workflow.")


def _default_branch(repository: Repository) -> str:
    """As `origin` has it; or else a branch with such a name, or the only one."""
    if named := repository.git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").decode().strip():
        return named.removeprefix("refs/remotes/origin/")
    for name in DEFAULT_BRANCHES:
        if repository.resolve(f"refs/heads/{name}") or repository.resolve(f"refs/remotes/origin/{name}"):
            return name
    return repository.git("branch", "--show-current").decode().strip() or DEFAULT_BRANCHES[0]


def _write_config(found: Found, suites: Mapping[str, Settings], setup: Setup) -> None:
    """It is written last of all that it names, so that a second try does whatever the first could not."""
    tables = {name: _as_toml(settings) for name, settings in suites.items()}
    write_file(_CONFIG, _render("evalgate.toml", rubrics=found.rubrics, suites=tables).encode())
    summary = f"suites: {quote_some(list(suites)) or 'none'}; rubrics: {quote_some(found.rubrics) or 'none'}"
    setup.steps.insert(0, Step(file=_CONFIG, action="wrote", detail=summary))
    for path, why in found.skipped.items():
        setup.add(path, "skipped", why)


def _as_toml(settings: Settings) -> str:
    table = tomlkit.table()
    for key, value in settings.items():
        if isinstance(value, dict):
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        else:
            is_plain = key == "command" and "'" not in value and value.isprintable()
            table[key] = tomlkit.string(value, literal=True) if is_plain else value
    return table.as_string()


def _with_hooks(path: str, origin: Origin | None, config: str | None) -> bytes | None:
    """The file with our entry put first under `repos:`, as text, so that its comments stay. None if it has it."""
    entry = _render("hooks.yaml", origin=origin, config=config)
    source = Source.of(path)
    text = source.read_text() if os.path.exists(path) else ""
    if "evalgate-gate" in text and (config is None or config in text):
        return None
    text = text.rstrip("\n") + "\n" if text.strip() else "repos:\n"
    key = re.search(r"(?m)^(repos:)[ \t]*(?:\[\s*\])?([ \t]*#.*)?\n", text)
    if key:
        first = re.compile(r"(?m)^([ \t]*)-").search(text, key.end())
        indented = textwrap.indent(entry, first[1] if first else "  ")
        text = f"{text[: key.start()]}repos:{'  ' + key[2].strip() if key[2] else ''}\n{indented}{text[key.end() :]}"
    try:
        added = key and yaml.safe_load(text)["repos"][0] == yaml.safe_load(entry)[0]
    except yaml.YAMLError:
        added = False
    if not added:
        raise source.error("has no `repos:` list that hooks can be added to", "Write `repos:` on a line of its own")
    return source.encode_alike(text) if os.path.exists(path) else text.encode()


def _render(name: str, **values: Any) -> str:
    return template("evalgate.adopt", name).render(**values)
