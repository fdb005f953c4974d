"""Just enough English grammar to tell what a criterion demands from what it merely talks about.

A criterion often reports what an answer should say ("States that rest is good and helps recovery"). Words inside
that report, or inside an example or a quotation, are no part of the judgement.
"""

import re
from functools import lru_cache
from typing import Literal

# A criterion up to this long has little room for asides, so weaker signs of a defect count in it.
BRIEF_CHARS = 140

_READ_CHARS = 600
_ASIDES = re.compile(r'\([^()]*\)|"[^"]*"|“[^”]*”|`[^`]*`|\$[^$]*\$|(?<!\w)\'[^\']*\'(?!\w)')
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[A-Z])(?<!\b[DM]r)(?<=[^.])[.?!]\s+(?=[A-Z])")
PREAMBLE = re.compile(
    r"(?i)^(?:(?:check|verify|ensure|confirm|judge|assess|evaluate|determine|identify|rate|decide)s?|make sure)"
    r" (?:that|whether|if) |^[\w -]{1,30}: "
)
# From here on the words belong to what is reported, or to a condition.
SUBCLAUSE = re.compile(
    r"(?i)\b(?:that|which|who|where|when|if|unless|because|since|how|why|what|whether|so|such as|e\.g|for example"
    r"|although|even|as (?:it|they|this|these))\b"
)


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


FILLER = word_set(
    """a an the of to in on for with and or is are be been being was were has have does do it its this that their
    should must shall will response answer reply output model assistant correctly clearly explicitly accurately"""
)
QUALITIES = word_set(
    """accurate actionable accessible brief clear coherent complete comprehensive concise consistent correct courteous
    creative detailed efficient empathetic engaging factual faithful fluent friendly grammatical harmless helpful
    honest informative logical neutral original persuasive polite professional readable relevant respectful safe secure
    short specific thorough truthful unbiased maintainable organized organised structured tested documented valid fast
    accuracy brevity clarity coherence completeness conciseness correctness creativity efficiency fluency grammar
    helpfulness originality readability relevance safety spelling style tone length logic formatting structure"""
)
AUXILIARIES = word_set("is are was were has have does do need needs must should shall can doesn't isn't never")
# What follows one of these verbs is the answer's subject matter.
_SAYING = word_set(
    """ask advise mention state explain recommend suggest tell warn note inform discuss describe inquire encourage
    remind list acknowledge instruct offer emphasise emphasize urge clarify reassure highlight claim say"""
)
_VERBS = (_SAYING - {"state", "note", "list", "offer", "highlight", "claim"}) | word_set(
    """adhere admit allocate analyse analyze apologise apologize apply assess avoid calculate cite classify compare
    compile compute conclude confirm consider contain convert convey create decline define demonstrate detect determine
    distinguish ensure escalate evaluate express find follow generate give greet identify include incorporate indicate
    integrate introduce invite justify keep maintain make obey omit preserve prioritise prioritize produce propose
    prove provide recognise recognize refer refrain refuse reject remain remove respond retain seek send solve specify
    stay summarise summarize thank translate validate verify write add begin explore illustrate implement predict raise
    execute employ utilize achieve meet use be exclude assign attach rename replace reply rewrite"""
)
# These are as often nouns, so they count as verbs only before an object.
_NOUN_VERBS = _SAYING | word_set(
    """address answer call check close correct cover end exit fit fix flag format handle label link log mark match name
    open outline pass point present print quote record reference report request respect return round run set show sign
    sort start support update load save display finish read take put leave sound fail draft spell cap limit score
    rank"""
)
DETERMINERS = word_set("a an the its their it them each every all any no")
_OBJECT_STARTS = DETERMINERS | word_set(
    "only this that these those one two three at with to in out up under within what how why whether which when for"
)
_NOT_VERBS = FILLER | _OBJECT_STARTS | word_set("as by from if where then not also at across towards plus thus")

# `does`, `name`, `names` and `naming`.
Form = Literal["auxiliary", "base", "third", "gerund"]


@lru_cache(maxsize=1 << 12)
def sentences(text: str) -> list[str]:
    """A criterion's sentences, without asides and quotations, and without a leading `Check that`."""
    without_asides = _ASIDES.sub(" ", text[:_READ_CHARS].replace("’", "'"))
    return _SENTENCE_END.split(PREAMBLE.sub("", " ".join(without_asides.split())))


def tokens(text: str) -> list[str]:
    """Lower-case words. Unlike `text.words`, this keeps commas, and `doesn't` whole."""
    return re.findall(r"[\w']+|,", text.lower())


def main_clause(sentence: str) -> str:
    """A sentence up to its first `that`, `if` or the like."""
    subclause = SUBCLAUSE.search(sentence, 1)
    return sentence[: subclause.start()] if subclause else sentence


def is_reported(sentence: str, position: int) -> bool:
    """Whether the words at a position are in a subclause, or may be what the answer is to say."""
    return in_subclause(sentence, position) or follows_saying(sentence, position)


def in_subclause(sentence: str, position: int) -> bool:
    return position > len(main_clause(sentence))


def follows_saying(sentence: str, position: int) -> bool:
    """Whether a verb of saying comes before a position. In `The note is ...` there is none."""
    words = tokens(sentence)
    words_before = tokens(sentence[:position])
    places = [place for place, word in enumerate(words_before) if is_saying(word)]
    return any(place == 0 or verb_form(words[place:]) for place in places)


def is_saying(word: str) -> bool:
    """Whether a word is some form of a verb such as `say` or `recommend`."""
    return not _SAYING.isdisjoint(_possible_stems(word))


def without_adverbs(phrase: list[str]) -> list[str]:
    """A phrase from its first word that is not an adverb."""
    for place, word in enumerate(phrase):
        if not word.endswith("ly") or word in _VERBS:
            return phrase[place:]
    return []


def verb_form(phrase: list[str]) -> Form | None:
    """The form of the verb that a phrase starts with, or None if it does not seem to start with one."""
    word, following, *_ = [*without_adverbs(phrase)[:2], "", ""]
    if word in AUXILIARIES:
        return "auxiliary"
    stems = _possible_stems(word)
    if not _VERBS.isdisjoint(stems):
        return _form_by_ending(word)
    if not _NOUN_VERBS.isdisjoint(stems) and (following in _OBJECT_STARTS or following[:1].isdigit()):
        return _form_by_ending(word)
    # Few words but verbs stand right before a determiner.
    if following in DETERMINERS and word not in _NOT_VERBS and not word.endswith("ed"):
        return _form_by_ending(word)
    return None


def may_be_verb(word: str) -> bool:
    """Whether a word is a verb at times, as `flags` is, or ends like one, as `normalises` does."""
    return not _NOUN_VERBS.isdisjoint(_possible_stems(word)) or word.endswith(("ises", "izes", "ifies"))


def is_plural_or_third(word: str) -> bool:
    """Whether a word ends like `names`, which is a noun as well as a verb."""
    return word.endswith("s") and not word.endswith(("ss", "us", "is", "'s")) and word not in _NOT_VERBS


def is_content_word(word: str) -> bool:
    return word.isalpha() and word not in _NOT_VERBS


def _form_by_ending(word: str) -> Form:
    if word.endswith("ing"):
        return "gerund"
    return "third" if is_plural_or_third(word) else "base"


def _possible_stems(word: str) -> tuple[str, ...]:
    form = _form_by_ending(word)
    if form == "gerund":
        stem = word.removesuffix("ing")
        # `asking`, `naming` and `flagging`.
        return stem, stem + "e", stem[:-1]
    if form == "third":
        return word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y"
    return (word,)
