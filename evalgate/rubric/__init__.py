"""Rubrics: one model, its formats, lint rules and diff."""
