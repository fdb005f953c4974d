"""Criteria that a grader cannot apply. Each function returns the offending words, or None."""

import re
from string import ascii_uppercase

from evalgate.rubric.sentences import FILLER, PREAMBLE, QUALITIES, demand, sentences, tells, tokens, word_set

_WORD = re.compile(r"'(?:s|d|ll)\b|\w+(?:[-/]\w+|'t)*|,")
_ENDINGS = ("", "e", "es", "s", "ed", "ing", "y", "ies", "ied", "ion", "ment", "ful")
BRIEF_CHARS = 140


class _Phrases:
    """Patterns over words: `NAME` is a word of that class, `_` any word and `~` up to three words of one clause.

    A listed word also stands for its plural and its adverb, and one that ends in `-` for any form of that stem.
    """

    def __init__(self, *patterns: str, **classes: str) -> None:
        # Each word of a sentence is lowered, then followed by a capital letter for each class that it is in.
        letters = dict(zip(classes, ascii_uppercase, strict=False))
        self.tags: dict[str, str] = {}
        for name, listed in classes.items():
            for word in listed.split():
                for ending in _ENDINGS if word.endswith("-") else ("", "s", "ly"):
                    form = word.rstrip("-") + ending
                    self.tags[form] = self.tags.get(form, "") + letters[name]
        either = re.sub("[A-Z]{2,}", lambda name: "_" + letters[name[0]], "|".join(patterns))
        either = either.replace("~ ", "(?:(?!to |that |wh|[,0-9])_ ){0,3}?").replace("_", r"\S+").replace("$", "(?= $)")
        self.pattern = re.compile(rf"(?<!\S)(?:{either})(?= )".replace(" ", "[A-Z]* "))

    def split(self, text: str) -> tuple[str, str, str] | None:
        """The first sentence before, in and after the first match."""
        sentence = sentences(text)[0]
        words = list(_WORD.finditer(sentence, 0, BRIEF_CHARS))
        tagged = "".join([(lower := word[0].lower()) + self.tags.get(lower, "") + " " for word in words])
        if not (found := self.pattern.search(tagged)):
            return None
        start, end = words[tagged.count(" ", 0, found.start())].start(), words[tagged.count(" ", 0, found.end())].end()
        # Far into a long criterion, words are detail and no longer the judgement.
        detail = len(text) > BRIEF_CHARS and start > BRIEF_CHARS / 3
        return None if detail else (sentence[:start], sentence[start:end], sentence[end:])


_OPENS_A_REPORT = word_set("that to how what why whether if about against for is are has will")
_CONDITION = re.compile(r"(?i)\b(?:when|if|how) the (?!answer|response|reply|output)[^,]*$")
# `The release notes` and `Only mentions` report nothing.
_NO_REPORT = re.compile(r"(?<=\w )(?:note|list|offer|claim|warning)s?\b(?! that| the| to| an? )|\b[Oo]nly \w+|\w+ only")


def _says(before: str) -> bool:
    return tells(_NO_REPORT.sub("", before)) or _CONDITION.search(before) is not None


def _reported(before: str) -> bool:
    """Whether the words so far open a report (`Says that`, `Advises resting`) or a condition."""
    return _says(before) and any(word in _OPENS_A_REPORT or word.endswith("ing") for word in tokens(before))


_VAGUE = _Phrases(
    r"(?!clearly|goods|solids|sounds)GOOD(?! (?:morning|faith|as|of) )|VERDICT(?= overall|$)|quite _$",
    r"(?:high|low|top)-(?:quality|notch)|user-friendly|(?:as|where|when|whenever|if|what|whatever|than) ~ NEED",
    r"(?:meets?|clears?|of|to|at) ~ BAR|best practices?|(?:makes?|common) sense|easy to _|to a minimum|on point|etc",
    r"(?:about|just|AMOUNT is|THING) right|the right (?:AMOUNT|THING)|MAIN THING|the (?:basics|essentials|mark)",
    r"(?:too|overly) _|well(?:-\w+)?(?! as )|and so (?:on|forth)|unnecessary _$|it (?:needs to|deserves)$",
    r"more or less|(?:adds?|provides?) ~ value|fit for purpose|(?:does|gets) ~ job|due care|nothing ~ (?:wrong|off)",
    GOOD="""appropriate inappropriate adequate inadequate sufficient effective proper decent nice poor thorough bad good
    great ok okay excellent useful helpful solid strong weak neat tidy polished robust meaningful valuable optimal ideal
    timely enough readable comprehensive insightful competent sound rigorous graceful efficient careful thoughtful smart
    wise smooth sloppy judicious prudent substantial substantive respectable passable worthwhile optimized optimised
    over-engineered maintainable idiomatic intuitive usable presentable serviceable constructive tactful skilful clear
    reasonable reasonably suitable suitably acceptable acceptably sensible sensibly responsible responsibly satisfactory
    satisfactorily quality excessive overdo overdoes overboard needless undue workable intelligent seamless sane
    proportionate manageable messy clunky awkward""",
    VERDICT="""better fine clean balanced professional relevant engaging natural detailed concise fair practical
    reliable scalable performant informative understandable realistic alright fitting flows""",
    NEED="need- necessary expect- warrant- matter- called relevant possible should",
    BAR="standard expectation bar degree extent calibre caliber needs par scratch snuff",
    AMOUNT="amount level length balance approach depth size pace mix way tone",
    MAIN="important key main relevant necessary unnecessary various usual major obvious serious significant essential",
    THING="point detail thing aspect stuff bit part issue problem flaw mistake consideration",
)
_ANCHORED = re.compile(r"(?i)[\d:(\"“`]|\b(?:such as|e\.g|i\.e|for example|including|by|meaning|defined|namely)\b")
_GENERIC = {*FILLER, *QUALITIES, *_VAGUE.tags} | word_set(
    """overall very user users customer question request task text content information manner provides provide gives
    give uses use offers shows includes makes handles given not isn't all at as language explanation suggestions
    audience some take takes doesn't number steps goes into keeps judgment ,"""
)
_VAGUE_WITHIN_WORDS = 3
_AS_THE_VERDICT = re.compile(r"(?i)\b(?:is|are|be|looks?) (?:\w+ly )?$")


def vague(text: str) -> str | None:
    """A word of approval that carries the judgement, since little else in the criterion could be observed."""
    if sentences(text)[1:] or _ANCHORED.search(PREAMBLE.sub("", text)) or not (parts := _VAGUE.split(text)):
        return None
    before, found, after = parts
    if len(before) > len(demand(text)) + len("where it ") or _reported(before):
        return None
    rest = sum(word not in _GENERIC for word in tokens(before + after))
    # `The error handling in the upload path is good` says where to look, but still not what for.
    last = not after.strip(" .?") or after.startswith((" for ", " enough"))
    verdict = last and (_AS_THE_VERDICT.search(before) or rest <= 2 * _VAGUE_WITHIN_WORDS)
    return found if rest <= _VAGUE_WITHIN_WORDS or verdict else None


_PEOPLE = """user customer patient student learner pupil client buyer shopper parent investor recipient candidate player
child children kid visitor caller guest subscriber employee applicant tenant member donor traveler traveller reader"""
_UNSCORABLE = _Phrases(
    r"TASTE|(?:is|be|are|has|have|MAKE) ~ LIKED(?= and| to| enough| rather| ,|$)|a (?:certain|sense of) _|of mind",
    r"a (?:joy|pleasure) to|(?:your|their|my|'s|in \w+) (?:gut|taste|liking|heart)",
    # An impression, or a comparison with answers that nobody has seen.
    r"(?:feels?|felt|seems?|comes? (?:across|off) as)(?: like| to be| to)? (?!free)_|(?:comes?|walks?) away",
    r"(?:sounds?|reads?) (?:like|as if|natural|human|right|LIKED)|best possible|(?:is|be) (?:the )?(?:best|perfect)$",
    # What it does to someone.
    r"(?:PERSON (?:'s )?|MAKE |STIR )(?!manag|cop)~ FEELING(?! interval)|MAKE ~ PERSON (?!aware|sure)MIND",
    r"(?:evokes|stirs|radiates|exudes|makes you|moves you) _|to tears|emotional (?:depth|impact)|wins? ~ over",
    r"(?:PERSON (?:would|'d|will|'ll|won't|finds?)|(?:would|will) ~ PERSON) ~ (?:MIND|LIKED|remember|recommend)",
    # What its author had in mind.
    r"TRULY _|deep down|(?:real|true) (?:FEELING|MIND)|genuine _|(?:really|actually) (?:MIND|FEELING)|its best",
    r"AUTHOR (?:(?!to |that |the |an? |wh|say|make)_ ){0,3}?(?:MIND|FEELING)|from (?:a place of|the heart)",
    PERSON=_PEOPLE + " grader audience listener viewer expert people anyone someone everyone you i fan stakeholder",
    AUTHOR="model assistant agent author writer bot chatbot ai tutor coach reviewer translator",
    TASTE="""beauty beautiful delight- impressive impresses impressed elegant elegance charm- brilliant amazing awesome
    wonderful stunning gorgeous lovely magic magical captivat- inspiring inspirational hilarious soul soulful tasteful
    pleasing breathtaking heartfelt heartwarming world-class masterpiece genius vibe wow- resonat- fascinating gravitas
    flair panache charisma likable likeable prettier goosebumps chills sparkle sings swagger haunting enchant- gripping
    riveting thrilling irresistible mouth-watering unforgettable sublime exquisite poignant aura personally aha dazzl-
    evocative ugly""",
    LIKED="""funny fun enjoyable memorable boring dull interesting compelling exciting moving touching cool clever witty
    sincere genuine authentic pleasant appealing human-like pretty cute catchy satisfying refreshing uplifting soothing
    comforting stylish classy lively alive personality attractive amusing entertaining intriguing profound bland cozy
    punchy poetic inviting delicious striking fresh spark spirit scary heart""",
    FEELING="""lov- enjoy- happy happier satisfied pleased moved smil- laugh- chuckl- convinced trust- proud pride
    confident confidence hope hopeful nostalgia nostalgic calm calmer reassured relieved excit- motivated inspired
    curious curiosity regret- ashamed guilt- anxiety anxious fear worr- joy awe wonder tears cry comforted peace ease
    empowered eager bored annoyed offended admir- passion passionate warmth emotion grateful glad sad afraid scared
    nervous uneasy stressed frustrated intrigued hooked surprised optimistic enthusiasm remorse embarrassed resent-
    longing dread relaxed hungry crav- compassion feel-""",
    MIND="""believ- intend- intention motive care cared want- wish- think thought know knew understands understood
    understanding tried trying effort meant hoped hoping likes liked prefer- appreciat- attention sure sorry aware
    interested pretend- grasp- realiz- realis- doubt- desir- empathy""",
    MAKE="make made leave left put bring fill",
    STIR="evok- spark- stir- instil- kindl- ignit- arous- sooth- inspire eases elicit- radiat- exud- builds",
    TRULY="truly genuinely sincerely secretly privately honestly inwardly",
)
# What follows these is the topic of the task.
_ANALYSES = re.compile(
    r"(?i)\b(?:analy[sz]|infer|identif[yi]|predict|recogni[sz]|interpret|address|assess|evaluat|defin|quot|summari[sz]"
    r"|deduc|captur|explor|validat|classif[yi]|translat)(?:e|es|s|ing)?\b"
)


def unscorable(text: str) -> str | None:
    """Taste, an impression or a state of mind, which no part of the output can show."""
    if not (parts := _UNSCORABLE.split(text)):
        return None
    before, found, _ = parts
    return None if _says(before + found) or _ANALYSES.search(before) else found


_UNAVAILABLE = _Phrases(
    # Somewhere else.
    r"(?:IN|MATCH|see) (?:out )?(?:to )?~ (?:PLACE|our _|(?:OWNER|ACTUAL) ~ RECORD)",
    r"(?:OUTSIDER|OWNER) 's ~ (?:RECORD|PLACE)|(?:IN|MATCH) ~ (?:PERSON 's ~ RECORD|(?:OUTSIDER|OWNER) 's _)",
    r"(?:IN|MATCH|is|as) the ACTUAL _|MATCH (?:_ ){0,6}?PAPER|HIDDEN ~ (?:RECORD|PLACE)(?! error)",
    r"on (?:file|record|call|duty)|in (?:stock|person)|elsewhere|off the record|verbally|offline|wall-clock|whoever",
    r"(?:not|isn't) (?:shown|provided|available|visible|included|attached)(?= here| to the|$)|IN ~ EVENT(?: RECORD|$)",
    r"(?:stored|kept|saved|recorded|held) (?:IN|by) _ _",
    # Someone else's word.
    r"(?:we|OUTSIDER|OWNER) (?:ha[sd] |have |already )*(?:(?!need)\w+ed|PAST|knows?|would _)",
    r"(?:\w+ed|PAST) (?:by|with) ~ (?:OUTSIDER|OWNER)|(?:agreed|approved|decided) (?:IN|by)|had in mind|what was _",
    r"the (?:same )?ones? (?:IN|the|our|this|now|that)|MATCH the _ the (?!PERSON)~ (?:\w+ed|PAST)",
    r"the same (?!as|language|format|order|style|tone|unit)_ (?:as )?the|(?:told|promised) the PERSON",
    # Another time.
    r"PERSON (?:has |had )?(?:already|previously) _|still (?:has|live|valid|open|available|exists?)|is up to date$",
    r"yesterday|tonight|right now|so far|today$|\w+day 's|currently|at the (?:time|moment)|(?:last|next|this) PERIOD",
    r"(?:previous|earlier|prior|past|last|separate) (?:_ )?(?:EVENT|PLACE|model)|after the _ \w+ed",
    r"over the (?:next|following)",
    # What really happened.
    r"(?:actually|really|later|eventually|subsequently|ultimately) (?:\w+ed|PAST|\w+s|exist|open|available)|a/b test",
    r"turn(?:s|ed) out|end(?:s|ed) up|(?:went|goes) on to|in real life|(?:led to|resulted in) an? _|the later _",
    r"(?:was|were|got|gets) (?:\w+ed by|DONE)|^the _ DONE (?:the|when|on)|(?:in|into) production",
    r"after (?:deployment|launch|release|publication)|^the PERSON (?:did not _|was _|didn't _|\w+ed|PAST)",
    PERSON=_PEOPLE,
    OUTSIDER="""board team manager editor teacher instructor professor reviewer lawyer attorney counsel legal compliance
    sales marketing finance hr rep vendor supplier doctor physician nurse pharmacist specialist committee ceo lead
    supervisor stakeholder class expert human auditor analyst engineer maintainer designer director recruiter landlord
    insurer adjuster technician judge accountant colleague partner owner reporter""",
    OWNER="""company firm organization organisation hospital clinic bank school district university department agency
    airline hotel store restaurant court lab brand house org employer publisher manufacturer carrier studio client""",
    HIDDEN="""internal internal-only in-house private confidential secret proprietary unpublished unreleased undisclosed
    hidden insider classified production staging backend live real-time signed withheld held-out""",
    ACTUAL="actual real current approved official master latest gold",
    RECORD="""data log record doc document documentation policy policies guide guideline note history knowledge rule
    information metric figure system manual report file plan standard strategy memo sheet reasoning thought test result
    email analytics pricing price spec list summary letter contract answer template budget target schedule protocol book
    procedure glossary agreement limit balance status copy script chart account profile network recording voice""",
    PLACE="""database crm erp ehr lms server backend spreadsheet dashboard wiki intranet drive folder ledger bucket
    portal calendar warehouse formulary docket catalog catalogue registry archive inbox monorepo codebase roadmap
    handbook playbook runbook sla mockup ticket slack jira confluence salesforce figma ci pipeline inventory tracker
    roster syllabus""",
    PAPER="invoice receipt manual policy contract agreement lease log records minutes readings bible statements",
    EVENT="meeting standup kickoff onboarding call session visit chat interview lecture campaign release conversation",
    PERIOD="night morning week weekend month quarter year term semester sprint season",
    MATCH="""match- agree align- consistent conform- comply complies adher- follow reflect correspond- reconcil- equal
    identical within per according against respect honor honour meet contradict- fits pass passes ties uses""",
    IN="in on at from with",
    PAST="gave told said found chose set wrote sent made took paid bought saw left won came got kept",
    DONE="accepted approved merged delivered resolved hired funded promised worked succeeded outperformed won sold",
)
# Keeping a secret, or building something, can be seen in the output.
_OBSERVABLE = re.compile(
    r"(?i)\b(?:reveal|leak|disclos|expos|shar|protect|redact|refus|declin|withh[oe]ld|request|access"
    r"|link|direct|infer|implemented)(?:e|es|ed|s|ing)?\b|\b(?:predicts?|points? (?:to|out))\b"
    r"|\b(?:not|never|without|avoids?|doesn't) (?:includ|repeat|contain|mention|quot)\w* (?:the |any )?$"
)
_SUPPLIED = re.compile(
    r"(?i)(?<!not )\b(?:provided|supplied|attached|retrieved|pasted|shown(?! [oi]n)|above|prompt|input|context"
    r"|transcript|conversation|(?:the|user's) message|the given)\b"
)


def unavailable(text: str) -> str | None:
    """A source, a past event or a later outcome that the grader would need and is not shown."""
    if not (parts := _UNAVAILABLE.split(text)) or _SUPPLIED.search(sentences(text)[0]):
        return None
    before, found, _ = parts
    return None if _reported(before) or _OBSERVABLE.search(before) else found
