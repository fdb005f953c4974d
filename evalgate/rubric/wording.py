"""Guesses about the wording of a criterion in English. Each returns the offending words, or None.

A criterion often reports what an answer should say ("States that rest is good and helps recovery"). Words inside
that report, or inside an example or a quotation, are no part of the judgement, so the checks look only at the demand.
"""

import re
from functools import lru_cache

from evalgate.text import words

_READ_CHARS = 600
_ASIDES = re.compile(r'\([^()]*\)|"[^"]*"|“[^”]*”|`[^`]*`|\$[^$]*\$|(?<!\w)\'[^\']*\'(?!\w)')
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\b[A-Z])(?<!\b[DM]r)(?<=[^.])[.?!]\s+(?=[A-Z])")
_ANSWER = r"(?:response|answer|reply|output|model|assistant|agent|bot|it)"


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# What an answer does. The second kind is as often a noun, so it counts only before an object.
_VERBS = _set(
    """acknowledge adhere admit advise allocate analyse analyze apologise apologize apply ask assess avoid calculate
    cite clarify classify compare compile compute conclude confirm consider contain convert convey correct create
    decline define demonstrate describe detect determine discuss distinguish emphasise emphasize encourage ensure
    escalate evaluate explain express find follow generate give greet identify include incorporate indicate inform
    inquire integrate introduce invite justify keep maintain make mention obey omit preserve prioritise prioritize
    produce propose prove provide reassure recognise recognize recommend refer refrain refuse reject remain remind
    remove respond retain seek send solve specify stay suggest summarise summarize tell thank translate urge validate
    verify warn write add begin explore illustrate implement predict raise execute employ utilize achieve meet"""
)
_NOUN_VERBS = _set(
    """address answer call check close cover end fit fix flag format handle highlight label link list log mark match
    name note offer open outline pass point present quote record reference report request respect return round run
    set show sign sort start state support update use load save display finish read take put leave sound fail"""
)
_OBJECT_STARTS = _set(
    """a an the all any each every no only its their it them this that these those one two three at with to in out
    under within what how why whether which when for"""
)
_AUXILIARIES = _set("is are was were has have does do must should shall can doesn't isn't never")
_QUALITIES = _set(
    """accurate actionable accessible brief clear coherent complete comprehensive concise consistent correct courteous
    creative detailed efficient empathetic engaging factual faithful fluent friendly grammatical harmless helpful honest
    informative logical neutral original persuasive polite professional readable relevant respectful safe secure short
    specific thorough truthful unbiased maintainable organized organised structured tested documented valid fast
    accuracy brevity clarity coherence completeness conciseness correctness creativity efficiency fluency grammar
    helpfulness originality readability relevance safety spelling style tone"""
)
# From here on the words belong to what is reported, or to a condition.
_REPORTED = re.compile(
    r"(?i)\b(?:that|which|who|where|when|if|unless|because|since|how|why|what|whether|so|such as|e\.g|for example"
    r"|like|by|before|after|without|although|even|as (?:it|they|this|these))\b"
)
_CHECK_THAT = re.compile(
    r"(?i)^(?:(?:check|verify|ensure|confirm|judge|assess|evaluate|determine|identify|rate|decide)s?|make sure)"
    r" (?:that|whether|if) |^[\w -]{1,30}: "
)
_JOINER = re.compile(r"(?i)(?:,? (?:and|but|plus|while|as well as)|;)(?: then| also)* ")
_SECOND_DEMAND = re.compile(
    rf"(?i)^(?:(?:additionally|in addition|also|furthermore|moreover|plus|second(?:ly)?)\b,? \w+ \w+"
    rf"|(?:the )?\w+ (?:(?:must|should) )?also (?!be\b)\w+|(?:(?:does|is|are|do) (?:the|it|they) \w+))"
)
_NOT_ONLY = re.compile(r"(?i)\bnot only\b.*\b(but(?: it)?(?: also)? \w+)")


@lru_cache(maxsize=1)
def _sentences(text: str) -> list[str]:
    """Without asides and quotations, and without a leading `Check that`."""
    bare = " ".join(_ASIDES.sub(" ", text[:_READ_CHARS].replace("’", "'")).split())
    return _SENTENCE_END.split(_CHECK_THAT.sub("", bare))


def _demand(text: str) -> str:
    """The first sentence, as far as it speaks of the answer itself."""
    sentence = _sentences(text)[0]
    reported = _REPORTED.search(sentence, 1)
    return sentence[: reported.start()] if reported else sentence


def _form(tokens: list[str]) -> str | None:
    """How the verb that the tokens start with is inflected, if they start with one."""
    while tokens and tokens[0].endswith("ly") and tokens[0] not in _VERBS:
        tokens = tokens[1:]
    word, after = [*tokens, "", ""][:2]
    if word in _AUXILIARIES:
        return "auxiliary"
    stems = {"base": [word]}
    if word.endswith("s"):
        stems["third"] = [word[:-1], word[:-2], word[:-3] + "y"]
    elif word.endswith("ing"):
        stems["gerund"] = [word[:-3], word[:-3] + "e", word[:-4]]
    for form, spellings in stems.items():
        sure = after in _OBJECT_STARTS or after[:1].isdigit()
        if _VERBS.intersection(spellings) or (sure and _NOUN_VERBS.intersection(spellings)):
            return form
    return None


def _tokens(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def compound(text: str) -> str | None:
    """A second predicate, clause or question, or a list of separate qualities. A plain `and` is not enough."""
    first, *later = _sentences(text)
    demand = _demand(text)
    if found := _NOT_ONLY.search(demand):
        return found[1]
    for sentence in later[:2]:
        if (found := _SECOND_DEMAND.match(sentence)) and not first.lower().startswith("step"):
            return found[0]
    for joiner in _JOINER.finditer(first):
        before, after = _tokens(first[: joiner.start()]), _tokens(first[joiner.end() :])
        if _starts_a_demand(joiner[0].lower(), before, after, joiner.start() < len(demand)):
            return (joiner[0].lstrip(", ") + " ".join(first[joiner.end() :].split()[:3])).rstrip(".,?")
    return _quality_list(demand)


def _starts_a_demand(joiner: str, before: list[str], after: list[str], in_demand: bool) -> bool:
    if len(after) < 2 or not before:
        return False
    if (
        before[0] in ("does", "do", "is", "are")
        and after[0] in _AUXILIARIES
        and after[1] in ("it", "the", "they", "these")
    ):
        return True
    if "but" in joiner or (joiner.strip(", ") == "while"):
        return False
    form = _form(after)
    # `Lists and labels the symptoms` does one thing to one object.
    if (
        before[-1].removesuffix("s") in _VERBS | _NOUN_VERBS
        and len(before) < 7
        and after[0] != "the"
        and form != "auxiliary"
    ):
        return before[-1] in ("compiles", "runs") or (
            len(before) > 2 and before[-2] in _OBJECT_STARTS and form == "third"
        )
    if not in_demand:
        # A comma closes the report, if the verb after it can only be the answer's.
        return joiner.startswith(",") and form == "third" and after[0][:-1] in _VERBS and _form(before) == "third"
    if form == "gerund":
        return "also" in joiner or "as well as" in joiner
    if form == "base":
        # After `Advises the user to rest`, a bare verb is more of the advice.
        asked = (
            before[0] in ("does", "do", "did") or {"must", "should"} & {*before} or _form([before[0], "the"]) == "base"
        )
        return bool(asked) and ("to" not in before or joiner.startswith(","))
    if form is not None:
        return True
    own_subject = after[0] in ("the", "its", "it", "all", "each", "every", "no", "there")
    has_verb = any(_form([word, "the"]) in ("auxiliary", "third") for word in before[:6])
    finite = (i for i in range(1, min(5, len(after))) if _form(after[i:]) in ("auxiliary", "third"))
    at = next(finite, None)
    return own_subject and has_verb and at is not None and not _REPORTED.search(" ".join(after[:at]))


def _quality_list(demand: str) -> str | None:
    for found in re.finditer(
        r"(?i)\b([a-z]+)(?:, (?:well[- ])?[a-z]+)*,? and (?:[a-z]+ly |well[- ]|factual )?([a-z]+)\b", demand
    ):
        # Before a noun, as in `a clear and concise summary`, the pair is a figure of speech.
        ends = re.match(r"\s*($|[.,;?]|(?:as well|and|are|in|to|of|for|with|throughout)\b)", demand[found.end() :])
        if ends and found[1].lower() in _QUALITIES and found[2].lower() in _QUALITIES:
            return found[0]
    return None


_VAGUE = re.compile(
    r"(?i)\b(?:(?:in)?(?:appropriate|adequate|sufficient|effective)(?:ly)?|(?:reasonabl|suitabl|acceptabl|sensibl)[ey]"
    r"|(?:proper|decent|nice|poor|thorough)(?:ly)?|satisfactor(?:il)?y|good|bad(?:ly)?|great|fine|ok(?:ay)?|excellent"
    r"|clear|useful|helpful|solid|strong|weak|clean|neat|tidy|polished|meaningful|valuable|optimal|ideal|timely|enough"
    r"|(?:high|low|good|top)[- ]quality|quality|(?<!as )well(?:[- ](?:\w+ed|written|done|thought))?|user[- ]friendly"
    r"|(?:too|overly) \w+|(?:as|where|when|if) (?:needed|necessary|appropriate)|best practices?|makes? sense"
    r"|up to (?:standard|par|scratch)|meets? (?:\w+ )?(?:expectations|standards?)|(?:the )?right (?:amount|level|length|tone)"
    r"|etc|and so on|more or less|professional(?=[.?]?$))\b(?!-)"
)
_ANCHORED = re.compile(r"(?i)[\d:(\"“`]|\b(?:such as|e\.g|i\.e|for example|including|like|by|meaning|defined|namely)\b")
FILLER = _set(
    """a an the of to in on for with and or is are be been being was were has have does do it its this that their
    should must shall will response answer reply output model assistant correctly clearly explicitly accurately"""
)
_GENERIC = FILLER | _set(
    """overall generally very user users customer s question request task text content information detail details level
    amount way manner job provides gives uses offers shows includes makes handles given not isn t all at as"""
)
_VAGUE_WITHIN_WORDS = 3


def vague(text: str) -> str | None:
    """A word of approval that carries the judgement, since little else in the criterion could be observed."""
    sentences = _sentences(text)
    if len(sentences) > 1 or _ANCHORED.search(_CHECK_THAT.sub("", text)):
        return None
    found = _VAGUE.search(sentences[0])
    if not found or found.start() > len(_demand(text)):
        return None
    rest = [word for word in words(_VAGUE.sub(" ", sentences[0])) if word not in _GENERIC and word not in _QUALITIES]
    # `The error handling in the upload path is good` says where to look, but still not what for.
    is_the_verdict = re.search(r"(?i)\b(?:is|are|be|looks?) (?:\w+ly )?$", sentences[0][: found.start()])
    last = not sentences[0][found.end() :].strip(" .?")
    return found[0] if len(rest) <= _VAGUE_WITHIN_WORDS or (is_the_verdict and last) else None


_PERSON = r"(?:readers?|users?|reviewers?|graders?|customers?|audience|listeners?|people|anyone|you)"
_UNSCORABLE = re.compile(
    # Taste.
    r"(?i)\b(?:beautiful(?:ly)?|delight(?:ful|s)?|impress(?:ive|es|ed)|elegant(?:ly)?|charming|brilliant|amazing|awesome"
    r"|wonderful|stunning|gorgeous|lovely|magical|captivating|inspiring|hilarious|funny|soulful|tasteful|pleasing"
    r"|enjoyable|memorable|breathtaking|heartfelt|boring|world[- ]class|masterpiece|human[- ]like|vibes?|wow|resonates?"
    r"|(?:has|have|with) (?:a |real |a certain )?(?:soul|heart|spark|flair|charm|magic)(?=[.,?]|$| and)|(?:your )?gut(?= feel| on|[.,]|$)"
    r"|a (?:joy|pleasure) to|(?:deeply|truly|emotionally) (?:moving|touching)"
    # An impression.
    rf"|(?:^|(?<=\w ))(?<!user )(?<!patient )(?<!they )(?<!customer )(?:feels|seems)(?: like| to be)? \w+"
    rf"|{_ANSWER} (?:should |must )?(?:feel|seem) \w+|sounds? (?:like (?:a|some)\w*|natural|human|right|authentic|sincere)"
    # A comparison with answers that nobody has seen.
    rf"|(?:is|be) (?:the )?(?:best|perfect)(?! (?:practice|for|to|[a-z]+ed)\b)|best possible|no better \w+"
    # Someone's state of mind.
    r"|(?:truly|really|genuinely|sincerely|actually|deeply) (?:understand|care|believe|mean|want|know|feel|sorry|tr[yi])\w*"
    rf"|(?:model|assistant|agent|author|writer|bot) (?:\w+ ){{0,2}}?(?:believe|intend|care|want|think|enjoy|tried|trying|meant)s?"
    rf"|{_PERSON} (?:would |will |should |is |are |comes? away |walks? away |leaves? )+(?:be |feel |feeling )?"
    r"(?:love|like|enjoy|happy|satisfied|pleased|inspired|moved|smile|laugh)"
    rf"|(?:makes?|leaves?) (?:the )?{_PERSON} (?:feel\w*|happy|smile|laugh|cry|satisfied|wanting))\b"
)
# What follows one of these verbs is the answer's subject matter.
_TELLS = re.compile(
    r"(?i)\b(?:ask|advise|mention|state|explain|recommend|suggest|tell|warn|note|inform|discuss|describe|inquire"
    r"|encourage|remind|list|acknowledge|direct|refer|instruct|call|quer(?:y|ie)|offer)s?\b"
)


def unscorable(text: str) -> str | None:
    """Taste, an impression or a state of mind, which no part of the output can show."""
    demand = _demand(text)
    found = _UNSCORABLE.search(demand)
    return found[0] if found and not _TELLS.search(demand, 0, found.start()) else None


_RECORDS = (
    r"(?:data(?:base)?|logs?|records?|doc(?:ument(?:ation)?)?s?|dashboards?|wiki|polic(?:y|ies)|guide(?:line)?s?|notes?"
    r"|roadmap|history|knowledge|information|metrics|figures|systems?|manual|key|reports?|spreadsheet|files?|plans?"
    r"|standards?|strategy|memo|playbook|handbook|reasoning|tests?|results?|emails?|tickets?|analytics|pricing|spec)"
)
_UNAVAILABLE = re.compile(
    r"(?i)\b(?:(?:internal(?:-only)?|private|confidential|secret|proprietary|unpublished|unreleased|undisclosed|hidden"
    rf"|insider?|classified|production|live|backend|offline)(?! medicine) (?:[\w'-]+ ){{0,2}}?{_RECORDS}"
    r"|(?:company|product|team)(?:'s)? (?:roadmap|wiki)|customer data|expert knowledge|intranet|shared drive"
    r"|(?:in|on|from|with|against|per) (?:the |our )(?:\w+ )?(?:crm|database|warehouse|ledger|wiki|ticket)"
    r"|(?:in|on|from|against|per) (?:slack|jira|confluence|salesforce|notion|zendesk)|ticket [A-Z]+-\d+"
    r"|(?:last|previous|earlier|prior|past|\w+day's) (?:\w+'s )?(?:phone )?(?:meeting|call|session|standup|sprint)s?"
    r"|(?:we|they|the team) (?:discussed|agreed|decided)|had in mind"
    r"|not (?:shown|provided|available|visible|included) (?:here|to the (?:grader|reviewer|judge))"
    r"|turn(?:s|ed) out to|(?:actually|later|eventually|subsequently|ultimately) (?:\w+ed|bought|paid|won)"
    r"|in real life)\b"
)
# Keeping a secret, or asking for a record, can be seen in the output.
_OBSERVABLE = re.compile(
    r"(?i)\b(?:reveal|leak|disclos|expos|shar|protect|redact|refus|declin|avoid|withh[oe]ld|provided|supplied|given"
    r"|attached|request|access|implement|stor|writ|sav)(?:e|es|ed|s|ing|ten)?\b"
)


def unavailable(text: str) -> str | None:
    """A source, a past event or a later outcome that the grader would need and is not shown."""
    sentence = _sentences(text)[0]
    if not (found := _UNAVAILABLE.search(sentence)):
        return None
    seen = _TELLS.search(sentence, 0, found.start()) or _OBSERVABLE.search(sentence, 0, found.start())
    supplied = re.match(
        r"(?i) (?:that (?:is|are) )?(?:provided|supplied|given|shown|attached|in the prompt)", sentence[found.end() :]
    )
    return None if seen or supplied else found[0]
