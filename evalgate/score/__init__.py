"""Scores from labels and from text."""
