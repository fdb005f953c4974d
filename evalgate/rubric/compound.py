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

_JOINER = re.compile(r"(?i)(?:,? (?:and|plus|while(?= also)|as well as|in addition to)|;)(?: then| also)* ")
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
_CLAUSE_WORDS = 6


def compound(text: str) -> str | None:
    """The words at which the second demand starts."""
    first, *later = sentences(text)
    asked = demand(text)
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
    for found in _LISTED.finditer(asked) if not tells(asked) else ():
        if len(QUALITIES.intersection(tokens(found[0]))) > 1 and _ENDS_A_LIST.match(asked, found.end()):
            return found[0]
    return None


def _starts_a_demand(joiner: str, before: list[str], after: list[str], in_demand: bool) -> bool:
    question = before[0] in ("does", "do", "did", "is", "are")
    if question and after[0] in AUXILIARIES and after[1] in ("it", "the", "they", "these"):
        return True
    form, set_off = verb_form(after), joiner.startswith((",", ";"))
    if not set_off and after[0] not in AUXILIARIES and _shares_an_object(before, after):
        return False
    if not in_demand:
        # Past a `that`, a verb is the answer's own only if it is one of saying, or a comma has closed the report.
        return form == "third" and _is_a_clause(before) and (tells(without_adverbs(after)[0]) or joiner == ", and ")
    if form == "gerund":
        return any(words in joiner for words in ("also", "as well as", "in addition")) and not tells(" ".join(before))
    if form == "base":
        # After `Advises the user to rest`, a bare verb is more of the advice.
        bare_verbs = question or "must" in before or "should" in before or verb_form(before) == "base"
        return bare_verbs and ("to" not in before or set_off)
    if form is not None:
        return form == "auxiliary" or not question
    if before[-1] in QUALITIES and after[0].endswith("ed") and not {"is", "be", "are"}.isdisjoint(before):
        return True
    own_subject = after[0] in ("the", "its", "it", "all", "each", "every", "no", "there") or after[1] in AUXILIARIES
    return (
        own_subject
        and (";" not in joiner or after[0] == "it")
        and not question
        and _is_a_clause(before)
        and _is_a_clause(after)
    )


def _shares_an_object(before: list[str], after: list[str]) -> bool:
    """`Lists and labels the symptoms` and `clearly and briefly explains it` each do one thing."""
    if before[-1].endswith("ly") and after[0].endswith("ly"):
        return True
    leading = [word for word in before[:-1] if word not in FILLER and not word.endswith("ly")]
    subject_words = before[0] in ("does", "do", "did")
    return len(leading) <= subject_words and {"is", "be", "are"}.isdisjoint(before[-3:])


def _is_a_clause(phrase: list[str]) -> bool:
    for at, word in enumerate(phrase[:_CLAUSE_WORDS]):
        if REPORTED.fullmatch(word):
            break
        if verb_form(phrase[at:]) in ("auxiliary", "third"):
            return True
    return False
