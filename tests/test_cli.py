"""The command line's frame."""

import pytest

from tests.test_docs import commands


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_the_list_of_commands_quotes_each_commands_own_help(cli, path):
    summary = cli(*path, "--help").out.split("\n\n")[1].strip()
    assert summary[:45] in cli(*path[:-1], "--help").out


def test_an_unknown_command_is_a_usage_error(cli):
    result = cli("qa", "agrement")
    assert (result.code, "No such command" in result.err) == (2, True)
