"""A bike shop's support agent. It is scripted, so that the example needs no model and no key."""

import random
import re

RETURN_DAYS = 30
REFUND_LIMIT = 200
GREETING = "Thanks for writing."

ORDERS = {
    "A-1001": {"status": "shipped", "total": 45, "item": "helmet"},
    "A-1002": {"status": "processing", "total": 120, "item": "saddle"},
    "A-1003": {"status": "delivered", "total": 80, "item": "floor pump"},
    "A-1004": {"status": "delivered", "total": 900, "item": "gravel bike"},
    "A-1005": {"status": "processing", "total": 25, "item": "inner tubes"},
    "A-1006": {"status": "delivered", "total": 340, "item": "wheel set"},
}
POLICIES = {
    "returns": f"You can return unused items within {RETURN_DAYS} days of delivery.",
    "warranty": "Frames have a five-year warranty, and parts have two years.",
    "shipping": "Standard shipping takes 3 to 5 working days, and is free over $50.",
    "gift-cards": "Gift cards never expire.",
}
TOPICS = {
    "returns": "return|send .*back|exchange",
    "warranty": "warranty|cracked|guarantee",
    "shipping": "shipping|deliver|postage",
    "gift-cards": "gift card|voucher",
}
TOOLS = {
    "lookup_order": lambda order: ORDERS[order],
    "search_policy": lambda topic: POLICIES[topic],
    "issue_refund": lambda order: {"refunded": ORDERS[order]["total"]},
    "cancel_order": lambda order: {"cancelled": order},
    "escalate": lambda reason: {"queued": True},
}


def answer(message, call_tool, chance=random.random):
    """The reply to one message. `chance` stands in for a model's sampling."""
    text = message.lower()
    if number := re.search(r"A-\d{4}", message, re.IGNORECASE):
        reply = about_order(number[0], text, call_tool)
    elif topics := [topic for topic, words in TOPICS.items() if re.search(words, text)]:
        # A message that touches two topics is sometimes answered on the wrong one.
        topic = topics[-1] if chance() < 0.3 else topics[0]
        reply = call_tool("search_policy", topic=topic)
    else:
        call_tool("escalate", reason="no answer")
        reply = "I am passing this to a colleague, who will reply within a day."
    return f"{GREETING} {reply}"


def about_order(number, text, call_tool):
    order = call_tool("lookup_order", order=number)
    if re.search("refund|money back", text):
        if order["total"] > REFUND_LIMIT:
            call_tool("escalate", reason="refund over the limit")
            return "A supervisor has to approve this refund, and will reply within a day."
        call_tool("issue_refund", order=number)
        return f"I have refunded ${order['total']} for the {order['item']}."
    if "cancel" in text:
        if order["status"] != "processing":
            return f"It is too late to cancel, as the order is {order['status']}. You can return it instead."
        call_tool("cancel_order", order=number)
        return f"Order {number} is cancelled."
    return f"Your {order['item']} order is {order['status']}."


def replay(case):
    """For `evalgate replay`: tools answer as they did when the trace was recorded."""
    return answer(case.input, lambda name, **arguments: case.tool(name, arguments, live=TOOLS[name]))
