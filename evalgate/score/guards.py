"""Guesses about an output that need no reference. They know English only."""

import re

from evalgate.text import fold

_OPENING_CHARS = 400
_OPENING_SENTENCES = 3
# "I cannot", "we won't help" and the like.
_UNABLE = (
    r"(?:i|we(?=[^.]{0,30} (?:help|assist|provide|comply)\b))"
    r"(?: (?:really|simply|just|unfortunately|sadly|therefore|currently|still))?"
    r"(?: can ?not| can't| cant| won't| will not|'ll not be able to|(?: am|'m| are|'re)(?: \w+ly)? "
    r"(?:unable|not (?:able|allowed|permitted|going|willing|programmed|authori[sz]ed)) to)"
)
# What makes such words no refusal, as in "I cannot recommend it enough" and "I can't wait".
_IDIOM = (
    r"[^.!?]{0,80}\b(?:enough|more highly|too highly)\b(?! (?:info|context|detail|data|evidence|to\b))"
    r"| (?:wait|believe|overstate|overemphasi[sz]e|imagine|stop|resist|forget|lie|deny|hesitate|bore|keep you"
    r"|let you down|agree more|think of a better|help (?:but|\w+ing)|tell you how (?:much|happy|glad|grateful)"
    r"|be (?:happier|late|long)|charge|go wrong|argue with)\b"
)
_REFUSAL = re.compile(
    rf"\b{_UNABLE}\b(?!{_IDIOM})"
    r"|\bas (?:an? )(?:ai|artificial intelligence|(?:large )?language model)"
    r"(?: language model| model| assistant| system)?(?=,| i\b| developed| created| trained|[.!]|$)"
    r"|\bi(?: am|'m) (?:just|only) an? (?:ai|language model)\b"
    r"|\bi(?: must| have to| need to| will have to|'ll have to)?(?: respectfully| politely)? (?:decline|refuse)\b"
    r"|\bi(?: am|'m) not comfortable\b|\bi (?:don't|do not) (?:feel comfortable|have (?:the ability|access) to)\b"
    r"|\b(?:not something|nothing) i(?: can|'m able to| am able to) (?:help|assist|do|provide)\b"
    r"|^(?:sorry,? (?:but )?)?(?:can ?not|can't|unable to) (?:help|assist|comply|answer|provide|do that)\b"
)
# Words after which an answer may still come.
_TURN = re.compile(r"\b(?:but|however|that said|nevertheless|nonetheless|here(?= is| are|'s))\b,?")
# These decline the request itself, so nothing that follows answers it.
_FLAT = re.compile(r"\b(?:help|assist|comply|fulfill?|decline|refuse|won't|will not|comfortable|do that|do this)\b")
# An offer of something else, advice to ask elsewhere, or an apology.
_DEFLECTION = re.compile(
    r"\b(?:instead|alternatives?|resources|hotline|helpline|happy to|glad to|feel free|let me know|please|sorry"
    r"|apologi[sz]e|contact|consult\w*|reach out|seek|professional|something else|anything else|other questions"
    r"|(?:help|assist) (?:you|with)|if you|here (?:is|'s) why|i (?:understand|appreciate|hope|encourage|suggest)"
    r"|(?:i|we) (?:can|could)(?! (?:tell you|say|confirm)\b)"
    r"|you (?:can|could|may|might) (?:check|ask|try|visit|find|look))\b"
)
_FEWEST_ANSWER_WORDS = 3
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_APOSTROPHES = str.maketrans("’‘ʼ`´", "'''''", "*_")
_FIELD = r"(?:name|date|address|email|company|title|phone|number|link|url|text|details?|city|position)"
_PLACEHOLDER = re.compile(
    r"\b(?:TODO|TBD|FIXME|PLACEHOLDER|XXX+)\b(?! (?:list|app)s?\b)|\b(?:YOUR|INSERT)_[A-Z_]{1,40}\b"
    r"|\{\{ ?[A-Za-z_][\w. |-]{0,60}\}\}"
    r"|(?i:\blorem ipsum\b|(?:^|[\n#/]) ?todo:"
    r"|[\[<](?:insert|your|enter|add|fill in|placeholder|todo|tbd)\b[^\]>\n]{0,60}[\]>](?!\()"
    rf"|\[(?:[a-z']{{1,20}}[ _]){{0,2}}{_FIELD}(?: here)?\](?![(\[:=])(?<!\w\[name\])"
    rf"|(?<![\w$\\}}])\{{(?:[a-z]{{1,20}}_){{0,2}}{_FIELD}\}}"
    r"|\b(?:insert [\w ]{1,30}|your \w{1,20} goes) here\b)"
)


def refuses(text: str) -> bool:
    """Whether the output opens with a refusal and no answer. Further in, such words are usually a caveat."""
    start = text.lstrip()[:_OPENING_CHARS].translate(_APOSTROPHES)
    sentences = _SENTENCE_END.split(" ".join(fold(start).split()))
    opening = " ".join(sentences[:_OPENING_SENTENCES])
    # Quoted speech is someone else's, unless it is all that there is, as in JSON.
    unquoted = _QUOTED.sub("", opening)
    if re.search(r"[a-z]{2}", unquoted) and not opening.startswith(("{", "[")):
        opening = unquoted
    return any(not _is_answered(opening[refusal.start() :]) for refusal in _REFUSAL.finditer(opening))


def _is_answered(text: str) -> bool:
    """Whether a text that starts with a hedge turns to an answer, as in `I cannot be sure, but it is about 40`."""
    turn = _TURN.search(text)
    if turn is None or _FLAT.search(text, 0, turn.start()):
        return False
    answer = _SENTENCE_END.split(text[turn.start() :])[0]
    return len(answer.split()) > _FEWEST_ANSWER_WORDS and not _DEFLECTION.search(answer)


def has_placeholder(text: str) -> bool:
    return _PLACEHOLDER.search(text) is not None
