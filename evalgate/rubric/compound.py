"""Criteria that make two demands. A plain `and` is not enough: it must join predicates, clauses or qualities."""

import re

from evalgate.rubric.sentences import (
    AUXILIARIES,
    FILLER,
    QUALITIES,
    REPORTED,
    demand,
    sentences,
    tells,
    tokens,
    verb_form,
    without_adverbs,
    word_set,
)
from evalgate.rubric.wording import BRIEF_CHARS

_JOINER = re.compile(
    r"(?i)(?:,? (?:and|plus|while|but|as well as|in addition to|along with|on top of|[&+/])|[;,])"
    r"(?: then| also| additionally| still| on top of that,?| it(?= also))* "
)
_ADDS_A_THING = re.compile(
    r"(?i)(?:(?:,? (?:plus|followed by|as well as)| \+) (?=an? |the )|, (?:with no|plus|ending|closing) )"
    r"\w+ \w+|^neither \w+s\b|(?<=, )and .{5,60} (?:too|as well)(?=\.?$)"
)
_TWO_THINGS = re.compile(
    r"(?i)\b(?:includ|contain|ha[sv]|provid|giv|nam|list|stat|mention|report|show|return|cit)e?s? (?:both|an?|the|\d+) "
    r"(?:(?!between|with |of |about |to )[\w'-]+,? ){1,6}(and (?:an?|the|at least|no|how|when|\d+) [\w-]+)"
    r"|\b(without (?:using|exceeding|naming|adding|going) \w+|(?:along|together) with (?!the|its)\w+ \w+)"
)
_OPENS_WITH_ONE = re.compile(r"(?i)(?:besides|in addition to|as well as|apart from|on top of|along with) \w+ing\b")
_SECOND_SENTENCE = re.compile(
    r"(?i)(?:additionally|in addition|also|furthermore|moreover|plus|second(?:ly)?)\b,? (?:it|the \w+|\w+(?<!ing)) \w+"
    r"|(?:the )?\w+ (?:(?:must|should) )?also (?!be\b)\w+|(?:does|is|are|do) (?:the|it|they) \w+"
    r"|(?:it|the (?:response|answer|reply|output)) (?:must|should) \w+"
)
_NOT_ONLY = re.compile(r"(?i)\bnot only\b.*\b(but(?: it)?(?: also)? \w+)")
_LISTED = re.compile(
    r"(?i)\b[a-z]+(?:, (?:well[- ])?[a-z]+)*,? (?:and|as well as) (?:the |[a-z]+ly |well[- ]|factual )?[a-z]+\b"
)
# Before a noun, as in `a clear and concise summary`, a pair of qualities is a figure of speech.
_ENDS_A_LIST = re.compile(r"\s*($|[.,;?]|(?:as well|and|are|in|to|of|for|with|throughout)\b)")
_ASKING = ("does", "do", "did", "is", "are")
_TO_BE = frozenset(("is", "are", "be"))
_SUBJECTS = ("the", "its", "it", "all", "each", "every", "no", "there")
# A verb is followed by its object, but a plural noun seldom by another noun.
_VERB_AND_OBJECT = re.compile(
    r"\w\w+[^isu' ]s (?!(?:of|to|in|on|for|with|and|or|as|at|by|from|if|wh\w+|that|about|is|are|\w+ed|\w+ing)\b)\w"
)
_COMPLEMENTS = QUALITIES | word_set("in no at under within free written")
_ONE_DEMAND = word_set("between fails neglects")
_CLAUSE_WORDS = 6
_SHORT_CHARS = 100


def compound(text: str) -> str | None:
    """The words at which the second demand starts."""
    first, *later = sentences(text)
    asked = demand(text)
    if found := _OPENS_WITH_ONE.match(first):
        return found[0]
    if (found := _NOT_ONLY.search(asked)) and verb_form(tokens(found[1].split()[-1] + " the")) != "gerund":
        return found[1]
    brief = len(text) <= BRIEF_CHARS
    for sentence in later[:2]:
        if (found := _SECOND_SENTENCE.match(sentence)) and not first.lower().startswith("step"):
            return found[0]
        if brief and verb_form(tokens(sentence)) in ("third", "auxiliary"):
            return _opening(sentence)
    for joiner in _JOINER.finditer(first):
        before, after = tokens(first[: joiner.start()]), tokens(first[joiner.end() :])
        if not before or len(after) < 2:
            continue
        joined, in_demand = joiner[0].lower(), joiner.start() < len(asked)
        if _starts_a_demand(joined, before, after, in_demand) or (brief and _hints_at_one(joined, before, after)):
            return joiner[0].lstrip(", ") + _opening(first[joiner.end() :])
    if brief and (found := _TWO_THINGS.search(asked)):
        return found[1] or found[2]
    if found := _ADDS_A_THING.search(asked, 0, _SHORT_CHARS):
        return found[0].lstrip(", ")
    for found in _LISTED.finditer(asked, 0, _SHORT_CHARS) if not tells(asked) else ():
        if len(QUALITIES.intersection(tokens(found[0]))) > 1 and _ENDS_A_LIST.match(asked, found.end()):
            return found[0]
    return None


def _opening(phrase: str) -> str:
    return " ".join(phrase.split()[:3]).rstrip(".,?")


def _hints_at_one(joiner: str, before: list[str], after: list[str]) -> bool:
    """Weaker signs, which are enough in a brief criterion, since it has little room for asides."""
    if joiner == ", " or len(before) < 2 or not _ONE_DEMAND.isdisjoint(before) or _shares_an_object(before, after):
        return False
    told = tells(" ".join(before[:3]))
    if told and (report := REPORTED.search(" ".join(before))) and (joiner[0] != "," or "," in before):
        return report[0] in ("what", "how", "why") and verb_form(after) == "third"
    if re.search("also|additionally|plus|that|;", joiner):
        return after[0] != "it" or verb_form(after[1:]) == "third"
    if not re.search("and|&", joiner):
        return after[0].endswith("ing") and "but" not in joiner and not (told and "while" in joiner)
    # `is in Spanish and within 50 words`, `are sorted by date and start with a title`
    described = not _TO_BE.isdisjoint(before) and not before[-1].endswith(("ed", ","))
    if described and (after[0] in _COMPLEMENTS or after[0].endswith("ed") or verb_form(after)):
        return True
    # `and the totals match the table`
    clause = after[0] in _SUBJECTS and any(verb_form(after[at:]) not in (None, "gerund") for at in (2, 3))
    return clause or _VERB_AND_OBJECT.match(" ".join(after)) is not None


def _starts_a_demand(joiner: str, before: list[str], after: list[str], in_demand: bool) -> bool:
    question = before[0] in _ASKING
    if question and after[0] in AUXILIARIES and after[1] in ("it", "the", "they", "these"):
        return True
    statement = not question and _is_a_clause(before)
    if joiner.strip(", ") == "but":
        # In a long criterion, `but` usually qualifies the one demand.
        return in_demand and statement and verb_form(after) == "third" and len(before) + len(after) < 3 * _CLAUSE_WORDS
    form = verb_form(after, expected=statement and joiner != ", ")
    set_off = joiner.startswith((",", ";"))
    if joiner == ", ":
        # A comma alone also ends an opening phrase, so both sides must be statements.
        return in_demand and statement and form == "third"
    if not set_off and after[0] not in AUXILIARIES and _shares_an_object(before, after):
        return False
    if not in_demand:
        # Past a `that`, a verb is the answer's own only if it is one of saying, or a comma has closed the report.
        return (
            statement and form == "third" and (tells(without_adverbs(after)[0]) or joiner in (", and ", " + ", " / "))
        )
    # After `Advises the user to rest` or `Recommends resting`, a verb of the same form is more of the advice.
    if form == "gerund" or "while" in joiner:
        advice = "to" in before or any(word.endswith("ing") for word in before[1:])
        return form == "gerund" and "and" not in joiner and ";" not in joiner and not advice
    if form == "base":
        bare_verbs = question or verb_form(before) == "base" or not {"must", "should"}.isdisjoint(before)
        return bare_verbs and ("to" not in before or set_off or "also" in joiner or "additionally" in joiner)
    if form is not None:
        return form == "auxiliary" or not question
    own_subject = after[0] in _SUBJECTS or after[1] in AUXILIARIES or (set_off and after[0] in ("a", "an"))
    # In a long criterion, what follows a semicolon is usually the reason for it.
    return statement and own_subject and ";" not in joiner and _is_a_clause(after)


def _shares_an_object(before: list[str], after: list[str]) -> bool:
    """`Lists and labels the symptoms` and `clearly and briefly explains it` each do one thing."""
    if before[-1].endswith("ly") and after[0].endswith("ly"):
        return True
    leading = [word for word in before[:-1] if word not in FILLER and not word.endswith("ly")]
    subject_words = before[0] in _ASKING
    return len(leading) <= subject_words and _TO_BE.isdisjoint(before[-3:])


def _is_a_clause(phrase: list[str]) -> bool:
    for at, word in enumerate(phrase[:_CLAUSE_WORDS]):
        if REPORTED.fullmatch(word):
            break
        if verb_form(phrase[at:]) in ("auxiliary", "third"):
            return True
    return False
