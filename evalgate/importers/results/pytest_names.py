"""pytest's test names, such as `test_answer[refund-2-3]`, as JUnit XML and DeepEval both carry them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

_PARAMETERS = re.compile(r"(?s)(?P<function>[^\[]*)\[(?P<parameters>.*)\]")
_REPEAT = re.compile(r"(?s)(?:(?P<rest>.*)-)?(?P<number>[0-9]{1,6})-(?P<total>[0-9]{1,6})")
_NUMBERED = re.compile(r"(?P<argument>.*\D)[0-9]{1,9}")
# The arguments of DeepEval's own examples.
_ALWAYS_OBJECTS = ("test_case", "golden")


class TestName(NamedTuple):
    """`unrepeated` is the name without its repeat. `stable` also lacks the parameters that are only a position."""

    unrepeated: str
    stable: str
    positional: bool = False
    repeat: int = 0


def read_names(names: Sequence[str]) -> list[TestName]:
    """Read the names together: one alone cannot tell a repeat or a position from a parameter that looks like one."""
    parameters_by_function = defaultdict(set)
    for name in names:
        if match := _PARAMETERS.fullmatch(name):
            parameters_by_function[match["function"]].add(match["parameters"])
    test_names: dict[str, TestName] = {}
    for function, parameters in parameters_by_function.items():
        test_names |= _names_of_function(function, parameters)
    return [test_names.get(name) or TestName(name, name) for name in names]


def _names_of_function(function: str, parameters: set[str]) -> dict[str, TestName]:
    """Each test of one function, by its name as written."""
    repeats = _split_repeats(parameters)
    positions = _positions({rest for rest, _ in repeats.values()})
    names = {}
    for written, (rest, repeat) in repeats.items():
        kept = "-".join(part for part in rest.split("-") if part not in positions)
        stable = f"{function}[{kept}]" if kept or not written else function
        unrepeated = f"{function}[{rest}]" if rest or not written else function
        names[f"{function}[{written}]"] = TestName(unrepeated, stable, positional=kept != rest, repeat=repeat)
    return names


def _split_repeats(parameters: set[str]) -> dict[str, tuple[str, int]]:
    """Each text without the `-1-3`, `-2-3` or `-3-3` that pytest-repeat ends it in, and with the repeat's number."""
    matches = list(filter(None, map(_REPEAT.fullmatch, parameters)))
    numbers = {int(match["number"]) for match in matches}
    totals = {int(match["total"]) for match in matches}
    count = len(numbers)
    if len(matches) == len(parameters) and count > 1 and totals == {count} and max(numbers) == count:
        return {match[0]: (match["rest"] or "", int(match["number"])) for match in matches}
    return {written: (written, 0) for written in parameters}


def _positions(parameters: set[str]) -> set[str]:
    """The parts that stand for an object, which pytest writes as the argument's name and an index: `case0`, `case1`."""
    parts = {part for written in parameters for part in written.split("-")}
    positions = set()
    for match in filter(None, map(_NUMBERED.fullmatch, parts)):
        argument = match["argument"]
        counts_from_zero = argument.isidentifier() and {f"{argument}0", f"{argument}1"} <= parts
        if argument in _ALWAYS_OBJECTS or counts_from_zero:
            positions.add(match[0])
    return positions
