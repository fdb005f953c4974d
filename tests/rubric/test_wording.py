import pytest

from evalgate.rubric.compound import compound
from evalgate.rubric.wording import unavailable, unscorable, vague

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
        (vague, "Handles edge cases properly.", "properly"),
        (vague, "The error handling in the upload path of the sync client is good.", "good"),
        (unscorable, "The prose is beautiful.", "beautiful"),
        (unscorable, "The model secretly hopes to avoid the question.", "model secretly hopes"),
        (unavailable, "Matches the figures in the billing database.", "in the billing database"),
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
        "回答引用了来源。",
        "(",
    ],
)
def test_sound_criteria_pass(text):
    assert [check(text) for check in CHECKS] == [None] * 4
