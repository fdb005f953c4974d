"""Phrases about a verdict that several formats share."""

from evalgate.gate.verdict import Verdict
from evalgate.model.run import tally_of


def headline(verdict: Verdict) -> str:
    counts = {
        "regressed": sum(len(suite.regressed) for suite in verdict.suites),
        "fixed": sum(len(suite.fixed) for suite in verdict.suites),
        "new": sum(len(suite.new) for suite in verdict.suites),
        "edited": sum(len(suite.edited) for suite in verdict.suites),
        "open": sum(len(set(suite.open).difference(suite.regressed)) for suite in verdict.suites),
    }
    told = [f"{number:,} {kind}" for kind, number in counts.items() if number]
    if verdict.suites and not any(suite.evaluated for suite in verdict.suites):
        told.insert(0, "nothing was evaluated")
    return f"evalgate: {verdict.verdict}" + (f" ({', '.join(told)})" if told else "")


def trial_summary(letters: str, score: float | None = None) -> str:
    """`pass`, `fail 0.40`, `crash`, `3/5 pass`."""
    scored = letters.replace("-", "").replace("U", "")
    if not scored:
        return "unscored" if "U" in letters else ""
    if set(scored) == {"E"}:
        return "crash"
    result = f"{scored.count('P')}/{len(scored)} pass" if len(scored) > 1 else "pass" if scored == "P" else "fail"
    return result if score is None else f"{result} ({score:.2f})"


def rerun_summary(base: str, head: str) -> str:
    """`base 6/6, this change 0/6`."""
    tallies = {"base": tally_of(base), "this change": tally_of(head)}
    return ", ".join(
        f"{side} {each.scored - each.failures}/{each.scored}" for side, each in tallies.items() if each.scored
    )
