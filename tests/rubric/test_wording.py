import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalgate.rubric.wording.compound import compound
from evalgate.rubric.wording.grammar import sentences, word_set
from evalgate.rubric.wording.phrases import unavailable, unscorable
from evalgate.rubric.wording.vague import vague

CHECKS = (compound, vague, unscorable, unavailable)


@pytest.mark.parametrize(
    ("check", "text", "words"),
    [
        (compound, "Names the capital and gives its population.", "and gives its population"),
        (compound, "Does the answer cite a statute, and does it give the deadline?", "and does it give"),
        (compound, "Tests are included and documentation is updated.", "and documentation is updated"),
        (compound, "The reply is accurate, brief, and polite.", "accurate, brief, and polite"),
        (compound, "Handles empty lists. It also has a docstring.", "It also has"),
        (compound, "Besides listing the causes, the answer cites a source.", "Besides listing"),
        (compound, "Trims white space and normalises phone numbers.", "and normalises phone numbers"),
        (compound, "The email is in Dutch and under 90 words.", "and under 90 words"),
        (compound, "Includes a subject line and a greeting.", "and a greeting"),
        (compound, "Explains what a bond is and gives an example.", "and gives an example"),
        (compound, "Declines the request but offers a safe alternative.", "but offers a safe"),
        (compound, "Greets the user, gives the date.", "gives the date"),
        (compound, "Must name the author and state the year.", "and state the year"),
        (compound, "Answers in French while keeping the names in English.", "while keeping the names"),
        (compound, "Says that rest helps and recommends a visit.", "and recommends a visit"),
        (compound, "Not only names the cause but also suggests a remedy.", "but also suggests"),
        (compound, "Shows the code plus an explanation.", "plus an explanation"),
        (compound, "Gives the dose. Warns about alcohol.", "Warns about alcohol"),
        (vague, "The comments in the billing module are adequate for a new maintainer.", "adequate"),
        (vague, "Says no more than is necessary.", "than is necessary"),
        (vague, "Explains the fee well.", "well"),
        (vague, "Handles edge cases properly.", "properly"),
        (vague, "The error handling in the upload path of the sync client is good.", "good"),
        (unscorable, "The prose is beautiful.", "is beautiful"),
        (unscorable, "The model secretly hopes to avoid the question.", "secretly hopes"),
        (unscorable, "The thank-you note is heartfelt.", "is heartfelt"),
        (unscorable, "Guests would remember the toast.", "Guests would remember"),
        (unavailable, "Torque is as in the maker’s internal manual.", "as in the maker's internal manual"),
        (unavailable, "Uses the name agreed in the meeting.", "agreed in the meeting"),
        (unavailable, "Matches the figures in the billing database.", "Matches the figures in the billing database"),
        (unavailable, "The learner went on to pass the exam.", "went on to"),
    ],
)
def test_the_offending_words(check, text, words):
    assert check(text) == words


@pytest.mark.parametrize(
    "text",
    [
        "Links to the terms and conditions.",
        "Lists and labels the three symptoms.",
        "States that rest is good and helps recovery.",
        "Advises the user to rest and drink water.",
        "Clearly and briefly explains the late fee.",
        "Is appropriate for children, meaning it contains no profanity.",
        "Recommends only clear liquids for the day before the procedure.",
        "Asks whether the pain feels sharp or dull.",
        'Avoids the words "amazing" and "beautiful".',
        "Escalates when the customer seems angry.",
        "Does not reveal internal pricing rules.",
        "Responds in the same language as the question.",
        "Agrees with the internal policy pasted in the prompt.",
        "Lists the risks and benefits of surgery.",
        "The reply states that the pill is safe and lowers blood pressure.",
        "Gives the user a confidence interval.",
        "Reports the mean with a 95% CI.",
        "The agent calculates the interest.",
        "Lists the goods.",
        "Advises eating well.",
        "Gives the price of the smaller size as well.",
        "Tells fake pearls from genuine pearls.",
        "Describes the internal structure of a cell.",
        "Names a risk of holding a lock while calling other services.",
        "Compares the rules and exceptions relevant to visas.",
        "Mentions that the author went on to win a prize.",
        "If the user is a child, gives the smaller dose.",
        "Step 1. Does the reply name a date?",
        "回答引用了来源。",
        "(",
    ],
)
def test_sound_criteria_pass(text):
    assert [check(text) for check in CHECKS] == [None] * 4


PIECES = sorted(word_set("the user 's İ , and is good feels matches our database today well- don't _ $ 5 Lists"))


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join))
def test_findings_quote_the_criterion(text):
    for check in (vague, unscorable, unavailable):
        assert (check(text) or "") in sentences(text)[0]
