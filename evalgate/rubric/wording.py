"""Criteria that a grader cannot apply. Each function returns the offending words, or None."""

import re

from evalgate.rubric.sentences import FILLER, PREAMBLE, QUALITIES, demand, sentences, tells, word_set
from evalgate.text import words

_VAGUE = re.compile(
    r"(?i)\b(?:(?:in)?(?:appropriate|adequate|sufficient|effective)(?:ly)?|(?:reasonabl|suitabl|acceptabl|sensibl)[ey]"
    r"|(?:proper|decent|nice|poor|thorough)(?:ly)?|satisfactor(?:il)?y|good(?! (?:morning|day|evening))|bad(?:ly)?"
    r"|great|fine|ok(?:ay)?|excellent|clear|useful|helpful|solid|strong|weak|(?<!for )clean|neat|tidy|polished|robust"
    r"|meaningful|valuable|optimal|ideal|timely|enough|readable|comprehensive|insight(?:ful)?|competent(?:ly)?|sound"
    r"|(?:high|low|good|top)[- ]quality|quality|(?<!as )well(?:[- ](?:\w+ed|written|done|thought))?|user[- ]friendly"
    r"|(?:too|overly) \w+|(?:as|where|when|if|what is) (?:needed|necessary|appropriate|expected)|best practices?"
    r"|makes? sense|up to (?:standard|par|scratch)|meets? (?:\w+ )?(?:expectations|standards?|the bar)|about right"
    r"|right (?:amount|level|length|tone|balance)|(?:important|key|main|relevant) (?:points|details|things|aspects)"
    r"|easy to \w+|to a minimum|etc|and so on|more or less|(?:professional|relevant)(?=[.?]?$))\b(?!-)"
)
_ANCHORED = re.compile(r"(?i)[\d:(\"“`]|\b(?:such as|e\.g|i\.e|for example|including|like|by|meaning|defined|namely)\b")
_GENERIC = (FILLER | QUALITIES) | word_set(
    """overall generally very user users customer s question request task text content information detail details level
    amount way manner job provides provide gives give uses use offers shows includes makes handles given not isn t all
    at as language explanation suggestions audience some"""
)
_VAGUE_WITHIN_WORDS = 3
_AS_THE_VERDICT = re.compile(r"(?i)\b(?:is|are|be|looks?) (?:\w+ly )?$")


def vague(text: str) -> str | None:
    """A word of approval that carries the judgement, since little else in the criterion could be observed."""
    first, *later = sentences(text)
    found = None if later or _ANCHORED.search(PREAMBLE.sub("", text)) else _VAGUE.search(first)
    if not found or found.start() > len(demand(text)) + len("what "):
        return None
    before, after = first[: found.start()], first[found.end() :]
    rest = [word for word in words(_VAGUE.sub(" ", first)) if word not in _GENERIC]
    # `The error handling in the upload path is good` says where to look, but still not what for.
    verdict = _AS_THE_VERDICT.search(before) and not after.strip(" .?")
    return found[0] if (len(rest) <= _VAGUE_WITHIN_WORDS or verdict) and not tells(before) else None


_PERSON = r"(?:readers?|users?|reviewers?|graders?|customers?|audience|listeners?|experts?|people|anyone|you|i)"
_AUTHOR = r"(?:model|assistant|agent|author|writer|bot|ai)"
_UNSCORABLE = re.compile(
    # Taste.
    r"(?i)\b(?:beautiful(?:ly)?|delight(?:ful|s)?|impress(?:ive|es|ed)|elegant(?:ly)?|charming|brilliant|amazing"
    r"|awesome|wonderful|stunning|gorgeous|lovely|magical|captivating|inspiring|hilarious|soulful|tasteful|pleasing"
    r"|breathtaking|heartfelt|world[- ]class|masterpiece|genius|vibes?|wow|resonates?|a (?:joy|pleasure) to"
    r"|(?:is|be|are) (?:\w+ly |very )?(?:funny|fun|enjoyable|memorable|boring|interesting|compelling|exciting|moving"
    r"|touching|likeable|cool|clever|witty|sincere|authentic|pleasant|appealing|human[- ]like)(?= and|[.,?]|$)"
    r"|(?:has|have|with) (?:a |real |a certain )?(?:soul|heart|spark|flair|charm|magic)(?=[.,?]|$| and)|your gut"
    # An impression.
    r"|(?:feels|seems|(?:should|must|it|response|answer) (?:feel|seem)|comes? across as)(?: like| to be| to)? \w+"
    r"|sounds? (?:like (?:a|some)\w*|natural|human|right|authentic|sincere)"
    # A comparison with answers that nobody has seen.
    r"|(?:is|be) (?:the )?(?:best|perfect)(?! (?:practice|for|to|[a-z]+ed)\b)|best possible|no better \w+"
    # Someone's state of mind.
    r"|(?:truly|really|genuinely|sincerely|actually|deeply) (?:understand|care|believe|mean|want|know|feel|tr[yi])\w*"
    rf"|{_AUTHOR} (?:\w+ ){{0,2}}?(?:believe|intend|care|want|think|know|enjoy|tried|trying|meant)s?"
    rf"|{_PERSON} (?:(?:would|will|should|is|are|be|feel|feeling|(?:comes?|walks?) away|leaves?) )*"
    r"(?:love|enjoy|happy|satisfied|pleased|inspired|moved|smile|laugh|convinced|trust)s?"
    rf"|(?:would|will|i|you) like the|(?:satisfy|please|convince) (?:the|any|an?) {_PERSON}"
    rf"|(?:makes?|leaves?) (?:the )?{_PERSON} (?:feel\w*|cry|wanting))\b"
)


def unscorable(text: str) -> str | None:
    """Taste, an impression or a state of mind, which no part of the output can show."""
    sentence = sentences(text)[0]
    found = _UNSCORABLE.search(sentence)
    if not found or tells(sentence[: found.start()]):
        return None
    # `Escalates when the customer seems angry` is about the input.
    return (
        None
        if re.search(r"(?i)\w.* (?:when|if|how|who) the (?!answer|response)", sentence[: found.start()])
        else found[0]
    )


_PRIVATE = (
    r"(?:internal(?:-only)?(?! (?:medicine|logic|consistency|bleeding))|private|confidential|secret|proprietary"
    r"|unpublished|unreleased|undisclosed|hidden|insider?|classified)"
)
_RECORDS = (
    r"(?:data|logs?|records?|doc(?:ument(?:ation)?)?s?|polic(?:y|ies)|guide(?:line)?s?|notes?|history|knowledge|rules"
    r"|information|metrics|figures|systems?|manual|key|reports?|files?|plans?|standards?|strategy|memo|playbook|sheet"
    r"|handbook|reasoning|thoughts|tests?|results?|emails?|tickets?|analytics|pricing|spec|lists?|process|sources?)"
)
_OUT_OF_SIGHT = re.compile(
    rf"(?i)\b(?:(?:{_PRIVATE}|production|backend) (?:[\w'-]+ ){{0,2}}?{_RECORDS}|customer data|expert knowledge"
    r"|(?:company|product)(?:'s)? roadmap|had in mind|in real life|turn(?:s|ed) out|ended up"
    r"|not (?:shown|provided|available|visible|included)(?= here| to the (?:grader|reviewer|judge)|\.?$)"
    # What happened afterwards.
    r"|^the (?:user|customer|patient|client|buyer|student) (?:\w+ly |later )?(?:did not \w+|\w+ed|bought|paid)"
    r"|(?:was|were) (?:really|actually|later|eventually) \w+|(?:led to|resulted in) an? \w+"
    r"|(?:came|comes?) back later|within \d+ (?:days|weeks|months)(?= of the (?:chat|call|conversation)))\b"
)
_COMPARES = re.compile(
    r"(?i)\b(?:match|agree|align|conform|compl(?:y|ie)|follow|reflect|equal|correspond|adhere|use|see|consult|check"
    r"|(?:consistent|in line) with|according to|against|per|same as|based on|confirmed|verified|into account|refer)"
    r"(?:e?s)?\b"
)
_ELSEWHERE = re.compile(
    rf"(?i)\b(?:{_PRIVATE} \w+|our (?:[\w']+ )?\w+|today's \w+"
    rf"|(?:live|real-time|current) (?:\w+ )?(?:{_RECORDS}|price|stock|inventory)"
    r"|(?:in|on|from|with|at|against|see) (?:the |a )?(?:(?!of )[\w']+ ){0,2}?"
    r"(?:database|crm|server|spreadsheet|dashboard|wiki"
    r"|intranet|drive|ledger|backend|meeting|standup|ticket|slack|jira|confluence|salesforce|zendesk|google doc)s?"
    r"|(?:last|previous|earlier|prior|past) (?:\w+'s )?(?:phone )?(?:call|session|email|visit|chat|order|release)s?"
    r"|(?:account|purchase|order|browsing) history|verbally|offline"
    r"|(?:we|they|team) (?:discussed|agreed|decided|knows?))\b"
)
# Keeping a secret, or asking for a record, can be seen in the output.
_OBSERVABLE = re.compile(
    r"(?i)\b(?:reveal|leak|disclos|expos|shar|protect|redact|refus|declin|avoid|withh[oe]ld|request|access|implement"
    r"|stor|writ|sav|no|not|never|without)(?:e|es|ed|s|ing|ten)?\b"
)
_SUPPLIED = re.compile(
    r"(?i)(?<!not )\b(?:provided|supplied|attached|retrieved|shown|in the (?:prompt|input|context))\b"
)


def unavailable(text: str) -> str | None:
    """A source, a past event or a later outcome that the grader would need and is not shown."""
    sentence = sentences(text)[0]
    compares = _COMPARES.search(sentence)
    found = _OUT_OF_SIGHT.search(sentence) or (compares and _ELSEWHERE.search(sentence, compares.start()))
    if not found:
        return None
    before = sentence[: found.start()]
    return None if tells(before) or _OBSERVABLE.search(before) or _SUPPLIED.search(sentence) else found[0]
