"""The lint rules. Each carries its own documentation, and a bad and a good example that the tests lint."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from evalgate.errors import EvalgateError, suggest
from evalgate.rubric import checks, repeats
from evalgate.rubric.draft import Draft
from evalgate.rubric.entries import Problem
from evalgate.rubric.finding import Severity
from evalgate.rubric.schemas import schema_problems
from evalgate.rubric.wording.compound import compound
from evalgate.rubric.wording.phrases import unavailable, unscorable
from evalgate.rubric.wording.vague import vague
from evalgate.text import quote

Check = Callable[[Draft], Iterable[Problem]]


class Rule(NamedTuple):
    """The examples are whole rubrics in JSON Lines. Without a check, the runner itself reports the rule."""

    id: str
    severity: Severity
    check: Check | None
    rationale: str
    remedy: str
    bad: str
    good: str


def _worded(find: Callable[[str], str | None], message: str) -> Check:
    """The check of each criterion's text by `find`, which returns the offending words."""

    def check(draft: Draft) -> Iterable[Problem]:
        # A group's text is a heading, which nobody grades.
        for entry in draft.leaves:
            if words := find(entry.criterion.text):
                yield Problem(entry, f"{quote(words)} {message}", words)

    return check


_CITES = '"text": "Cites a source."'
_NAMES = '"text": "Names the refund deadline."'

PARSE = Rule(
    "R000_PARSE",
    "error",
    None,
    "A file that cannot be read can be neither checked nor scored.",
    "Fix the syntax",
    f'{{"id": "a", {_CITES}',
    f'{{"id": "a", {_CITES}}}',
)
SCHEMA = Rule(
    "R000_SCHEMA",
    "error",
    schema_problems,
    "A field is absent or invalid, for scoring or for the format that the file is in.",
    "Correct the field",
    f'{{"id": "a", {_CITES}, "scoring_type": "stars"}}',
    f'{{"id": "a", {_CITES}, "scoring_type": "binary"}}',
)
UNUSED_DISABLE = Rule(
    "R015_UNUSED_DISABLE",
    "warning",
    None,
    "An exemption that is no longer needed would hide the next real finding.",
    "Remove it from `disable`",
    f'{{"id": "a", {_CITES}, "disable": ["R002"]}}',
    '{"id": "a", "text": "The tone is appropriate.", "disable": ["R002"]}',
)
_RULES = (
    PARSE,
    SCHEMA,
    Rule(
        "R001_COMPOUND_CRITERIA",
        "warning",
        _worded(compound, "joins demands that can be met separately"),
        "When an output meets one demand and misses the other, no label is right.",
        "Give each demand a criterion of its own",
        '{"id": "a", "text": "Names the refund deadline and offers a replacement."}',
        '{"id": "a", "text": "Links to the terms and conditions."}',
    ),
    Rule(
        "R002_VAGUE_WORDING",
        "warning",
        _worded(vague, "sets no standard that a grader can observe"),
        "Each grader draws the line for a word of approval in a different place.",
        "Say what the output must contain, or give a limit or an example",
        '{"id": "a", "text": "The length is reasonable."}',
        '{"id": "a", "text": "The reply has at most 120 words."}',
    ),
    Rule(
        "R003_MISSING_EXAMPLES",
        "warning",
        checks.missing_examples,
        "Examples show where the line is. An error in EvalKit rows; a single note when no criterion has any.",
        "Add `examples`, with an output that meets the criterion and one that does not",
        f'{{"id": "a", {_CITES}}}',
        f'{{"id": "a", {_CITES}, "examples": [{{"positive": "See clause 4.", "negative": "Trust me."}}]}}',
    ),
    Rule(
        "R004_MISSING_WEIGHT",
        "error",
        checks.missing_weight,
        "A score needs each criterion's weight. Only a warning for a weight of 0, or when none has one.",
        "Give each criterion a `weight` other than 0",
        f'{{"id": "a", {_CITES}, "weight": 2}}\n{{"id": "b", {_NAMES}}}',
        f'{{"id": "a", {_CITES}, "weight": 2}}\n{{"id": "b", {_NAMES}, "weight": 1}}',
    ),
    Rule(
        "R005_DUPLICATE_ID",
        "error",
        lambda draft: draft.defects["id"],
        "A label could belong to either criterion.",
        "Give each criterion an id of its own",
        f'{{"id": "a", {_CITES}}}\n{{"id": "a", {_NAMES}}}',
        f'{{"id": "a", {_CITES}}}\n{{"id": "b", {_NAMES}}}',
    ),
    Rule(
        "R006_DUPLICATE_TEXT",
        "warning",
        repeats.duplicate_text,
        "The same judgement counts twice within one item or group.",
        "Keep one, and give it the weight of both",
        f'{{"id": "a", {_CITES}}}\n{{"id": "b", {_CITES}}}',
        f'{{"id": "a", {_CITES}, "weight": 2}}',
    ),
    Rule(
        "R007_INCONSISTENT_SEVERITY",
        "warning",
        repeats.inconsistent_severity,
        "One judgement cannot matter both more and less.",
        "Choose one severity",
        f'{{"id": "a", {_CITES}, "severity": "low"}}\n{{"id": "b", {_CITES}, "severity": "high"}}',
        f'{{"id": "a", {_CITES}, "severity": "high"}}',
    ),
    Rule(
        "R008_UNSCORABLE_LANGUAGE",
        "warning",
        _worded(unscorable, "rests on taste or on a state of mind"),
        "Nothing in an output can settle a matter of taste, or show what someone felt or meant.",
        "Name what in the output would give that impression",
        '{"id": "a", "text": "The apology feels sincere."}',
        '{"id": "a", "text": "The apology names what went wrong."}',
    ),
    Rule(
        "R009_UNAVAILABLE_CONTEXT",
        "warning",
        _worded(unavailable, "is something that a grader may not have"),
        "A grader sees the input, the output and the rubric, and has to guess at anything else.",
        "Put the facts in the criterion or in the input",
        '{"id": "a", "text": "The price agrees with our internal pricing sheet."}',
        '{"id": "a", "text": "Gives the price as 40 euros."}',
    ),
    Rule(
        "R010_UNCLEAR_SCORING_BOUNDARY",
        "warning",
        checks.unclear_boundary,
        "Without distinct levels, one grader's 1 is another's 2.",
        "Describe each score in `score_levels`, in words of its own",
        f'{{"id": "a", {_CITES}, "scoring_type": "scale_0_2"}}',
        f'{{"id": "a", {_CITES}, "score_levels": {{"0": "never", "1": "for some claims", "2": "for all"}}}}',
    ),
    Rule(
        "R011_WEIGHT_TOTAL",
        "warning",
        checks.weight_total,
        "Fractions that do not add up to 1 suggest a lost criterion. An error when no weight is positive.",
        "Make them add up to 1, or use whole points",
        f'{{"id": "a", {_CITES}, "weight": 0.5}}\n{{"id": "b", {_NAMES}, "weight": 0.3}}',
        f'{{"id": "a", {_CITES}, "weight": 5}}\n{{"id": "b", {_NAMES}, "weight": 3}}',
    ),
    Rule(
        "R012_NEAR_DUPLICATE",
        "warning",
        repeats.near_duplicate,
        "Two wordings of one judgement count it twice.",
        "Keep one, or say how they differ",
        f'{{"id": "a", {_CITES}}}\n{{"id": "b", "text": "The response should cite sources."}}',
        f'{{"id": "a", {_CITES}}}\n{{"id": "b", "text": "Cites a date."}}',
    ),
    Rule(
        "R013_SCALE_GAP",
        "warning",
        checks.scale_gaps,
        "Graders avoid a score that is not described, or disagree on it. An error for a level outside the scale.",
        "Describe the missing levels, or shorten the scale",
        f'{{"id": "a", {_CITES}, "score_levels": {{"1": "never", "2": "once", "4": "always"}}}}',
        f'{{"id": "a", {_CITES}, "score_levels": {{"1": "never", "2": "once", "3": "always"}}}}',
    ),
    Rule(
        "R014_EVALKIT_FIELDS",
        "info",
        checks.evalkit_fields,
        "These JSON rows score here, but EvalKit would refuse them.",
        "Add them only if EvalKit must read this file too",
        f'{{"id": "a", {_CITES}}}',
        f'{{"criteria": [{{"id": "a", {_CITES}}}]}}',
    ),
    UNUSED_DISABLE,
)
RULES = {rule.id: rule for rule in _RULES}


def rule_id(name: str) -> str:
    """A rule by its id, its number (`R001`) or its name (`compound-criteria`), in any letter case."""
    wanted = name.strip().upper().replace("-", "_")
    choices = [rule.id for rule in _RULES if rule is not PARSE]
    for choice in choices:
        number, _, title = choice.partition("_")
        if wanted in (choice, number, title):
            return choice
    raise EvalgateError(f"{quote(name)} is not a rule that can be disabled", suggest(wanted, choices))
