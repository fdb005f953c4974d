"""The places where a sentence joins two parts, and the signs that the second part is a demand of its own."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from evalgate.rubric.wording.grammar import (
    AUXILIARIES,
    BRIEF_CHARS,
    DETERMINERS,
    FILLER,
    QUALITIES,
    SUBCLAUSE,
    is_content_word,
    is_plural_or_third,
    is_saying,
    main_clause,
    may_be_verb,
    tokens,
    verb_form,
    without_adverbs,
    word_set,
)

_JOINER = re.compile(
    r"(?i)(?:,? (?P<word>and|plus|while|but|as well as|in addition to|along with|on top of|[&+/])|(?P<mark>[;,]))"
    r"(?P<stress>(?: then| also| additionally| still| it(?= also))*) "
)
_LIKE_AND = word_set("and plus & + / ;")
_MARKS_AN_ADDITION = re.compile(r"(?i)also|additionally|plus|;")
_BEFORE_A_GERUND = ("while", "as well as", "in addition to", "along with", "on top of")
_QUESTION_STARTS = word_set("does do did is are")
_QUESTION_SUBJECTS = word_set("it the they these")
_SUBJECT_STARTS = word_set("the its it all each every no there")
_TO_BE = word_set("is are be")
_COMPLEMENT_STARTS = QUALITIES | word_set("in no at under within free written")
# A clause has its verb among this many first words.
_CLAUSE_WORDS = 6


class Join(NamedTuple):
    """`conjunction` is a word such as `and`, or a bare `,` or `;`. `before` and `after` are the words on each side."""

    conjunction: str
    before: list[str]
    after: list[str]
    # By a comma, a semicolon or a word such as `also`.
    is_set_off: bool
    in_subclause: bool
    in_brief_sentence: bool
    # The sentence from the conjunction on, as it is written.
    joiner: str
    rest: str

    @property
    def in_question(self) -> bool:
        return self.before[0] in _QUESTION_STARTS

    @property
    def follows_statement(self) -> bool:
        return not self.in_question and _is_a_clause(self.before)


def joins(sentence: str) -> Iterator[Join]:
    main_clause_end = len(main_clause(sentence))
    for joiner in _JOINER.finditer(sentence):
        rest = sentence[joiner.end() :]
        before, after = tokens(sentence[: joiner.start()]), tokens(rest)
        if not before or len(after) < 2:
            continue
        conjunction = (joiner["word"] or joiner["mark"]).lower()
        yield Join(
            conjunction="and" if conjunction == "," and joiner["stress"] else conjunction,
            before=before,
            after=after,
            is_set_off=joiner[0].startswith((",", ";")) or bool(joiner["stress"]),
            in_subclause=joiner.start() >= main_clause_end,
            in_brief_sentence=len(sentence) <= BRIEF_CHARS,
            joiner=joiner[0].lstrip(", "),
            rest=rest,
        )


def starts_a_demand(join: Join) -> bool:
    if _asks_again(join):
        return True
    if _shares_an_object(join):
        return False
    signs = _SIGNS_AFTER_A_SUBCLAUSE if join.in_subclause else _SIGNS
    return any(sign(join) for sign in signs)


def _asks_again(join: Join) -> bool:
    """`Does it cite a statute, and does it give the deadline?`"""
    return join.in_question and join.after[0] in AUXILIARIES and join.after[1] in _QUESTION_SUBJECTS


def _shares_an_object(join: Join) -> bool:
    """`Lists and labels the symptoms` and `Clearly and briefly explains it` each do one thing."""
    if join.is_set_off or join.after[0] in AUXILIARIES:
        return False
    if join.before[-1].endswith("ly") and join.after[0].endswith("ly"):
        return True
    # The word before the conjunction is no verb in `is polite and ...` or `the booking and ...`.
    if not _TO_BE.isdisjoint(join.before[-3:]) or not DETERMINERS.isdisjoint(join.before[-2:-1]):
        return False
    before_the_verb = [word for word in join.before[:-1] if word not in FILLER and not word.endswith("ly")]
    # A question has its subject there.
    return len(before_the_verb) <= (1 if join.in_question else 0)


def _second_verb(join: Join) -> bool:
    """`Names the capital and gives its population.`"""
    if join.conjunction not in _LIKE_AND:
        return False
    form = verb_form(join.after)
    return form == "auxiliary" or (form == "third" and not join.in_question)


def _second_verb_after_comma(join: Join) -> bool:
    """`Names the capital, gives its population.` A comma also ends an opening phrase, so a statement must precede."""
    return join.conjunction == "," and join.follows_statement and verb_form(join.after) == "third"


def _second_verb_after_but(join: Join) -> bool:
    """`Declines the request but offers help.` In a long sentence, `but` usually qualifies the one demand."""
    is_brief_statement = join.in_brief_sentence and join.follows_statement
    return join.conjunction == "but" and is_brief_statement and verb_form(join.after) == "third"


def _second_unlisted_verb(join: Join) -> bool:
    """`Trims white space and collapses blank lines.` Two plurals, as in `rules and exceptions`, are a pair of nouns."""
    if join.conjunction not in _LIKE_AND or not join.in_brief_sentence or join.in_question:
        return False
    word, following = join.after[:2]
    if is_plural_or_third(join.before[-1]) and not join.is_set_off and not may_be_verb(word):
        return False
    has_object = is_content_word(following) and not following.endswith(("ed", "ing"))
    return is_plural_or_third(word) and has_object


def _second_bare_verb(join: Join) -> bool:
    """`Must name the capital and give its population.` After `Advises the user to rest`, it is more of the advice."""
    if join.conjunction not in _LIKE_AND or verb_form(join.after) != "base":
        return False
    is_command = verb_form(join.before) == "base" or "must" in join.before or "should" in join.before
    return (join.in_question or is_command) and (join.is_set_off or "to" not in join.before)


def _second_gerund(join: Join) -> bool:
    """`Translates the text while keeping its tone.` After `resting` or `Says to rest`, it belongs to that verb."""
    if join.conjunction not in _BEFORE_A_GERUND:
        return False
    follows_gerund = any(word.endswith("ing") for word in join.before[1:])
    follows_advice = "to" in join.before and any(map(is_saying, join.before))
    if follows_gerund or follows_advice:
        return False
    return verb_form(join.after) == "gerund" or (join.in_brief_sentence and join.after[0].endswith("ing"))


def _second_clause(join: Join) -> bool:
    """`Tests are included and documentation is updated.`"""
    has_subject = join.after[0] in _SUBJECT_STARTS or join.after[1] in AUXILIARIES
    if join.conjunction not in ("and", "&") or not has_subject or not join.follows_statement:
        return False
    # `and the totals match the table`
    has_bare_verb = "base" in (verb_form(join.after[2:]), verb_form(join.after[3:]))
    return _is_a_clause(join.after) or (join.in_brief_sentence and has_bare_verb)


def _marked_addition(join: Join) -> bool:
    """`Gives the date, plus directions.` In a long sentence, what follows a semicolon is usually a reason."""
    return join.in_brief_sentence and bool(_MARKS_AN_ADDITION.search(join.joiner))


def _second_complement(join: Join) -> bool:
    """`The email is in Dutch and under 90 words.`"""
    if join.conjunction not in ("and", "&") or not join.in_brief_sentence:
        return False
    follows_complement = not _TO_BE.isdisjoint(join.before) and not join.before[-1].endswith(("ed", ","))
    word = join.after[0]
    return follows_complement and (word in _COMPLEMENT_STARTS or word.endswith("ed") or bool(verb_form(join.after)))


def _resumes_the_statement(join: Join) -> bool:
    """`Says that rest helps and recommends a visit.` Any other verb is the answer's only if the subclause has ended."""
    if join.conjunction not in _LIKE_AND or not join.follows_statement or verb_form(join.after) != "third":
        return False
    is_short_question = join.in_brief_sentence and not {"what", "how", "why"}.isdisjoint(join.before)
    return is_saying(without_adverbs(join.after)[0]) or join.is_set_off or is_short_question


def _is_a_clause(phrase: list[str]) -> bool:
    """Whether a phrase soon comes to a verb such as `is` or `names`, outside any subclause."""
    for place, word in enumerate(phrase[:_CLAUSE_WORDS]):
        if SUBCLAUSE.fullmatch(word):
            break
        if verb_form(phrase[place:]) in ("auxiliary", "third"):
            return True
    return False


_SIGNS: tuple[Callable[[Join], bool], ...] = (
    _second_verb,
    _second_verb_after_comma,
    _second_verb_after_but,
    _second_unlisted_verb,
    _second_bare_verb,
    _second_gerund,
    _second_clause,
    _marked_addition,
    _second_complement,
)
_SIGNS_AFTER_A_SUBCLAUSE = (_resumes_the_statement,)
