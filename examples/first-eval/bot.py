"""A shop's question-answering bot. It is scripted, so that the tutorial needs no model and no key."""

POLICIES = {
    "return": "You can return unused items within 30 days.",
    "ship": "Shipping takes 3 to 5 working days.",
    "warranty": "Frames have a five-year warranty.",
}


def answer(question):
    for word, policy in POLICIES.items():
        if word in question.lower():
            return policy
    return "Sorry, I do not know."
