"""Criteria that make several demands: in two sentences, or with two predicates, clauses, objects or qualities."""

import re

from evalgate.rubric.wording.grammar import (
    BRIEF_CHARS,
    QUALITIES,
    is_reported,
    main_clause,
    sentences,
    tokens,
    verb_form,
)
from evalgate.rubric.wording.joins import joins, starts_a_demand

# `Besides listing the causes, ...`, `Neither guesses nor ...` and `not only ... but also`.
_ANNOUNCES_TWO = re.compile(
    r"(?i)^((?:besides|in addition to|as well as|apart from|on top of|along with) \w+ing|neither \w+s)\b"
    r"|\bnot only\b.*\b(but(?: it)?(?: also)? \w+)"
)
# `Also, it ...`, `The reply also ...`, `Does the reply ...` and `It must ...`.
_ANOTHER_DEMAND = re.compile(
    r"(?i)(?:additionally|in addition|also|furthermore|moreover|plus|second(?:ly)?)\b,? (?:it|the \w+|\w+(?<!ing)) \w+"
    r"|(?:the )?\w+ (?:(?:must|should) )?also (?!be\b)\w+"
    r"|(?:does|is|are|do) (?:the|it|they) \w+"
    r"|(?:it|the (?:response|answer|reply|output)) (?:must|should) \w+"
)
# `Includes a subject line and a greeting.` After a preposition, both things may be its objects.
_TWO_OBJECTS = re.compile(
    r"(?i)\b(?:includ|contain|ha[sv]|provid|giv|nam|list|stat|mention|report|show|return|cit)e?s? (?:both|an?|the|\d+) "
    r"(?:(?!between|with |of |about |to )[\w'-]+,? ){1,6}(and (?:an?|the|at least|no|how|when|\d+) [\w-]+)"
)
# `... followed by a summary`, and `..., and the date too`.
_ADDED_OBJECT = re.compile(
    r"(?i)(?<= )(?:(?:\+|followed by|as well as) (?:an?|the)|(?:along|together) with an?) \w+"
    r"|(?<=, )and .{5,60} (?:too|as well)(?=\.?$)"
)
# Before a noun, as in `a clear and concise summary`, a pair of qualities is a figure of speech.
_LIST_OF_WORDS = re.compile(
    r"(?i)\b[a-z]+(?:, (?:well[- ])?[a-z]+)*,? (?:and|as well as) (?:the |[a-z]+ly |well[- ])?[a-z]+\b"
    r"(?=\s*(?:$|[.,;?]|(?:as well|and|are|in|to|of|for|with|throughout)\b))"
)
# Further into a sentence, a list is detail and no longer the demand.
_OPENING_CHARS = 100


def compound(text: str) -> str | None:
    """The words at which a second demand starts."""
    for find in (_announced, _in_later_sentence, _after_conjunction, _second_object, _several_qualities):
        if words := find(text):
            return words
    return None


def _announced(text: str) -> str | None:
    match = _ANNOUNCES_TWO.search(main_clause(sentences(text)[0]))
    return match and (match[1] or match[2])


def _in_later_sentence(text: str) -> str | None:
    first, *later = sentences(text)
    # `Step 1.` numbers a demand, and makes none.
    if sum(word.isalpha() for word in tokens(first)) < 2:
        return None
    for sentence in later[:2]:
        if match := _ANOTHER_DEMAND.match(sentence):
            return match[0]
        if len(text) <= BRIEF_CHARS and verb_form(tokens(sentence)) in ("third", "auxiliary"):
            return _first_words(sentence)
    return None


def _after_conjunction(text: str) -> str | None:
    for join in joins(sentences(text)[0]):
        if starts_a_demand(join):
            return join.joiner + _first_words(join.rest)
    return None


def _second_object(text: str) -> str | None:
    clause = main_clause(sentences(text)[0])
    pair = _TWO_OBJECTS.search(clause)
    if pair and len(text) <= BRIEF_CHARS:
        return pair[1]
    added = _ADDED_OBJECT.search(clause, 0, _OPENING_CHARS)
    return added and added[0]


def _several_qualities(text: str) -> str | None:
    """`accurate, brief and polite`."""
    sentence = sentences(text)[0]
    for listed in _LIST_OF_WORDS.finditer(sentence):
        qualities = QUALITIES.intersection(tokens(listed[0]))
        if len(qualities) > 1 and listed.end() <= _OPENING_CHARS and not is_reported(sentence, listed.start()):
            return listed[0]
    return None


def _first_words(phrase: str) -> str:
    return " ".join(phrase.split()[:3]).rstrip(".,?")
