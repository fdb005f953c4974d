"""The GitHub workflow that `init` writes."""

import os
import posixpath
from collections.abc import Iterator, Sequence

from evalgate import __version__
from evalgate.adopt.harnesses import Harness
from evalgate.adopt.job import install_lines, needed_secrets
from evalgate.adopt.origin import Origin
from evalgate.adopt.project import Project
from evalgate.adopt.render import render
from evalgate.adopt.suites import slug
from evalgate.config.settings import Config
from evalgate.files.write import write_file
from evalgate.git.repository import DEFAULT_BRANCHES, Repository
from evalgate.model.setup import Setup
from evalgate.text import quote, quote_some


def write_workflow(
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
    runs_evals = any(suite.command for suite in suites)
    records = any(suite.history for suite in suites)
    secrets = needed_secrets(project, harnesses) if runs_evals else []
    text = render(
        "workflow.yml",
        title=name,
        uses=f"{origin.repository}@{origin.ref}" if origin else f"OWNER/evalgate@v{__version__}",
        folder=folder,
        branch=_default_branch(repository),
        runs_evals=runs_evals,
        records=records,
        python_version_file=runs_evals and _python_version_file(folder),
        install=install_lines(project, harnesses) if runs_evals else [],
        secrets=secrets,
    )
    write_file(workflow, text.encode())
    setup.add(workflow, "wrote", "gates each pull request" + (", and records the default branch" if records else ""))
    setup.to_do += _left_to_do(workflow, origin, secrets, _ignored_results(config, repository))


def _python_version_file(folder: str) -> str | None:
    """As seen from the repository's root."""
    return posixpath.normpath(f"{folder}/.python-version") if os.path.exists(".python-version") else None


def _ignored_results(config: Config, repository: Repository) -> list[str]:
    """The result files that a job will neither check out nor make with a `command`."""
    paths = [path for suite in config.suites.values() if not suite.command for path in suite.result_paths]
    return [path for path in paths if repository.ignores(path)]


def _left_to_do(workflow: str, origin: Origin | None, secrets: list[str], ignored: list[str]) -> Iterator[str]:
    if origin is None:
        yield f"In {quote(workflow)}, replace `OWNER` with the account that hosts evalgate."
    if secrets:
        yield f"Give the repository the secrets that the workflow passes on: {quote_some(secrets, 20)}."
    if ignored:
        yield f"Git ignores {quote_some(ignored)}: add the step that writes it to the workflow."


def _default_branch(repository: Repository) -> str:
    """As `origin` has it; or else a branch with such a name, or the only one."""
    if named := repository.git("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").decode().strip():
        return named.removeprefix("refs/remotes/origin/")
    for name in DEFAULT_BRANCHES:
        if repository.resolve(f"refs/heads/{name}") or repository.resolve(f"refs/remotes/origin/{name}"):
            return name
    return repository.git("branch", "--show-current").decode().strip() or DEFAULT_BRANCHES[0]
