"""A pytest plugin that keeps only the tests that a rerun asks for.

It is copied into the user's environment, which may have an older Python and no evalgate. It repeats no test: repeats in
one process would share any reply that a module or a wider fixture holds, and so would not be separate trials.
"""

from __future__ import annotations

import json
import os
import re
from typing import Any

import pytest

_VARIABLE = "EVALGATE_PYTEST_CASES"
# pytest-repeat makes `test[1-3]` of `test`, and `test[refund-1-3]` of `test[refund]`.
_REPEAT = re.compile(r"\[\d+-\d+\]$|-\d+-\d+(?=\]$)")


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput"):
        cases_file = config.workerinput.get(_VARIABLE)
    else:
        cases_file = os.environ.pop(_VARIABLE, None)
    if cases_file:
        config.pluginmanager.register(_Selection(cases_file))


class _Selection:
    """While it lasts the variable is unset, so that a pytest which the tests start runs all of its own."""

    def __init__(self, cases_file: str) -> None:
        self.cases_file = cases_file
        with open(cases_file, "rb") as lines:
            self.names = {case.get("name") or case["id"] for case in map(json.loads, lines)}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Tell a worker of xdist."""
        node.workerinput[_VARIABLE] = self.cases_file

    # Last, since other plugins rename tests.
    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        unwanted = {item for item in items if self.names.isdisjoint(_reported_names(item))}
        config.hook.pytest_deselected(items=[item for item in items if item in unwanted])
        items[:] = [item for item in items if item not in unwanted]

    def pytest_unconfigure(self) -> None:
        os.environ[_VARIABLE] = self.cases_file


def _reported_names(item: pytest.Item) -> list[str]:
    """What JUnit XML and DeepEval call a test, with and without the number of its repeat."""
    address, bracket, parameters = item.nodeid.partition("[")
    path, *scopes = address.split("::")
    module = re.sub(r"\.py$", "", path).replace("/", ".")
    *classes, function = [module, *scopes]
    classname = ".".join(filter(None, [item.config.getoption("junitprefix", None), *classes]))
    junit_name = "::".join(filter(None, [classname, function + bracket + parameters]))
    deepeval_name = item.nodeid.split("::")[-1]
    return [junit_name, deepeval_name, _REPEAT.sub("", junit_name), _REPEAT.sub("", deepeval_name)]
