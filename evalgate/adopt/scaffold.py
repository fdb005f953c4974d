"""`evalgate init`: the config, the first baselines, the workflow and the hook entries. Nothing is overwritten."""

import os
import re
import textwrap
from typing import Any

import yaml

from evalgate import __version__
from evalgate.adopt.discover import Found, discover
from evalgate.adopt.origin import Origin, installed_origin, parse_origin
from evalgate.adopt.suites import propose_suites, slug
from evalgate.config.load import load_config
from evalgate.config.settings import Config
from evalgate.errors import EvalgateError
from evalgate.files.source import Source
from evalgate.files.write import write_file
from evalgate.git import Repository
from evalgate.model.setup import Setup, Step
from evalgate.report.templating import template
from evalgate.text import quote, quote_some

_CONFIG = "evalgate.toml"
_HOOKS = ".pre-commit-config.yaml"


def init_project(source: str | None = None) -> Setup:
    """Set up the working directory. `source` is `OWNER/REPO@REF`, where the Action and the hooks come from."""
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
    if own:
        setup.add(own, "kept", "the config")
    else:
        _write_config(discover(), setup)
        config = load_config(_CONFIG)

    _write_workflow(repository, folder, config, origin, setup)
    if hooks is None:
        setup.add(hooks_file, "kept", "it has the hooks")
    else:
        setup.add(hooks_file, "added to" if os.path.exists(hooks_file) else "wrote", "three hooks")
        write_file(hooks_file, hooks)
    if not (config.suites or config.rubrics):
        setup.to_do.insert(0, f"No rubric, trace or result file was found. Add a suite to `{_CONFIG}`.")
    setup.to_do.append("Run `pre-commit install`, commit these files, and open a pull request.")
    return setup


def _write_workflow(repository: Repository, folder: str, config: Config, origin: Origin | None, setup: Setup) -> None:
    name = "evalgate" if folder == "." else f"evalgate-{slug(folder)}"
    workflow = os.path.relpath(os.path.join(repository.root, ".github", "workflows", f"{name}.yml"))
    if os.path.exists(workflow):
        setup.add(workflow, "kept", "the workflow")
        return
    uses = f"{origin.repository}@{origin.ref}" if origin else f"OWNER/evalgate@v{__version__}"
    write_file(workflow, _render("workflow.yml", title=name, uses=uses, folder=folder).encode())
    setup.add(workflow, "wrote", "gates each pull request")
    if origin is None:
        setup.to_do.append(f"In {quote(workflow)}, replace `OWNER` with the account that hosts evalgate.")
    results = [path for suite in config.suites.values() for path in suite.result_paths]
    made_in_ci = [path for path in results if repository.ignores(path)]
    if made_in_ci:
        setup.to_do.append(f"Git ignores {quote_some(made_in_ci)}: add the step that writes it to the workflow.")


def _write_config(found: Found, setup: Setup) -> None:
    suites = propose_suites(found, setup)
    write_file(_CONFIG, _render("evalgate.toml", rubrics=found.rubrics, suites=suites).encode())
    summary = f"suites: {quote_some(list(suites)) or 'none'}; rubrics: {quote_some(found.rubrics) or 'none'}"
    setup.steps.insert(0, Step(file=_CONFIG, action="wrote", detail=summary))
    for path, why in found.skipped.items():
        setup.add(path, "skipped", why)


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
