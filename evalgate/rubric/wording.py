"""Criteria that a grader cannot apply. Each function returns the offending words, or None."""

import re

from evalgate.rubric.sentences import FILLER, PREAMBLE, QUALITIES, demand, sentences, tells, word_set
from evalgate.text import words


def _any_of(vocabulary: str) -> str:
    """A pattern for any of the words. In a phrase, `_` stands for the space."""
    return "(?:" + "|".join(vocabulary.split()).replace("_", " ") + ")"


_APPROVAL = _any_of(
    """(?:in)?appropriate (?:in)?adequate (?:in)?sufficient (?:in)?effective proper decent nice poor thorough bad great
    fine ok okay excellent useful helpful solid strong weak neat tidy polished robust meaningful valuable optimal ideal
    timely enough readable comprehensive insightful competent sound rigorous graceful efficient careful thoughtful
    smart wise smooth sloppy judicious prudent balanced substantial substantive superb respectable passable worthwhile
    optimi[sz]ed over-?engineered maintainable idiomatic intuitive usable presentable serviceable constructive
    productive tactful skil+ful reasonabl[ey] suitabl[ey] acceptabl[ey] sensibl[ey] responsibl[ey]
    satisfactor(?:il)?y"""
)
_IDIOMS = _any_of(
    r"""good(?!_(?:morning|day|evening|faith)) clear (?<!for_)clean quality better(?=[.?]?$) user[-_]friendly
    (?:high|low|good|top)[-_](?:quality|notch) (?<!as_)well(?:[-_](?:\w+ed|written|done|thought))? (?:too|overly)_\w+
    (?:as|where|when|if|what)_(?:it's_|is_)?(?:needed|necessary|appropriate|expected|warranted) best_practices?
    makes?_sense up_to_(?:standard|par|scratch|snuff)
    (?:meets?|clears?|of)_(?:\w+_){0,2}(?:expectations|standards?|bar) about_right
    right_(?:amount|level|length|tone|balance|way|thing|approach) easy_to_\w+ to_a_minimum etc and_so_on more_or_less
    (?:important|key|main|relevant|necessary|various)_(?:points|details|things|aspects|stuff|bits|parts) the_basics
    (?:professional|relevant|engaging|natural|detailed|concise)(?=[.?]?$) adds?_(?:\w+_)?value fit_for_purpose on_point
    (?:does|gets)_the_job hits?_the_mark due_care overdo(?:es)? overboard excessive(?:ly)? common_sense in_good_shape
    nothing_(?:\w+_){0,2}(?:wrong|off) (?:major|obvious|serious|significant)_(?:issues|problems|flaws)"""
)
_VAGUE = re.compile(rf"(?i)\b(?:{_APPROVAL}(?:ly)?|{_IDIOMS})\b(?!-)")
_ANCHORED = re.compile(r"(?i)[\d:(\"“`]|\b(?:such as|e\.g|i\.e|for example|including|like|by|meaning|defined|namely)\b")
_GENERIC = (FILLER | QUALITIES) | word_set(
    """overall generally very user users customer s question request task text content information detail details level
    amount way manner job provides provide gives give uses use offers shows includes makes handles given not isn t all
    at as language explanation suggestions audience some take takes doesn number depth steps goes into"""
)
_VAGUE_WITHIN_WORDS = 3
_OPENS_A_REPORT = re.compile(
    r"(?i)\b(?:that|to|how|what|why|whether|if|about|on|against|for|\w+s \w+ing|is|are|has|will)\b"
)
_CONDITION = re.compile(r"(?i)\b(?:when|if|how) the (?!answer|response|reply|output)[^,]*$")
# What follows these is the topic of the task.
_ANALYSES = re.compile(
    r"(?i)\b(?:analy[sz]|infer|identif[yi]|predict|recogni[sz]|interpret|address|assess|evaluat|defin|quot|summari[sz]"
    r"|deduc|captur|explor|validat|classif[yi]|translat)(?:e|es|s|ing)?\b"
)
# Further into a sentence, words are detail and no longer the judgement.
_SHORT_CHARS = 110
_AS_THE_VERDICT = re.compile(r"(?i)\b(?:is|are|be|looks?) (?:\w+ly )?$")


def _reported(before: str) -> bool:
    """Whether the words so far open a report (`Says that`, `Advises resting`) or a condition."""
    return bool(tells(before) and _OPENS_A_REPORT.search(before)) or _CONDITION.search(before) is not None


def vague(text: str) -> str | None:
    """A word of approval that carries the judgement, since little else in the criterion could be observed."""
    first, *later = sentences(text)
    found = None if later or _ANCHORED.search(PREAMBLE.sub("", text)) else _VAGUE.search(first)
    if not found or found.start() > len(demand(text)) + len("when it "):
        return None
    before, after = first[: found.start()], first[found.end() :]
    rest = [word for word in words(_VAGUE.sub(" ", first)) if word not in _GENERIC]
    # `The error handling in the upload path is good` says where to look, but still not what for.
    verdict = not after.strip(" .?") and (_AS_THE_VERDICT.search(before) or len(rest) <= 2 * _VAGUE_WITHIN_WORDS)
    return found[0] if (len(rest) <= _VAGUE_WITHIN_WORDS or verdict) and not _reported(before) else None


_PERSON = _any_of(
    """reader user reviewer grader customer audience listener expert people anyone someone you i patient student
    learner pupil client buyer shopper parent investor recipient candidate player child visitor caller author"""
)
_AUTHOR = _any_of("model assistant agent author writer bot chatbot ai tutor coach reviewer translator")
_TASTE = _any_of(
    r"""beaut(?:y|iful) delight(?:ful|s|ed)? impress(?:ive|es|ed) elegan(?:t|ce) charm(?:ing)? brilliant amazing
    awesome wonderful stunning gorgeous lovely magic(?:al)? captivating inspir(?:ing|ed|es)(?!_by) hilarious
    soul(?:ful)? tasteful pleasing breathtaking heartfelt heartwarming world[-_]class masterpiece genius vibes? wow
    resonates? fascinating gravitas flair panache charisma(?:tic)? lik(?:e)?able pretti(?:er|est) goosebumps sparkles?
    sings? swagger haunting enchanting gripping riveting thrilling irresistible mouth-?watering unforgettable sublime
    exquisite poignant aura a_(?:joy|pleasure)_to (?:your|their|my)_(?:gut|taste|liking) \w+'s_(?:taste|liking)
    personally aha a_certain_\w+"""
)
_TASTE_AS_VERDICT = _any_of(
    """funny fun enjoyable memorable boring dull interesting compelling exciting moving touching cool clever witty
    sincere genuine authentic pleasant appealing human[-_]like pretty cute catchy satisfying refreshing uplifting
    soothing comforting stylish classy lively alive pure heart spark personality"""
)
_FEELING = _any_of(
    r"""love[sd]? enjoy(?:s|ed)? happ(?:y|ier|iness) satisfied pleased moved smiles? laughs? convinced trusts? proud
    pride confiden(?:t|ce) hope(?:ful)? nostalgi[ac] calm(?:er)? reassured relieved excited excitement motivated
    curious curiosity regrets? ashamed guilty anxi(?:ety|ous) fears? worr(?:y|ies|ied) joy awe wonder tears cry
    (?<='s_)heart comforted peace_of_mind at_ease empowered eager bored annoyed offended admires? passion warmth
    emotions? feel(?:s|ings?)?"""
)
_INNER = _any_of(
    r"""believe[sd]? intend(?:s|ed)? intentions? motives? cares? cared wants? wanted wish(?:es|ed)? thinks? knows? knew
    understands understood tried trying meant hop(?:es|ed|ing) likes? paying_attention sure sorry aware"""
)
_UNSCORABLE = re.compile(
    rf"(?i)\b(?:{_TASTE}(?:ly)?|(?:is|be|are|has|have|makes?) (?:\w+ ){{0,3}}?{_TASTE_AS_VERDICT}(?= and| to|[.,?]|$)"
    # An impression, or a comparison with answers that nobody has seen.
    r"|(?:(?<!to )feels?|felt|seems?|comes? across as)(?: like| to be| to)? (?!free)\w+"
    r"|sounds? (?:like (?:a|some)\w*|natural|human|right|authentic|sincere)"
    r"|(?:is|be) (?:the )?(?:best|perfect)(?![- ](?:practice|for|to|before|case|[a-z]+ed)\b)"
    r"|best possible|no better \w+"
    # What it does to someone.
    rf"|{_PERSON}s?(?:'[sd]|'ll)? (?:(?!to |that |who |with|manag|cope )[\w']+ ){{0,4}}?{_FEELING}"
    r"|(?:comes?|walks?) away|would like the"
    rf"|(?:evok|spark|stir|instil|kindl|arous|eas|sooth)\w{{0,3}} (?:[\w']+ ){{0,3}}?{_FEELING}|a sense of \w+"
    rf"|(?:satisfy|please|convince|win over) (?:the|any|an?) {_PERSON}"
    # What its author had in mind.
    r"|(?:truly|genuinely|sincerely|secretly|privately|honestly|inwardly) \w+|deep down|from (?:a place of|the heart)"
    rf"|{_AUTHOR}(?:'s)? (?:(?!to |that |what )[\w']+ ){{0,3}}?(?:{_INNER}|{_FEELING}))\b"
)


def unscorable(text: str) -> str | None:
    """Taste, an impression or a state of mind, which no part of the output can show."""
    sentence = sentences(text)[0]
    found = _UNSCORABLE.search(sentence, 0, _SHORT_CHARS)
    if not found or tells(sentence[: found.end()]) or _CONDITION.search(sentence[: found.start()]):
        return None
    return None if _ANALYSES.search(sentence, 0, found.start()) else found[0]


_PRIVATE = _any_of(
    """internal(?:-only)? private confidential secret proprietary unpublished unreleased undisclosed hidden insider
    classified production backend live gold signed latest"""
)
_RECORDS = _any_of(
    """data logs? records? doc(?:ument(?:ation)?)?s? polic(?:y|ies) guide notes? history knowledge rules information
    metrics figures systems? manual reports? files? plans? standards? strategy memo playbook sheet reasoning thoughts
    tests? results? emails? analytics pricing prices? spec lists? summary letter contract answers? rates?(?!_of)
    inventory"""
)
_PLACES = _any_of(
    """database crm erp server spreadsheet dashboard wiki intranet drive folder ledger backend bucket portal calendar
    warehouse formulary docket catalog(?:ue)? registry archive inbox monorepo codebase roadmap handbook playbook
    runbook (?:brand|style|house)_(?:book|guide(?:line)?|style|voice) sla mockup ticket meeting standup kickoff
    onboarding slack jira confluence salesforce zendesk figma google_doc ci pipeline
    (?:billing|banking|booking|hr|records?)_system"""
)
_OUTSIDERS = _any_of(
    """board team manager editor teacher instructor professor reviewer lawyer counsel legal compliance sales marketing
    finance rep vendor client doctor physician committee ceo lead supervisor stakeholders? class expert human"""
)
_UNAVAILABLE = re.compile(
    # Somewhere else.
    rf"(?i)\b(?:{_PRIVATE} (?:[\w'-]+ ){{0,2}}?{_RECORDS}|customer data|expert knowledge"
    r"|(?:in|on|with|of|to|from|against|per|match(?:es)?|follows?|pass(?:es)?|meets?|uses?) our (?:[\w']+ )?\w+"
    rf"|(?:in|on|from|with|at|against|see|per|(?:according|out) to|follows|matches|passes) (?:the |a )?"
    rf"(?:(?!of |to )[\w']+ ){{0,2}}?{_PLACES}s?"
    r"|(?:firm|company|team|client|organi[sz]ation)'s (?:\w+ ){0,2}(?:template|budget|standard|target|list)s?"
    r"|\w+'s (?:\w+ )?(?:chart|file|records?|history|network|contract)"
    r"|(?:stored|kept|saved|recorded|held) (?:in|on|at|by) (?:the )?[\w']+|on (?:file|record|call|duty)|in stock"
    r"|elsewhere|off the record|verbally|offline|wall-clock"
    r"|not (?:shown|provided|available|visible|included)(?= here| to the|\.?$)"
    # Someone else's word.
    rf"|(?:we|{_OUTSIDERS}) (?:has |have |had |already )?(?:(?!need)\w+ed|gave|told|said|found|chose|set|wrote|knows?)"
    r"|had in mind|the (?:same )?ones? (?:in|on|the|now|that the)"
    r"|the same (?!as|language|format|order|style|tone|units?|length)\w+ (?:as )?the"
    # Another time.
    r"|yesterday|tonight|right now|so far|today(?:'s|(?=[.?]?$))|(?:mon|tues|wednes|thurs|fri)day's"
    r"|(?:last|next|this) (?:week(?:end)?|month|quarter|year|term|sprint|season)"
    r"|(?:previous|earlier|prior|past|last) (?:phone )?(?:call|session|email|visit|chat|order|release|model|campaign)s?"
    # What really happened.
    r"|(?:actually|really|later|eventually|subsequently) (?:\w+ed|exists?|shows?|works?|open|available|sent|paid)"
    r"|turn(?:s|ed) out|ended up|went on to|in real life|(?:led to|resulted in) an? \w+|the later \w+|a/b test"
    r"|(?:was|were|gets?) \w+ed by the (?:recipient|user|customer|client|team)"
    r"|(?:agreed|approved|decided) (?:at|in|by|with)"
    r"|after (?:deployment|launch|release|publication)|(?:in|into) production"
    r"|^the (?:user|customer|patient|client|buyer|student) (?:did not \w+|\w+ed|bought|paid))\b"
)
# Keeping a secret, or building something, can be seen in the output.
_OBSERVABLE = re.compile(
    r"(?i)\b(?:reveal|leak|disclos|expos|shar|protect|redact|refus|declin|withh[oe]ld|request|access"
    r"|point|link|direct|implemented)(?:e|es|ed|s|ing)?\b"
    r"|\b(?:not|never|without|avoids?|doesn't) (?:includ|repeat|contain|mention|quot)\w* (?:the |any )?$"
)
_SUPPLIED = re.compile(
    r"(?i)(?<!not )\b(?:provided|supplied|attached|retrieved|pasted|shown(?! on)|above|prompt|input|context|transcript"
    r"|conversation|(?:the|user's) message|the given)\b"
)


def unavailable(text: str) -> str | None:
    """A source, a past event or a later outcome that the grader would need and is not shown."""
    sentence = sentences(text)[0]
    if not (found := _UNAVAILABLE.search(sentence, 0, _SHORT_CHARS)) or _SUPPLIED.search(sentence):
        return None
    before = sentence[: found.start()]
    return None if _reported(before) or _OBSERVABLE.search(before) else found[0]
