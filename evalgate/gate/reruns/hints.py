"""Where a first run hints at harm that is spread out. A hint proves nothing, so it may be wrong quite often."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from evalgate.gate.noise import Noise, p_lower
from evalgate.gate.parts import Part
from evalgate.gate.reruns.measures import Measure
from evalgate.gate.reruns.spread import Shape, Spread
from evalgate.gate.rules.regressions import is_large_drop

# A thin loss in steady cases is the dearest to settle, so it needs the strongest hint.
_STEADY_CASES = 0.032
_PASS_RATE = 0.065
_MEAN_SCORE = 0.04
_ALL_PARTS = 0.05
_MOST_PARTS = 5


class _Hint(NamedTuple):
    part: Part
    is_objected_to: bool

    @property
    def strength(self) -> float:
        return float(self.part.drop * len(self.part.samples) ** 0.5)


def spreads(noise: Noise, counts_crashes: bool) -> Iterator[Spread]:
    """Whatever the gate would object to without reruns is among them."""
    pack = noise.comparison.severities
    for part, shape in _hinted(noise):
        if samples := [sample for sample in part.samples if sample.id not in pack]:
            yield Spread(replace(part, samples=samples), Measure.of(part, counts_crashes), shape)


def _hinted(noise: Noise) -> Iterator[tuple[Part, Shape]]:
    yield from _in_pass_rate(noise)
    for hint in _strongest_hints(noise):
        yield hint.part, "where it varies"
        if hint.is_objected_to:
            yield hint.part, "everywhere"


def _in_pass_rate(noise: Noise) -> Iterator[tuple[Part, Shape]]:
    passes = noise.whole[0]
    varies = p_lower(passes.samples) <= _PASS_RATE or is_large_drop(passes)
    is_beyond_noise = min(noise.p_failures, noise.p_crashes) <= noise.rate
    if noise.p_failures * noise.share("failures") <= _STEADY_CASES or (is_beyond_noise and not varies):
        yield passes, "everywhere"
    if varies:
        yield passes, "where it varies"


def _strongest_hints(noise: Noise) -> list[_Hint]:
    """In the mean score, and in the parts."""
    passes, scores = noise.whole[0], noise.whole[-1]
    candidates = []
    if scores is not passes:
        candidates.append((scores, noise.p_scores, _MEAN_SCORE))
    for part in noise.parts:
        if part.drop > 0:
            candidates.append((part, noise.p_of_part(part), _ALL_PARTS / len(noise.parts)))
    hints = []
    for part, p_value, limit in candidates:
        is_objected_to = p_value <= noise.rate or is_large_drop(part)
        if is_objected_to or p_lower(part.samples) <= limit:
            hints.append(_Hint(part, is_objected_to))
    hints.sort(key=lambda hint: (not hint.is_objected_to, -hint.strength))
    return hints[:_MOST_PARTS]
