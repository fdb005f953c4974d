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
)

_JOINER = re.compile(
    r"(?i)(?:,? (?:and|plus|while|but|as well as|in addition to|along with|on top of|[&+/])|[;,])"
    r"(?: then| also| additionally| it(?= also))* "
)
_ADDS_A_THING = re.compile(
    r"(?i)(?:(?:,? (?:plus|along with|followed by|together with|as well as)| \+) (?=an? |the )|, with no |, plus )"
    r"\w+ \w+|^neither \w+s\b|(?<=, )and .{5,60} (?:too|as well)(?=\.?$)"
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
    for sentence in later[:2]:
        if (found := _SECOND_SENTENCE.match(sentence)) and not first.lower().startswith("step"):
            return found[0]
    for joiner in _JOINER.finditer(first):
        before, after = tokens(first[: joiner.start()]), tokens(first[joiner.end() :])
        if (
            before
            and len(after) > 1
            and _starts_a_demand(joiner[0].lower(), before, after, joiner.start() < len(asked))
        ):
            return (joiner[0].lstrip(", ") + " ".join(first[joiner.end() :].split()[:3])).rstrip(".,?")
    if found := _ADDS_A_THING.search(asked, 0, _SHORT_CHARS):
        return found[0].lstrip(", ")
    for found in _LISTED.finditer(asked, 0, _SHORT_CHARS) if not tells(asked) else ():
        if len(QUALITIES.intersection(tokens(found[0]))) > 1 and _ENDS_A_LIST.match(asked, found.end()):
            return found[0]
    return None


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
    if before[-1] in QUALITIES and after[0].endswith("ed") and not _TO_BE.isdisjoint(before):
        return True
    # In a long criterion, what follows a semicolon is usually the reason for it.
    if ";" in joiner:
        return len(before) + len(after) < 3 * _CLAUSE_WORDS and after[0] != "it" and _is_a_clause(after)
    own_subject = after[0] in _SUBJECTS or after[1] in AUXILIARIES or (set_off and after[0] in ("a", "an"))
    return statement and own_subject and _is_a_clause(after)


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
