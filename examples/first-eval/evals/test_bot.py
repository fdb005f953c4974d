import pytest
from bot import answer

CASES = {
    "returns": ("Can I return these gloves?", "30 days"),
    "shipping": ("How long does shipping take?", "3 to 5"),
    "warranty": ("Is my frame under warranty?", "five-year"),
    "gift-card": ("Does my gift card expire?", "never expire"),
}


@pytest.mark.parametrize(("question", "fact"), CASES.values(), ids=list(CASES))
def test_answer(question, fact):
    assert fact in answer(question)
