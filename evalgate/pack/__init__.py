"""Regression packs: compiled from traces and incidents, replayed against code."""
