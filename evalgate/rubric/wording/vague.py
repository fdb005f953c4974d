"""Criteria whose judgement rests on a word of approval, with little else that a grader could observe."""

import re
from collections.abc import Iterator

from evalgate.rubric.wording.grammar import (
    FILLER,
    PREAMBLE,
    QUALITIES,
    follows_saying,
    in_subclause,
    sentences,
    tokens,
    word_set,
)

# Each also stands for its adverb.
_APPROVING = word_set(
    """appropriate inappropriate adequate inadequate sufficient effective proper decent nice poor thorough bad good
    great ok okay excellent useful helpful solid strong weak neat tidy polished robust meaningful valuable optimal ideal
    timely enough readable comprehensive insightful competent sound rigorous graceful efficient careful thoughtful smart
    wise smooth sloppy judicious prudent substantial substantive respectable passable worthwhile optimized optimised
    over-engineered maintainable idiomatic intuitive usable presentable serviceable constructive tactful skilful well
    reasonable reasonably suitable suitably acceptable acceptably sensible sensibly responsible responsibly satisfactory
    satisfactorily quality excessive overdo overdoes overboard needless undue workable intelligent seamless sane
    proportionate manageable messy clunky awkward user-friendly high-quality low-quality top-notch etc"""
)
# These have a plain meaning before a noun (`clear liquids`), and approve only as the last word.
_APPROVING_AT_THE_END = word_set(
    """better fine clean clear balanced professional relevant engaging natural detailed concise fair practical reliable
    scalable performant informative understandable realistic alright fitting flows"""
)
_VAGUE_PHRASE = re.compile(
    r"(?i)\b(?:"
    r"(?:as|where|when|whenever|if|than) (?:is )?(?:appropriate|needed|necessary|expected|warranted|relevant|possible)"
    r"|(?:meets?|of|to) (?:an? |the )?(?:\w+ )?(?:standards?|expectations|bar|degree|extent)"
    r"|the right (?:amount|level|length|balance|approach|depth|tone|way|things?)|(?:about|just) right"
    r"|(?:important|key|main|relevant|necessary|unnecessary|essential|major|obvious) "
    r"(?:point|detail|thing|aspect|part|issue|problem|mistake)s?"
    r"|(?:too|overly|easy to) \w+|well-\w+(?:ed|en)"
    r"|best practices?|(?:makes?|common) sense|adds? value|fit for purpose|to a minimum|and so (?:on|forth)"
    r")\b"
)
_WORD = re.compile(r"[\w-]+")
# A number, a quotation or an example gives a vague word its standard.
_STANDARD = re.compile(r"(?i)[\d:(\"“`]|\b(?:such as|e\.g|i\.e|for example|including|by|meaning|defined|namely)\b")
_UNSPECIFIC = (FILLER | QUALITIES | _APPROVING | _APPROVING_AT_THE_END) | word_set(
    """overall very user users customer question request task text content information manner provides provide gives
    give uses use offers shows includes makes handles given not isn't all at as language explanation suggestions way
    audience some take takes doesn't number steps goes into keeps judgment amount level detail details approach ,"""
)
_TOPIC_STARTS = word_set("to about against for is are has will")
_ENDS_THE_JUDGEMENT = re.compile(r"[ .?]*$| (?:for|enough|overall)\b")
_ENDS_IN_TO_BE = re.compile(r"(?i)\b(?:is|are|be|looks?) (?:\w+ly )?$")
# With more specific words than these, a criterion says what to look for.
_FEW_WORDS = 3
_FEW_WORDS_BEFORE_A_VERDICT = 6


def vague(text: str) -> str | None:
    """The word or phrase of approval that carries the judgement."""
    sentence, *others = sentences(text)
    if others or _STANDARD.search(PREAMBLE.sub("", text)):
        return None
    match = next(_approvals(sentence), None)
    if match is None or _is_the_topic(sentence, match.start()):
        return None
    before, after = sentence[: match.start()], sentence[match.end() :]
    return match[0] if _carries_the_judgement(before, after) else None


def _approvals(sentence: str) -> Iterator[re.Match[str]]:
    """The vague phrases of a sentence, and then its vague words."""
    yield from _VAGUE_PHRASE.finditer(sentence)
    previous = ""
    for match in _WORD.finditer(sentence):
        word = match[0].lower()
        forms = {word, word.removesuffix("ly")}
        is_last = _ENDS_THE_JUDGEMENT.match(sentence, match.end())
        approves = forms & _APPROVING or (is_last and forms & _APPROVING_AT_THE_END)
        # After `as` a word compares or adds, as in `as good as` and `as well`.
        if approves and previous != "as":
            yield match
        previous = word


def _is_the_topic(sentence: str, position: int) -> bool:
    """`Advises eating well` tells the user how to eat, while `Explains it well` judges the answer."""
    if in_subclause(sentence, position):
        return True
    has_topic = any(word in _TOPIC_STARTS or word.endswith("ing") for word in tokens(sentence[:position]))
    return has_topic and follows_saying(sentence, position)


def _carries_the_judgement(before: str, after: str) -> bool:
    """Whether the words around a word of approval leave the grader with only that to go by."""
    specific_words = sum(word not in _UNSPECIFIC for word in tokens(before + after))
    if not _ENDS_THE_JUDGEMENT.match(after):
        return specific_words <= _FEW_WORDS
    # `The error handling in the upload path is good` says where to look, but still not what for.
    return specific_words <= _FEW_WORDS_BEFORE_A_VERDICT or bool(_ENDS_IN_TO_BE.search(before))
