"""Where a first run hints at harm that is spread out. A hint proves nothing, so it may be wrong quite often."""

from collections.abc import Iterator
from dataclasses import replace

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


def spreads(noise: Noise, counts_crashes: bool) -> Iterator[Spread]:
    """Whatever the gate would object to without reruns is among them."""
    pack = noise.comparison.severities
    for part, shape in _hinted(noise):
        if samples := [sample for sample in part.samples if sample.id not in pack]:
            yield Spread(replace(part, samples=samples), Measure.of(part, counts_crashes), shape)


def _hinted(noise: Noise) -> Iterator[tuple[Part, Shape]]:
    passes, scores = noise.whole[0], noise.whole[-1]
    varies = p_lower(passes.samples) <= _PASS_RATE or is_large_drop(passes)
    is_beyond_noise = min(noise.p_failures, noise.p_crashes) <= noise.rate
    if noise.p_failures * noise.share("failures") <= _STEADY_CASES or (is_beyond_noise and not varies):
        yield passes, "everywhere"
    if varies:
        yield passes, "where it varies"

    hints = [] if scores is passes else [(scores, noise.p_scores, _MEAN_SCORE)]
    hints += [(part, noise.p_of_part(part), _ALL_PARTS / len(noise.parts)) for part in noise.parts if part.drop > 0]
    hinted = []
    for part, p_value, limit in hints:
        is_objected_to = p_value <= noise.rate or is_large_drop(part)
        if is_objected_to or p_lower(part.samples) <= limit:
            hinted.append((part, is_objected_to))
    hinted.sort(key=lambda hint: (not hint[1], -hint[0].drop * len(hint[0].samples) ** 0.5))
    for part, is_objected_to in hinted[:_MOST_PARTS]:
        yield part, "where it varies"
        if is_objected_to:
            yield part, "everywhere"
