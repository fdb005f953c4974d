"""Rubrics in Markdown."""
