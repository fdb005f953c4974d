"""Where `evalgate run` keeps what a suite's command made, for `gate`, `record` and `baseline` to find."""

import os
import shutil
from urllib.parse import quote as percent_encoded

from evalgate.config.settings import Config
from evalgate.files.write import write_file
from evalgate.git.repository import Repository

_FOLDER = ".evalgate"


def kept_folder(config: Config, suite: str) -> str:
    """Named after the commit, so that one branch's results are never taken for another's."""
    repository = Repository.around(config.path("."))
    commit = repository.resolve("HEAD") if repository else None
    name = percent_encoded(suite, safe="").replace(".", "%2E")
    return config.path(os.path.join(_FOLDER, name, (commit or "results")[:12]))


def forget(config: Config, suite: str) -> None:
    shutil.rmtree(os.path.dirname(kept_folder(config, suite)), ignore_errors=True)


def keep(config: Config, suite: str, results: str) -> str:
    """Move a folder of results into place. They hold the model's replies, so git is told to ignore them."""
    write_file(config.path(os.path.join(_FOLDER, ".gitignore")), b"*\n")
    folder = kept_folder(config, suite)
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    shutil.move(results, f"{folder}.new")
    os.rename(f"{folder}.new", folder)
    return folder
