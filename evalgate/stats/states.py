"""The likeliest state of a case at each point of its history: a hidden Markov model, solved by Viterbi's method."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

PASSING, FLAKY, FAILING = 0, 1, 2
# Three rates stand for flaky. To move among them costs little, as it is no news.
_STATES = np.array([PASSING, FLAKY, FLAKY, FLAKY, FAILING])
_FLAKY_PASS_CHANCES = (0.85, 0.5, 0.15)
_CHANGE_CHANCE, _DRIFT_CHANCE = 0.002, 0.004
_LEAST_FLUKE, _MOST_FLUKE = 0.0005, 0.03


def likeliest_states(passes: NDArray[Any], failures: NDArray[Any], flaky_share: float) -> NDArray[Any]:
    """From counts by case and point, the state by case and point.

    `flaky_share` is how much of the suite is plainly flaky. The more that is, the less one odd result means.
    """
    fluke = min(_MOST_FLUKE, _LEAST_FLUKE + flaky_share / 5)
    chances = np.array([1 - fluke, *_FLAKY_PASS_CHANCES, fluke])
    moves = np.where(_STATES[:, None] == _STATES, -math.log(_DRIFT_CHANCE), -math.log(_CHANGE_CHANCE))
    np.fill_diagonal(moves, 0)

    cases, points = passes.shape
    # A cost is minus the logarithm of a chance.
    cost_of_starting_flaky = -math.log(max(flaky_share, _LEAST_FLUKE) / len(_FLAKY_PASS_CHANCES))
    costs = np.tile(np.where(_STATES == FLAKY, cost_of_starting_flaky, 0), (cases, 1))
    came_from = np.empty((points, cases, len(_STATES)), dtype=np.int8)
    for point in range(points):
        if point:
            by_move = costs[:, :, None] + moves
            came_from[point] = by_move.argmin(axis=1)
            costs = by_move.min(axis=1)
        costs -= passes[:, point, None] * np.log(chances) + failures[:, point, None] * np.log1p(-chances)

    path = np.empty((cases, points), dtype=np.int8)
    path[:, -1] = costs.argmin(axis=1)
    for point in range(points - 1, 0, -1):
        path[:, point - 1] = came_from[point, np.arange(cases), path[:, point]]
    states: NDArray[Any] = _STATES[path]
    return states
