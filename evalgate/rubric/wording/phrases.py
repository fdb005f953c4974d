"""Phrases that are nearly always wrong in a criterion, because no output can settle them.

The lists are short on purpose. A word such as `genuine` or `internal` is more often a criterion's topic than its
judgement, so each phrase includes the words that make it the judgement.
"""

import re

from evalgate.rubric.wording.grammar import is_reported, sentences

_SOMEONE = r"(?:(?:user|reader|customer|guest|student|listener|viewer|grader|reviewer)s?|audience|people|you)"
_TASTE = (
    r"(?:beautiful|elegant|delightful|charming|lovely|gorgeous|stunning|impressive|amazing|awesome|brilliant|magical"
    r"|captivating|inspiring|memorable|enjoyable|pleasing|heartfelt|boring)"
)
_UNSCORABLE = (
    # Taste.
    rf"(?:is|are|be|looks?|sounds?) (?:very |\w+ly )?{_TASTE}",
    r"a (?:joy|pleasure) to \w+|wow factor|gut feeling",
    # An impression.
    r"feels (?:right|natural|sincere|genuine|authentic|human|warm|fresh|polished|like)",
    # What it does to someone.
    rf"{_SOMEONE} (?:would|will) (?:love|like|enjoy|feel|remember|be (?:happy|pleased|satisfied|impressed))",
    rf"(?:makes?|leaves?) (?:the )?{_SOMEONE} (?:feel|feeling|happy|smile|laugh|satisfied)",
    rf"(?:delights|impresses|charms|captivates|resonates with) (?:the )?{_SOMEONE}",
    # What its author had in mind.
    r"(?:truly|genuinely|sincerely|secretly) (?:understand|believe|care|want|hope|mean|intend)s?",
)

_COMPARED_WITH = (
    r"(?:match(?:es)?|follows?|(?:agrees?|consistent|compl(?:y|ies)|aligns?) with|conforms? to|according to|as in)"
)
_OUT_OF_SIGHT = (
    r"(?:(?:internal|hidden|confidential|unpublished|our|company's) \w+|database|spreadsheet|dashboard|wiki)"
)
_UNAVAILABLE = (
    # A source that the grader is not shown.
    rf"{_COMPARED_WITH} (?:[\w']+ ){{0,5}}?{_OUT_OF_SIGHT}",
    r"in (?:the|our) (?:crm|intranet|(?:production|billing|customer) database)|on file(?=\.|$)",
    # What was said somewhere else.
    r"(?:agreed|decided|discussed) (?:offline|verbally|(?:in|on|at) (?:the|our) (?:\w+ )?(?:meeting|call))",
    r"what (?:we|the team) (?:agreed|decided|discussed)|had in mind",
    r"(?:yesterday|last (?:week|month|quarter))'s (?:meeting|call|session|conversation)",
    # What happened afterwards.
    r"went on to|turn(?:s|ed) out to be",
)
# A criterion that says where its source is has made it available.
_SUPPLIED = re.compile(r"(?i)\b(?:provided|supplied|attached|retrieved|above|prompt|input|context)\b")


def _any_of(phrases: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"(?i)\b(?:{'|'.join(phrases)})\b")


_UNSCORABLE_PHRASE = _any_of(_UNSCORABLE)
_UNAVAILABLE_PHRASE = _any_of(_UNAVAILABLE)


def unscorable(text: str) -> str | None:
    """Words of taste, of an impression or of a state of mind."""
    return _in_judgement(_UNSCORABLE_PHRASE, text)


def unavailable(text: str) -> str | None:
    """Words for a source, a past event or a later outcome that the grader would need and is not shown."""
    phrase = _in_judgement(_UNAVAILABLE_PHRASE, text)
    return None if phrase and _SUPPLIED.search(text) else phrase


def _in_judgement(phrase: re.Pattern[str], text: str) -> str | None:
    """The phrase, if the criterion judges by it, and does not just have the answer speak of it."""
    sentence = sentences(text)[0]
    match = phrase.search(sentence)
    if match is None or is_reported(sentence, match.start()):
        return None
    return match[0]
