"""`evalgate init`: the config, the first baselines, the workflow and the hook entries. Nothing is overwritten."""

import os
from collections.abc import Mapping, Sequence

import tomlkit

from evalgate.adopt.discover import Found, discover
from evalgate.adopt.harnesses import Harness, recognise
from evalgate.adopt.hooks import with_hooks, write_hooks
from evalgate.adopt.origin import installed_origin, parse_origin
from evalgate.adopt.project import Project
from evalgate.adopt.render import render
from evalgate.adopt.suites import Proposal, Settings, inputs_of
from evalgate.adopt.workflow import write_workflow
from evalgate.config.load import load_config
from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.scores import Scale
from evalgate.files.source import FieldMap, Source
from evalgate.files.write import write_file
from evalgate.gate.load import suite_run
from evalgate.git.repository import Repository
from evalgate.model.run import Run
from evalgate.model.setup import Setup, Step
from evalgate.text import quote_some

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
    existing = _config_file_here(config)
    config_for_hooks = None if folder == "." else f"{folder}/{existing or _CONFIG}"
    # Worked out first, so that a file that cannot be added to stops everything before any write.
    hooks = with_hooks(hooks_file, origin, config_for_hooks)
    project = Project(repository)
    reading = _reading_settings(map, scale)
    found = discover(project, lambda path: suite_run(inputs_of(path, reading)) or Run(), FieldMap(map, scale=scale))
    harnesses = recognise(project, found)
    if existing and not _is_blank_config(existing):
        if command or reading:
            cause = "is there already, and `init` overwrites nothing"
            raise EvalgateError(cause, "Add that to a suite there", existing)
        setup.add(existing, "kept", "the config")
    else:
        if command is not None:
            harnesses = [_own_harness(command, project, harnesses)]
        _write_config(found, Proposal(found, reading, setup).make(harnesses), setup)
        config = load_config(_CONFIG)

    write_workflow(project, harnesses, folder, config, origin, setup)
    write_hooks(hooks_file, hooks, setup)
    _add_next_steps(config, setup)
    return setup


def _config_file_here(config: Config) -> str | None:
    """One in a folder above is another project's."""
    return config.file if config.file and not os.path.dirname(config.file) else None


def _is_blank_config(path: str) -> bool:
    """The config of a try that found nothing is only comments."""
    return Source.of(path).read_text() == render("evalgate.toml", rubrics=[], suites={})


def _reading_settings(field_paths: Mapping[str, str] | None, scale: Scale | None) -> Settings:
    settings: Settings = {}
    if field_paths:
        settings["map"] = dict(field_paths)
    if scale:
        settings["scale"] = list(scale)
    return settings


def _add_next_steps(config: Config, setup: Setup) -> None:
    if not (config.suites or config.rubrics):
        setup.to_do.insert(0, "No eval was found. Run `evalgate init --command` with the command that runs yours.")
    if any(suite.command for suite in config.suites.values()):
        setup.to_do.append("Try it with `evalgate run`.")
    setup.to_do.append("Commit these files, and open a pull request. For the hooks, run `pre-commit install`.")


def _own_harness(command: str, project: Project, recognised: Sequence[Harness]) -> Harness:
    if not command.strip():
        raise EvalgateError("`--command` is empty", "Give the command that runs your evals")
    packages = [package for harness in recognised for package in harness.packages]
    harness = Harness("evals", None, command, packages)
    if not any("EVALGATE_OUTPUT" in text for text in (command, *map(project.text, project.own_files))):
        harness.to_do = "Have the command write its results into the folder `$EVALGATE_OUTPUT`."
    return harness


def _write_config(found: Found, suites: Mapping[str, Settings], setup: Setup) -> None:
    """It is written last of all that it names, so that a second try does whatever the first could not."""
    tables = {name: _as_toml(settings) for name, settings in suites.items()}
    write_file(_CONFIG, render("evalgate.toml", rubrics=found.rubrics, suites=tables).encode())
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
