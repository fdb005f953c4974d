"""Checks of a criterion's English. Each takes the text, and returns the offending words or None."""
