"""Just enough English grammar to tell what a criterion demands from what it merely talks about.

A criterion often reports what an answer should say ("States that rest is good and helps recovery"). Words inside
that report, or inside an example or a quotation, are no part of the judgement.
"""

import re
from functools import lru_cache
from typing import Literal

_READ_CHARS = 600
_ASIDES = re.compile(r'\([^()]*\)|"[^"]*"|“[^”]*”|`[^`]*`|\$[^$]*\$|(?<!\w)\'[^\']*\'(?!\w)')
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[A-Z])(?<!\b[DM]r)(?<=[^.])[.?!]\s+(?=[A-Z])")
PREAMBLE = re.compile(
    r"(?i)^(?:(?:check|verify|ensure|confirm|judge|assess|evaluate|determine|identify|rate|decide)s?|make sure)"
    r" (?:that|whether|if) |^[\w -]{1,30}: "
)
# From here on the words belong to what is reported, or to a condition.
REPORTED = re.compile(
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
_TELLING = word_set(
    """ask advise mention state explain recommend suggest tell warn note inform discuss describe inquire encourage
    remind list acknowledge instruct offer emphasise emphasize urge clarify reassure highlight claim say"""
)
# The second kind is as often a noun, so it counts only before an object.
_VERBS = (_TELLING - {"state", "note", "list", "offer", "highlight", "claim"}) | word_set(
    """adhere admit allocate analyse analyze apologise apologize apply assess avoid calculate cite classify compare
    compile compute conclude confirm consider contain convert convey create decline define demonstrate detect determine
    distinguish ensure escalate evaluate express find follow generate give greet identify include incorporate indicate
    integrate introduce invite justify keep maintain make obey omit preserve prioritise prioritize produce propose
    prove provide recognise recognize refer refrain refuse reject remain remove respond retain seek send solve specify
    stay summarise summarize thank translate validate verify write add begin explore illustrate implement predict raise
    execute employ utilize achieve meet use be exclude assign attach rename replace reply rewrite"""
)
_NOUN_VERBS = _TELLING | word_set(
    """address answer call check close correct cover end exit fit fix flag format handle label link log mark match name
    open outline pass point present print quote record reference report request respect return round run set show sign
    sort start support update load save display finish read take put leave sound fail draft spell cap limit score
    rank"""
)
_DETERMINERS = word_set("a an the its their it them each every all any no")
_OBJECT_STARTS = _DETERMINERS | word_set(
    "only this that these those one two three at with to in out up under within what how why whether which when for"
)
_NOT_VERBS = FILLER | _OBJECT_STARTS | word_set("as by from if where then not also at across towards plus thus")

Form = Literal["auxiliary", "base", "third", "gerund"]


@lru_cache(maxsize=1 << 12)
def sentences(text: str) -> list[str]:
    """Without asides and quotations, and without a leading `Check that`."""
    bare = " ".join(_ASIDES.sub(" ", text[:_READ_CHARS].replace("’", "'")).split())
    return _SENTENCE_END.split(PREAMBLE.sub("", bare))


def demand(text: str) -> str:
    """The first sentence, as far as it speaks of the answer itself."""
    sentence = sentences(text)[0]
    reported = REPORTED.search(sentence, 1)
    return sentence[: reported.start()] if reported else sentence


def tokens(text: str) -> list[str]:
    """Unlike `text.words`, this keeps commas, and `doesn't` whole."""
    return re.findall(r"[\w']+|,", text.lower())


def without_adverbs(phrase: list[str]) -> list[str]:
    start = next((at for at, word in enumerate(phrase) if not word.endswith("ly") or word in _VERBS), len(phrase))
    return phrase[start:]


def _inflection(word: str) -> tuple[Form, tuple[str, ...]]:
    """The form that a word would have as a verb, and what its stem might be."""
    if word.endswith("ing"):
        return "gerund", (word[:-3], word[:-3] + "e", word[:-4])
    if word.endswith("s") and not word.endswith(("ss", "us", "is", "'s")):
        return "third", (word[:-1], word.removesuffix("es"), word.removesuffix("ies") + "y")
    return "base", (word,)


def verb_form(phrase: list[str], expected: bool = False) -> Form | None:
    """How the verb that a phrase starts with is inflected, if it starts with one. If `expected`, less proves it."""
    word, after = [*without_adverbs(phrase)[:2], "", ""][:2]
    if word in AUXILIARIES:
        return "auxiliary"
    form, spellings = _inflection(word)
    if not _VERBS.isdisjoint(spellings):
        return form
    before_a_noun = expected and form == "third" and after.isalpha() and after not in _NOT_VERBS
    if (after in _OBJECT_STARTS or after[:1].isdigit() or before_a_noun) and not _NOUN_VERBS.isdisjoint(spellings):
        return form
    # Few words but verbs stand right before a determiner.
    return form if after in _DETERMINERS and word not in _NOT_VERBS and not word.endswith("ed") else None


def tells(text: str) -> bool:
    """Whether the text has a verb of saying, so that what comes next is said and not judged."""
    return any(not _TELLING.isdisjoint(_inflection(word)[1]) for word in tokens(text))
